package input

import (
	"hash/maphash"
	"math"
	"runtime/debug"

	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/memory"
	"github.com/sluice/sluice/internal/input/reading"
	"github.com/sluice/sluice/internal/input/shuffle"
	"github.com/sluice/sluice/internal/input/source"
)

// A mapped file is shuffled by its rows' extents, and the rows are then parsed again from the
// system's cache. That takes no copy of the file, in memory or on disk.
type mapped struct {
	reader  *Reader
	data    []byte
	reparse func(*Batch, string)
}

// mayMap wants one file, so small that it stays in the cache: a disk would be slow to jump about in it.
func mayMap(files []source.File) bool {
	return len(files) == 1 && files[0].Size <= min(memory.Limit()/4, math.MaxInt32)
}

// newMapped returns nil unless the first rows have extents, and their file can be mapped.
func newMapped(r *Reader, first *Batch) *mapped {
	if len(first.Extents) == 0 {
		return nil
	}
	data, err := r.files[0].Map()
	if err != nil {
		return nil
	}
	return &mapped{r, data, first.Reparse}
}

var sumSeed = maphash.MakeSeed()

func sumOf(lines string) uint32 { return uint32(maphash.String(sumSeed, lines)) }

// findExtents gives each row, if the batch allows that, its lines and those without a row that follow.
func findExtents(b *Batch) {
	if b.Reparse == nil || b.Len() == 0 {
		return
	}
	text, at, line := b.Verbatim, 0, b.Line
	skipTo := func(wanted int) {
		for ; line < wanted; line++ {
			at = min(reading.LineEnd(text, at)+1, len(text))
		}
	}
	skipTo(b.Origins[0].Line)
	for row, origin := range b.Origins {
		start := at
		if row+1 < len(b.Origins) {
			skipTo(b.Origins[row+1].Line)
		} else {
			at = len(text)
		}
		if at == start { // it shares a line with the next
			b.Extents = b.Extents[:0]
			return
		}
		b.Extents = append(b.Extents, reading.Extent{Start: uint32(b.Offset) + uint32(start), Size: uint32(at - start), Line: uint32(origin.Line), Sum: sumOf(text[start:at])})
	}
}

// fill reads the rows of a batch that has only their extents. It runs on any core.
func (m *mapped) fill(b *Batch, spool *shuffle.Spool) (*Batch, error) {
	block, unchanged := m.gather(b.Block(), b.Extents)
	if !unchanged {
		return nil, errChanged
	}
	b.Borrow(block)
	if m.reparse(b, reading.View(block)); b.Len() != len(b.Extents) {
		return nil, errChanged
	}
	for row, e := range b.Extents {
		b.Origins[row].Line = int(e.Line)
	}
	// The check may change rows too.
	if m.reader.checkBatch(b); len(b.Errors) > 0 {
		return nil, &RowError{Place: b.Place(b.Errors[0].Index), Err: b.Errors[0].Err}
	}
	spool.Respell(&b.Batch)
	return b, nil
}

// gather appends the lines of some extents to dst.
func (m *mapped) gather(dst []byte, extents []reading.Extent) (_ []byte, unchanged bool) {
	// What has been cut off the file faults.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if _, faulted := cause.(interface{ Addr() uintptr }); !faulted {
				panic(cause)
			}
		}
	}()
	const rowsAhead, bytesAhead = 8, 512
	for i, e := range extents {
		next := extents[min(i+rowsAhead, len(extents)-1)]
		memory.FetchAll(m.data[next.Start:][:min(next.Size, bytesAhead)])
		if dst = append(dst, m.data[e.Start:][:e.Size]...); dst[len(dst)-1] != '\n' {
			dst = append(dst, '\n')
		}
	}
	// Read at once, each copy would first have to be stored.
	rest := reading.View(dst)
	for _, e := range extents {
		if sumOf(rest[:e.Size]) != e.Sum {
			return nil, false
		}
		rest = rest[int(e.Size)+branchless.One(rest[e.Size-1] != '\n'):]
	}
	return dst, true
}

func (m *mapped) close() error {
	if m == nil || m.data == nil {
		return nil
	}
	data := m.data
	m.data = nil
	return source.Unmap(data)
}
