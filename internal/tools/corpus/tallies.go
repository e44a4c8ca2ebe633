package corpus

import (
	"math/bits"
	"math/rand/v2"

	"github.com/sluice/sluice/internal/base/memory"
)

type tally struct{ count, documents int }

// tallies counts keys. All that is known of one lies in its slot, so counting it costs one
// trip to memory, which is started ahead of time. The zero value is ready.
type tallies struct {
	slots []slot
	used  int
}

type slot struct {
	key uint64
	tally
	document uint32 // the last that had the key
	number   uint32 // from 1, in order of first appearance; 0 in a free slot
}

// multiplier is secret, so that nobody can choose keys that crowd together.
var multiplier = rand.Uint64() | 1

// home is the top bits of a product, so a table that doubles is copied in order.
func (t *tallies) home(key uint64) int {
	at, _ := bits.Mul64((key^key>>32)*multiplier, uint64(len(t.slots)))
	return int(at)
}

func (t *tallies) find(key uint64) *slot {
	for at := t.home(key); ; at++ {
		if s := &t.slots[at&(len(t.slots)-1)]; s.key == key || s.number == 0 {
			return s
		}
	}
}

func (t *tallies) reserve(more int) {
	if 3*(t.used+more) < 2*len(t.slots) {
		return
	}
	old := t.slots
	t.slots = memory.Table[slot](1 << bits.Len(uint(3*(t.used+more)/2+1)))
	for i := range old {
		if old[i].number != 0 {
			*t.find(old[i].key) = old[i]
		}
	}
}

// add counts a document so many times. Its keys are its hashes plus salt, and documents count from 1.
// It returns how many keys are distinct, and appends the places of those that are new to fresh.
func (t *tallies) add(document uint32, hashes []uint64, salt uint64, times int, fresh []int) (distinct int, _ []int) {
	const ahead = 128
	for from := 0; from < len(hashes); from += ahead {
		some := hashes[from:min(from+ahead, len(hashes))]
		t.reserve(len(some))
		for _, hash := range some {
			memory.Fetch(&t.slots[t.home(hash+salt)])
		}
		for i, hash := range some {
			s := t.find(hash + salt)
			if s.number == 0 {
				t.used++
				s.key, s.number, fresh = hash+salt, uint32(t.used), append(fresh, from+i)
			}
			if s.count += times; s.document != document {
				s.document, s.documents, distinct = document, s.documents+times, distinct+1
			}
		}
	}
	return distinct, fresh
}
