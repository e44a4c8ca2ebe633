//go:build !amd64 || purego

package dense

const hasAVX2 = false

func addScaledAVX2(_, _ []float32, _ float32)            {}
func addTermsAVX2(_ []float32, _ []Term)                 {}
func dotAVX2(_, _ []float32, _ *[lanes]float32)          {}
func standardizeAVX2(_, _, _, _ []float32, _, _ float32) {}
func scaleAVX2(_ []float32, _ float32)                   {}
