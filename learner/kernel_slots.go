package learner

import (
	"math"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/portable"
)

// The kernel files hold the plain twins of the assembly beside them. Both do the
// same operations in the same order, so they give the same bits. These visit slots.

// lanes is how many float32s the kernels take at a time.
const lanes = 8

func wholeLanes(n int) int { return (n + lanes - 1) &^ (lanes - 1) }

// homeRun is the most features whose slots sendHome can look at.
const homeRun = 64

// sendHomeGo gives each feature the entry of its bucket's home slot, and fills the
// last lanes with blanks. It returns a bit for each feature whose slot has neither
// its key nor the key vacant. Without slots it looks at none.
func sendHomeGo(entries []entry, features []document.Feature, slots []slot, mask, vacant uint32) (elsewhere uint64) {
	for i, f := range features {
		entries[i] = entry{f.Bucket & mask, f.Value}
		if len(slots) > 0 {
			key := slots[f.Bucket&mask].key & (inUse | bucketMask)
			elsewhere |= min(uint64(key^(inUse|f.Bucket))*uint64(key^vacant), 1) << i
		}
	}
	for i := len(features); i%lanes != 0; i++ {
		entries[i] = entry{at: mask + 1}
	}
	return elsewhere
}

// A weighing holds what weigh needs, and what it sums up lane by lane.
type weighing struct {
	squares, product, familiarity [lanes]float32
	unseen                        [lanes]uint32

	factors              *factorTable
	count, refMask, mask uint32
}

// laneOf is the order in which the assembly's shuffles leave eight entries.
var laneOf = [lanes]int{0, 1, 4, 5, 2, 3, 6, 7}

// weighGo multiplies each value by the factor of its slot's count, and then adds
// w.count, which is 0 or 1, to that. It sums the squares, the products with the slots' refs under
// refMask, the counts and how many are 0. The entries fill whole lanes. The assembly
// also starts fetching the slots of as many features ahead.
func weighGo(entries []entry, slots []slot, w *weighing) {
	*w = weighing{factors: w.factors, count: w.count, refMask: w.refMask, mask: w.mask}
	for i := range entries {
		e, lane := &entries[i], laneOf[i%lanes]
		df := slots[e.at].df
		e.value *= w.factors.of(df)
		w.squares[lane] += float32(e.value * e.value)
		w.product[lane] += float32(e.value * math.Float32frombits(slots[e.at].ref&w.refMask))
		w.familiarity[lane] += float32(df)
		w.unseen[lane] += 1 - min(df, 1)
	}
	for i := 0; i < len(entries) && w.count != 0; i++ {
		slots[entries[i].at].df += w.count
	}
}

func total[T float32 | uint32](sums *[lanes]T) T {
	return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

// scaleValuesGo multiplies the entries' values. They fill whole lanes.
func scaleValuesGo(entries []entry, by float32) {
	for i := range entries {
		entries[i].value *= by
	}
}

// An adaptation holds what one update needs for all buckets.
type adaptation struct{ squares, first, rate float32 }

// adaptGo adds a gradient to each slot's history, and sets rates to the steps that
// the history then allows. Without rates it takes those steps, on the weight that
// two labels share. The assembly needs whole lanes of distinct slots.
func adaptGo(entries []entry, slots []slot, a *adaptation, rates []float32) {
	for i, e := range entries {
		s := &slots[e.at]
		s.squares += float32(a.squares * float32(e.value*e.value))
		if damped := e.value / portable.Sqrt(s.squares+a.first); rates != nil {
			rates[i] = damped * a.rate
		} else {
			s.ref = plus(s.ref, damped, a.rate)
		}
	}
}
