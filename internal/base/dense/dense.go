// Package dense has arithmetic on vectors of float32, with the same bits on every CPU.
// A function's other slices must be at least as long as its first.
package dense

import "github.com/sluice/sluice/internal/base/portable"

const lanes = 8

// AddScaled adds v times a factor to sum.
func AddScaled(sum, v []float32, by float32) {
	n := quickPart(sum)
	if v = v[:len(sum)]; n > 0 {
		addScaledAVX2(sum[:n], v, by)
	}
	addScaledGo(sum[n:], v[n:], by)
}

func addScaledGo(sum, v []float32, by float32) {
	for i, x := range v {
		sum[i] += float32(by * x)
	}
}

// A Term is a vector and its factor.
type Term struct {
	Vector []float32
	By     float32
}

// tile is how many sums stay in registers while AddTerms goes over its terms.
const tile = 8 * lanes

// AddTerms is AddScaled for each term in turn.
func AddTerms(sum []float32, terms []Term) {
	n := quickPart(sum) &^ (tile - 1)
	for i := range terms {
		if rest := terms[i].Vector[n:len(sum)]; len(rest) > 0 {
			AddScaled(sum[n:], rest, terms[i].By)
		}
	}
	if n > 0 && len(terms) > 0 {
		addTermsAVX2(sum[:n], terms)
	}
}

// Dot returns the sum of the products.
func Dot(a, b []float32) float32 {
	var sums [lanes]float32
	n := quickPart(a)
	if b = b[:len(a)]; n > 0 {
		dotAVX2(a[:n], b, &sums)
	}
	return dotGo(a[n:], b[n:], &sums)
}

func dotGo(a, b []float32, s *[lanes]float32) float32 {
	for i, x := range a {
		s[i%lanes] += float32(x * b[i])
	}
	return s[0] + s[1] + s[2] + s[3] + s[4] + s[5] + s[6] + s[7]
}

// Standardize sets dst to v's distance from the means, in deviations, which is
// limited to ±reach and then scaled.
func Standardize(dst, v, means, deviations []float32, reach, scale float32) {
	n := quickPart(dst)
	if v, means, deviations = v[:len(dst)], means[:len(dst)], deviations[:len(dst)]; n > 0 {
		standardizeAVX2(dst[:n], v, means, deviations, reach, scale)
	}
	standardizeGo(dst[n:], v[n:], means[n:], deviations[n:], reach, scale)
}

func standardizeGo(dst, v, means, deviations []float32, reach, scale float32) {
	for i, x := range v {
		dst[i] = scale * portable.Clamp((x-means[i])/deviations[i], -reach, reach)
	}
}

// Scale multiplies v.
func Scale(v []float32, by float32) {
	n := quickPart(v)
	if n > 0 {
		scaleAVX2(v[:n], by)
	}
	for i := n; i < len(v); i++ {
		v[i] *= by
	}
}

func quickPart(v []float32) int {
	if !hasAVX2 {
		return 0
	}
	return len(v) &^ (lanes - 1)
}
