package weights

import (
	"math/bits"

	"github.com/sluice/sluice/internal/base/memory"
)

const (
	// Addresses count units of four words, so 32 bits reach 64 GiB.
	unitWords = 4
	lineWords = 16
	pageShift = 19 // a page is 8 MiB
	pageWords = unitWords << pageShift
)

// An arena hands out rows from pages that hold no pointers, so that the garbage
// collector has nothing to scan. Rows given back are reused for their class.
type arena struct {
	pages [][]uint32
	top   int // words taken from the last page
	free  [denseClass + 1][]uint32
	// live counts the words of the rows in use. Unlike the pages' size, it is the
	// same after a load, so limits are enforced on it.
	live int64
}

// newArena has a first page, even if empty, for the address 0 of a slot without a row.
func newArena() arena { return arena{pages: make([][]uint32, 1)} }

// reserve spares an empty arena's first page the doublings up to so many words.
func (a *arena) reserve(words int) {
	if words > 0 {
		a.pages[0] = memory.Table[uint32](min(pageWords, 1<<bits.Len(uint(words))))
	}
}

func (a *arena) at(address uint32, words int) []uint32 {
	start := int(address%(1<<pageShift)) * unitWords
	return a.pages[address>>pageShift][start : start+words]
}

// take returns the address of a row of zeros.
func (a *arena) take(class uint32, words int) uint32 {
	a.live += int64(words)
	if free := a.free[class]; len(free) > 0 {
		a.free[class] = free[:len(free)-1]
		return free[len(free)-1]
	}
	// A load across two cache lines takes twice as long.
	if align := min(words&-words, lineWords); class == denseClass {
		a.top = (a.top + align - 1) &^ (align - 1)
	}
	if a.top+words > pageWords {
		a.pages, a.top = append(a.pages, memory.Table[uint32](pageWords)), 0
	}
	last := len(a.pages) - 1
	if page := a.pages[last]; a.top+words > len(page) {
		// The first page grows by doubling, so that a small model stays small.
		a.pages[last] = memory.Table[uint32](min(pageWords, max(2*len(page), a.top+words, 1024)))
		copy(a.pages[last], page)
	}
	address := uint32(last<<pageShift + a.top/unitWords)
	a.top += words
	return address
}

func (a *arena) giveBack(class, address uint32, words int) {
	a.live -= int64(words)
	clear(a.at(address, words))
	a.free[class] = append(a.free[class], address)
}

func (a *arena) bytes() int64 {
	words := 0
	for _, page := range a.pages {
		words += len(page)
	}
	for _, free := range a.free {
		words += cap(free)
	}
	return 4 * int64(words)
}
