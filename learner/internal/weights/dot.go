package weights

import (
	"math"

	"github.com/sluice/sluice/internal/base/scratch"
)

// Dot sets z.Values to the sample's product with each label's weights, without
// their common factor. z.Rank must follow.
func (w *Matrix) Dot(s *Sample, z *Logits) {
	z.Values = scratch.Resize(z.Values, max(w.stride, lanes))
	slots := w.slots
	if w.stride == 0 {
		sum := s.sum
		for _, e := range s.Entries[s.summed:] {
			sum += float32(math.Float32frombits(slots[e.At].ref) * e.Value)
		}
		s.summed, s.sum = 0, 0
		z.Values[0], z.Values[1] = -sum, sum
		return
	}

	// A vector's rows are in the cache and soon all dense, so to list them would be a waste.
	listed, sums := len(s.Entries), z.Values[:w.stride]
	if listed > s.Hashed+1 {
		listed = s.Hashed
	}
	if w.sumFirst(sums, s, listed); listed < len(s.Entries) && !addEntries(sums, s.Entries[listed:], w) {
		w.sumFirst(sums, s, len(s.Entries))
	}
	if !w.anySparse {
		return
	}
	for _, r := range s.rows[s.dense:] {
		e := s.Entries[r.entry]
		for row := w.row(&slots[e.At]); len(row) > 1 && row[0] != 0; row = row[2:] {
			z.Values[row[0]-1] += float32(math.Float32frombits(row[1]) * e.Value)
		}
	}
}

// sumFirst sets sums to the product of so many entries with those of their rows that are dense.
func (w *Matrix) sumFirst(sums []float32, s *Sample, entries int) {
	w.list(s, entries)
	sumRows(sums, &w.arena, s.rows[:s.dense], s.Entries)
}

func (w *Matrix) list(s *Sample, entries int) {
	if s.rows, s.dense = scratch.Resize(s.rows, entries), 0; entries > 0 {
		s.dense = listRows(s.rows, s.Entries[:entries], w)
	}
}

// AdaptiveStep is AdaGrad with one accumulator for each bucket, which all its labels
// share: a rare word then takes large steps, but only a few. squares is what the
// step adds to an accumulator for a value of 1, and first what each starts with.
// The sample must have been through Dot.
func (w *Matrix) AdaptiveStep(s *Sample, gradient []float32, squares, first, rate float32) {
	a := adaptation{squares, first, rate}
	var rates []float32
	if w.stride == 0 {
		a.rate *= gradient[1]
	} else {
		s.rates = scratch.Resize(s.rates, wholeLanes(len(s.Entries)))
		rates = s.rates
	}
	adapt(s.Entries[:wholeLanes(len(s.Entries))], w.slots, &a, rates)
	if w.stride == 0 {
		return
	}
	if len(s.rows) < len(s.Entries) {
		w.list(s, len(s.Entries))
	}
	addRows(gradient[:w.stride], &w.arena, s.rows[:s.dense], rates)
	if s.dense == len(s.rows) {
		return
	}
	s.steps = ListSteps(s.steps, gradient[:w.labels])
	for _, r := range s.rows[s.dense:] {
		if e := s.Entries[r.entry]; e.Value != 0 {
			w.Add(e.At, s.steps, rates[r.entry])
		}
	}
}

// ListSteps lists a gradient where it is not 0, in dst's memory.
func ListSteps(dst []Step, gradient []float32) []Step {
	// Which labels have one is hard to predict, so the list is made without a branch.
	steps, n := scratch.Resize(dst, len(gradient)), 0
	for k, size := range gradient {
		steps[n] = Step{uint32(k), size}
		n += int(min(math.Float32bits(size), 1))
	}
	return steps[:n]
}
