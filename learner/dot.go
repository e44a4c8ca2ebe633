package learner

import "math"

// A scaledRow is a row's address and the value of its feature.
type scaledRow struct {
	address uint32
	value   float32
}

// dot sets s.logits to the sample's product with each label's weights.
func (w *weights) dot(s *Scratch) {
	slots := w.slots
	s.logits = resized(s.logits, max(w.stride, lanes))
	if w.stride == 0 {
		sum := s.sum
		for _, e := range s.sample[s.summed:] {
			sum += float32(math.Float32frombits(slots[e.at].ref) * e.value)
		}
		s.summed, s.sum = 0, 0
		s.logits[0], s.logits[1] = -sum, sum
		return
	}

	// Sorting the rows by layout, without a branch, lets their cache misses overlap.
	n := len(s.sample)
	s.rows, s.classes = resized(s.rows, 2*n), resized(s.classes, n)
	dense, sparse, classes := s.rows[:n], s.rows[n:], s.classes
	var denseRows, sparseRows uint32
	for _, e := range s.sample {
		slot := &slots[e.at]
		row, class := scaledRow{slot.ref, e.value}, slot.class()
		dense[denseRows], sparse[sparseRows], classes[sparseRows] = row, row, uint8(class)
		isDense := (class + 1) / (denseClass + 1)
		denseRows += isDense
		sparseRows += (class+denseClass)/(denseClass+1) - isDense
	}
	if sparseRows > 0 {
		prefetchRows(w.arena.pages, sparse[:sparseRows])
	}
	sumRows(s.logits[:w.stride], w.arena.pages, dense[:denseRows])
	for i, r := range sparse[:sparseRows] {
		for row := w.arena.at(r.address, 2<<classes[i]); len(row) > 1 && row[0] != 0; row = row[2:] {
			s.logits[row[0]-1] += float32(math.Float32frombits(row[1]) * r.value)
		}
	}
}

// resized returns a slice of length n whose contents do not matter.
func resized[T any](items []T, n int) []T {
	if n > cap(items) {
		return make([]T, n, n+n/4)
	}
	return items[:n]
}
