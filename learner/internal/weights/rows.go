package weights

import (
	"math"
	"math/bits"

	"github.com/sluice/sluice/internal/base/branchless"
)

// A row holds a bucket's weights, as float32 bits, in one of these layouts:
//
//	class 0           no weights yet
//	class 1 to 30     2^class pairs of (label+1, weight), the unused ones zero
//	denseClass        one weight for each label, padded to the stride
//
// Most buckets matter to few labels, so their rows stay sparse.
const denseClass = 31

func (s *slot) class() uint32 { return s.key >> MaxBits & denseClass }

func (s *slot) setRow(class, address uint32) {
	s.key = s.key&^(denseClass<<MaxBits) | class<<MaxBits
	s.ref = address
}

// A Step is what one update adds to a label's weights, for each unit of rate.
type Step struct {
	Label uint32
	Size  float32
}

// strideFor grows in proportion, so that a stream of new labels lays
// the table out anew only now and then.
func strideFor(labels int) int {
	if labels <= unitWords {
		return unitWords
	}
	stride := 8
	for stride < labels {
		stride += max(8, stride/4&^7)
	}
	return stride
}

func (w *Matrix) words(class uint32) int {
	switch class {
	case 0:
		return 0
	case denseClass:
		return w.stride
	}
	return 2 << class
}

func (w *Matrix) row(s *slot) []uint32 { return w.arena.at(s.ref, w.words(s.class())) }

func sparseClass(weights int) uint32 { return uint32(max(1, bits.Len(uint(weights-1)))) }

// classFor picks the dense layout, which is far quicker, once it is at most four
// times as large as the sparse one. Short rows are all dense while they take little
// memory; the buckets that come first are the common ones.
func (w *Matrix) classFor(weights int) uint32 {
	const shortRow, littleWords = 128, 8 << 20
	class := sparseClass(weights)
	words, live := w.words(class), w.arena.live
	if words >= w.stride || live < w.maxWords && (4*words >= w.stride || w.stride <= shortRow && live < min(littleWords, w.maxWords/8)) {
		return denseClass
	}
	return class
}

// appendWeights appends a slot's non-zero weights to dst.
func (w *Matrix) appendWeights(dst []Step, s *slot) []Step {
	add := func(label, weight uint32) {
		if size := math.Float32frombits(weight); size != 0 {
			dst = append(dst, Step{label, size})
		}
	}
	switch {
	case w.stride == 0:
		add(0, s.ref^1<<31)
		add(1, s.ref)
	case s.class() == denseClass:
		for label, weight := range w.row(s) {
			add(uint32(label), weight)
		}
	case s.class() != 0:
		for row := w.row(s); len(row) > 0; row = row[2:] {
			add(row[0]-1, row[1])
		}
	}
	return dst
}

func (w *Matrix) weight(s *slot, label int) float32 {
	var buffer [16]Step
	for _, st := range w.appendWeights(buffer[:0], s) {
		if int(st.Label) == label {
			return st.Size
		}
	}
	return 0
}

// add moves a slot's weights by rate times each step.
func (w *Matrix) add(s *slot, steps []Step, rate float32) {
	if w.stride == 0 {
		s.ref = plus(s.ref, pairStep(steps), rate)
		return
	}
	for s.class() != denseClass {
		if s.class() != 0 {
			steps = addSparse(w.row(s), steps, rate)
		}
		if len(steps) == 0 || w.arena.live >= w.maxWords {
			return
		}
		w.widen(s, w.classFor(w.words(s.class())/2+len(steps)))
	}
	addDense(w.arena.at(s.ref, w.stride), steps, rate)
}

// pairStep returns the step of the weight that two labels share: the second's.
func pairStep(steps []Step) float32 {
	for _, st := range steps {
		if st.Label == 1 {
			return st.Size
		}
	}
	return 0
}

func addDense(row []uint32, steps []Step, rate float32) {
	for _, st := range steps {
		row[st.Label] = plus(row[st.Label], st.Size, rate)
	}
}

func plus(weight uint32, size, rate float32) uint32 {
	return math.Float32bits(math.Float32frombits(weight) + float32(size*rate))
}

// addSparse applies steps until one finds no room, and returns those left.
func addSparse(row []uint32, steps []Step, rate float32) []Step {
	for i, st := range steps {
		at := 0
		for at < len(row) && row[at] != st.Label+1 && row[at] != 0 {
			at += 2
		}
		if at == len(row) {
			return steps[i:]
		}
		row[at], row[at+1] = st.Label+1, plus(row[at+1], st.Size, rate)
	}
	return nil
}

func (w *Matrix) newRow(s *slot, class uint32) {
	s.setRow(class, w.arena.take(class, w.words(class)))
	w.anySparse = w.anySparse || class != denseClass
}

// widen moves a full sparse row, or none, to a larger class.
func (w *Matrix) widen(s *slot, class uint32) {
	old := *s
	w.newRow(s, class)
	if old.class() == 0 {
		return
	}
	from, to := w.row(&old), w.row(s)
	if class == denseClass {
		for at := 0; at < len(from); at += 2 {
			to[from[at]-1] = from[at+1]
		}
	} else {
		copy(to, from)
	}
	w.arena.giveBack(old.class(), old.ref, len(from))
}

// rewrite lays all rows out anew with the given stride, passing each one's
// weights through change. If that is nil they stay, and the stride must not shrink.
func (w *Matrix) rewrite(stride int, change func([]Step) []Step) {
	old := *w
	w.arena, w.stride = newArena(), stride
	if change == nil {
		w.arena.reserve(int(min(old.arena.live, pageWords)))
	}
	var weights []Step
	w.eachSlot(func(s *slot) {
		if change == nil && old.stride > 0 && s.class() == denseClass && w.copyDense(s, old.row(s)) {
			return
		}
		if weights = old.appendWeights(weights[:0], s); change != nil {
			weights = change(weights)
		}
		s.setRow(0, 0)
		if stride > 0 && len(weights) > 0 {
			w.widen(s, w.classFor(len(weights)))
		}
		w.add(s, weights, 1)
	})
}

// copyDense gives a slot a copy of a dense row, if its weights still call for one.
func (w *Matrix) copyDense(s *slot, row []uint32) bool {
	weights := 0
	for _, weight := range row {
		weights += branchless.One(weight<<1 != 0)
	}
	if weights == 0 || w.classFor(weights) != denseClass {
		return false
	}
	w.newRow(s, denseClass)
	copy(w.row(s), row)
	return true
}

// eachSlot visits all slots in a fixed order, since that decides which rows can
// still grow at the limit.
func (w *Matrix) eachSlot(visit func(*slot)) {
	for i := range w.fixed() {
		visit(&w.fixed()[i])
	}
	for s := range w.inOrder(0) {
		visit(s)
	}
}
