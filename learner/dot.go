package learner

import (
	"math"
	"unsafe"
)

// A scaledRow is a row and the value of its feature. The assembly kernel knows
// this layout.
type scaledRow struct {
	row   *uint32
	value float32
	pairs uint32
}

// dot sets s.logits to the sample's product with each label's weights.
func (w *weights) dot(s *Scratch) {
	if w.stride == 0 {
		var sum float32
		for _, e := range s.sample {
			sum += float32(math.Float32frombits(w.slots[e.at].ref) * e.value)
		}
		s.logits = append(s.logits[:0], -sum, sum)
		return
	}
	// Rows are sorted by layout first, so that their cache misses overlap.
	s.rows = resized(s.rows, len(s.sample))
	rows, dense, sparse := s.rows, 0, len(s.rows)
	for _, e := range s.sample {
		switch slot := &w.slots[e.at]; slot.class() {
		case 0:
		case denseClass:
			rows[dense] = scaledRow{row: &w.arena.at(slot.ref, 1)[0], value: e.value}
			dense++
		default:
			sparse--
			rows[sparse] = scaledRow{&w.arena.at(slot.ref, 1)[0], e.value, 1 << slot.class()}
		}
	}
	s.logits = resized(s.logits, w.stride)
	sumRows(s.logits, rows[:dense])
	for _, r := range rows[sparse:] {
		for row := unsafe.Slice(r.row, 2*r.pairs); len(row) > 1 && row[0] != 0; row = row[2:] {
			s.logits[row[0]-1] += float32(math.Float32frombits(row[1]) * r.value)
		}
	}
}

// sumRowsGo sets sums to the sum of the scaled dense rows, in their order.
func sumRowsGo(sums []float32, rows []scaledRow) {
	for at := 0; at < len(sums); at += unitWords {
		var a, b, c, d float32
		for _, r := range rows {
			unit := (*[unitWords]float32)(unsafe.Add(unsafe.Pointer(r.row), 4*at))
			a += float32(unit[0] * r.value)
			b += float32(unit[1] * r.value)
			c += float32(unit[2] * r.value)
			d += float32(unit[3] * r.value)
		}
		sums[at], sums[at+1], sums[at+2], sums[at+3] = a, b, c, d
	}
}

func sumRows(sums []float32, rows []scaledRow) { sumRowsGo(sums, rows) }

// resized returns a slice of length n whose contents do not matter.
func resized[T any](items []T, n int) []T {
	if n > cap(items) {
		return make([]T, n, n+n/4)
	}
	return items[:n]
}
