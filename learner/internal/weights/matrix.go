// Package weights stores a weight for each bucket and label, with each bucket's
// document count, and has the kernels that read and move them. It knows no rule
// of learning.
package weights

import (
	"math"

	"github.com/sluice/sluice/internal/base/memory"
	"github.com/sluice/sluice/internal/base/scratch"
)

// A Matrix is a table of buckets with their rows of weights.
type Matrix struct {
	table
	arena arena
	Counts
	factors factors
	// Scale multiplies all weights, so that they can all fade in one step.
	Scale  float64
	labels int
	// stride is the length of a dense row. It is 0 while two labels share the one
	// weight in the slot, which counts for the second and against the first.
	stride  int
	mayPair bool
	// maxWords stops rows from being added or widened. Learning goes on in those
	// that exist.
	maxWords int64
	// anySparse is set once a row has been sparse.
	anySparse bool
}

// New returns a matrix of 2^bits buckets and no labels, whose rows stop growing
// at maxBytes. mayPair says that only the differences between labels matter.
func New(bits int, maxBytes int64, mayPair bool) Matrix {
	w := Matrix{table: newTable(bits), arena: newArena(), Scale: 1, mayPair: mayPair, maxWords: maxBytes / 4}
	w.stride = w.wantedStride()
	return w
}

func (w *Matrix) wantedStride() int {
	if w.labels <= 2 && w.mayPair {
		return 0
	}
	return strideFor(w.labels)
}

// Paired reports whether two labels share one weight.
func (w *Matrix) Paired() bool { return w.stride == 0 }

// Width returns how long a gradient must be.
func (w *Matrix) Width() int { return max(w.stride, lanes) }

// Buckets returns how many there are.
func (w *Matrix) Buckets() uint32 { return w.buckets }

// Used returns how many buckets have a slot.
func (w *Matrix) Used() int { return w.used }

// Bytes returns the memory that the matrix holds.
func (w *Matrix) Bytes() int64 { return int64(len(w.slots))*int64(slotBytes) + w.arena.bytes() }

// Find returns a bucket's place, which holds until another bucket gets a slot.
func (w *Matrix) Find(bucket uint32) uint32 { return w.find(bucket) }

// HasRow reports whether a place has a row of weights.
func (w *Matrix) HasRow(at uint32) bool { return w.slots[at].class() != 0 }

// Weight returns one label's weight at a place, without Scale.
func (w *Matrix) Weight(at uint32, label int) float32 { return w.weight(&w.slots[at], label) }

// Row returns each label's weight at a place, with Scale, in s's memory.
func (w *Matrix) Row(s *Sample, at uint32) []float32 {
	if s.rates = scratch.Resize(s.rates, max(2, w.labels)); w.stride == 0 {
		weight := float32(math.Float32frombits(w.slots[at].ref) * float32(w.Scale))
		s.rates[0], s.rates[1] = 0-weight, weight
		return s.rates[:w.labels]
	}
	s.steps = w.appendWeights(s.steps[:0], &w.slots[at])
	clear(s.rates)
	for _, st := range s.steps {
		s.rates[st.Label] = st.Size * float32(w.Scale)
	}
	return s.rates[:w.labels]
}

// Add moves the weights at a place by rate times each step.
func (w *Matrix) Add(at uint32, steps []Step, rate float32) { w.add(&w.slots[at], steps, rate) }

// Shrink multiplies all weights by a factor of at most 1.
func (w *Matrix) Shrink(by float64) {
	if w.Scale *= by; w.Scale >= leastScale {
		return
	}
	w.rewrite(w.stride, func(weights []Step) []Step {
		for i := range weights {
			weights[i].Size *= float32(w.Scale)
		}
		return weights
	})
	w.Scale = 1
}

// leastScale is where Scale is multiplied into the weights, before they grow too large.
const leastScale = 1e-6

// Blend moves two labels' weights towards each other, each by a share of their
// difference. Where they differed, it multiplies the accumulator by history.
func (w *Matrix) Blend(a, b int, share, history float32) {
	steps := []Step{{uint32(a), -1}, {uint32(b), 1}}
	w.eachSlot(func(s *slot) {
		if difference := w.weight(s, a) - w.weight(s, b); difference != 0 {
			s.squares *= history
			w.add(s, steps, difference*share)
		}
	})
}

// Combine sets one label's weights to a function of its own and another's.
func (w *Matrix) Combine(from, into int, combine func(a, b float32) float32) {
	steps := []Step{{uint32(into), 1}}
	w.eachSlot(func(s *slot) {
		own := w.weight(s, into)
		if change := combine(w.weight(s, from), own) - own; change != 0 {
			w.add(s, steps, change)
		}
	})
}

// Renew multiplies all accumulators, so that steps are longer again.
func (w *Matrix) Renew(history float32) {
	for i := range w.slots {
		// Left to dwindle, one would become a subnormal number, which is slow.
		if s := &w.slots[i]; s.squares > 1e-12 {
			s.squares *= history
		}
	}
}

// AddDimensions gives a vector's n dimensions their weights, and moves no place.
func (w *Matrix) AddDimensions(n int) {
	old := w.slots
	w.slots = memory.Table[slot](len(old) + n)
	copy(w.slots, old)
}

// AddLabel adds a label whose weights are 0.
func (w *Matrix) AddLabel() {
	if w.labels++; w.wantedStride() > w.stride {
		w.rewrite(w.wantedStride(), nil)
	}
}

// RemoveLabel drops a label's weights. Those after it move down by one.
func (w *Matrix) RemoveLabel(k int) {
	w.labels--
	w.rewrite(w.wantedStride(), func(weights []Step) []Step {
		kept := weights[:0]
		var difference float32
		for _, st := range weights {
			if st.Label != uint32(k) {
				if st.Label > uint32(k) {
					st.Label--
				}
				kept = append(kept, st)
				difference += float32(st.Size * (float32(st.Label) - 0.5))
			}
		}
		switch {
		case w.stride > 0:
			return kept
		case w.labels == 2:
			return append(kept[:0], Step{1, difference})
		}
		return nil
	})
}
