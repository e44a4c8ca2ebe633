package learner

import (
	"math"

	"github.com/sluice/sluice/internal/portable"
)

// These are the plain twins of the kernels in kernel_amd64.s. Both do the same
// operations in the same order, so they give the same bits.

// lanes is how many float32s the kernels take at a time.
const lanes = 8

// sumRowsGo sets sums, whose length is 4 or a multiple of lanes, to the sum of
// the scaled dense rows.
func sumRowsGo(sums []float32, pages [][]uint32, rows []scaledRow) {
	rowsOf := arena{pages: pages}
	clear(sums)
	for _, r := range rows {
		for k, weight := range rowsOf.at(r.address, len(sums)) {
			sums[k] += float32(math.Float32frombits(weight) * r.value)
		}
	}
}

// expTable has the constants of exponentials, in the order that the assembly
// expects: the least exponent, the number whose addition rounds to an integer,
// and a polynomial for 2^f on [-1/2, 1/2], from its highest power down.
var expTable = [9]float32{-100, 3 << 22, 1.5403530e-4, 1.3398874e-3, 9.6181291e-3, 5.5503324e-2, 2.4022651e-1, 6.9314720e-1, 1}

// exponentialsGo sets dst to 2^((src - max(src)) * scale), and returns its sum.
// The length is a multiple of lanes.
func exponentialsGo(dst, src []float32, scale float32) float64 {
	top := src[argmax(src)]
	var sums [lanes / 2]float64
	for i, logit := range src {
		dst[i] = exp2(float32((logit - top) * scale))
		sums[i%len(sums)] += float64(dst[i])
	}
	return (sums[0] + sums[2]) + (sums[1] + sums[3])
}

// exp2 returns 2^x for x up to 0, to about seven digits.
func exp2(x float32) float32 {
	if x < expTable[0] {
		x = expTable[0]
	}
	rounded := x + expTable[1]
	fraction := x - (rounded - expTable[1])
	power := float32(expTable[2]*fraction) + expTable[3]
	power = float32(power*fraction) + expTable[4]
	power = float32(power*fraction) + expTable[5]
	power = float32(power*fraction) + expTable[6]
	power = float32(power*fraction) + expTable[7]
	power = float32(power*fraction) + expTable[8]
	return math.Float32frombits(math.Float32bits(power) + math.Float32bits(rounded)<<23)
}

// weighed is what weigh sums up, lane by lane.
type weighed struct {
	squares, product, familiarity [lanes]float32
	unseen                        [lanes]uint32
}

// laneOf is the order in which the assembly's shuffles leave eight entries.
var laneOf = [lanes]int{0, 1, 4, 5, 2, 3, 6, 7}

// weighGo multiplies each value by the factor of its slot's count, less counted.
// It sums the squares, the products with the slots' refs under refMask, the counts
// and how many are 0. The length is a multiple of lanes.
func weighGo(entries []entry, slots []slot, factors *factorTable, counted, refMask uint32, sums *weighed) {
	*sums = weighed{}
	for i := range entries {
		e, lane := &entries[i], laneOf[i%lanes]
		df := max(slots[e.at].df, counted) - counted
		e.value *= factors.of(df)
		sums.squares[lane] += float32(e.value * e.value)
		sums.product[lane] += float32(e.value * math.Float32frombits(slots[e.at].ref&refMask))
		sums.familiarity[lane] += float32(df)
		sums.unseen[lane] += 1 - min(df, 1)
	}
}

func total[T float32 | uint32](sums *[lanes]T) T {
	return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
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

// topTwoGo returns the largest two of the logits, whose length is a multiple of lanes.
func topTwoGo(logits []float32) (first, second float32) {
	first, second = -math.MaxFloat32, -math.MaxFloat32
	for _, logit := range logits {
		if logit > first {
			first, second = logit, first
		} else if logit > second {
			second = logit
		}
	}
	return first, second
}

// scaleValuesGo multiplies the entries' values. The length is a multiple of lanes.
func scaleValuesGo(entries []entry, by float32) {
	for i := range entries {
		entries[i].value *= by
	}
}
