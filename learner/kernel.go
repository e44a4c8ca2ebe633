package learner

import "math"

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
	fraction, power := x-(rounded-expTable[1]), expTable[2]
	for _, coefficient := range expTable[3:] {
		power = float32(power*fraction) + coefficient
	}
	return math.Float32frombits(math.Float32bits(power) + math.Float32bits(rounded)<<23)
}
