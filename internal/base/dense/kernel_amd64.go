//go:build !purego

package dense

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2

// The kernels take one or more whole lanes.

//go:noescape
func addScaledAVX2(sum, v []float32, by float32)

//go:noescape
func addTermsAVX2(sum []float32, terms []Term)

//go:noescape
func dotAVX2(a, b []float32, sums *[lanes]float32)

//go:noescape
func standardizeAVX2(dst, v, means, deviations []float32, reach, scale float32)

//go:noescape
func scaleAVX2(v []float32, by float32)
