package learner

import (
	"math"
	"slices"
)

// A Verdict is the learner's answer for one input. It is valid until the
// scratch that it came from is used again.
type Verdict struct {
	// Best is the likeliest label, or -1 if there is none.
	Best int
	// Evidence is the share of the input that was seen before. At 0 the
	// probabilities are the base rates.
	Evidence float64

	// Each label's probability is its chance times unit.
	chances []float32
	unit    float64
	// lead is how far the best logit is ahead of the next, and sharpness what the
	// calibration multiplied it by.
	lead, sharpness float64
}

// Labels returns how many labels have a probability.
func (v *Verdict) Labels() int { return len(v.chances) }

// Probability returns the k-th label's.
func (v *Verdict) Probability(k int) float64 { return float64(float64(v.chances[k]) * v.unit) }

// judge turns the logits of a gathered input into a verdict.
func (l *Learner) judge(in *Input, s *Scratch) *Verdict {
	v := &s.verdict
	v.Best, v.Evidence, v.unit = -1, l.evidence(in, s), 1
	switch {
	case v.Evidence == 0 || len(l.labels) == 0:
		l.baseRates(v)
	case l.config.MultiLabel:
		v.chances = resized(v.chances, len(l.labels))
		for k, logit := range s.logits {
			v.chances[k] = sigmoid(float32(l.calibration.odds(logit)))
		}
		v.Best = argmax(s.logits)
		v.sharpness = l.calibration.slopeAt(s.logits[v.Best]).value
	default:
		v.Best, v.lead = leader(s.logits)
		v.sharpness = l.calibration.sharpness(v.lead)
		v.chances, v.unit = softmax(v.chances, s.logits, float32(v.sharpness))
	}
	return v
}

func (l *Learner) baseRates(v *Verdict) {
	v.chances = v.chances[:0]
	var total float64
	for _, label := range l.labels {
		chance := float32(label.mass)
		if l.config.MultiLabel {
			chance = float32(label.examples)
		}
		v.chances = append(v.chances, chance)
		total += float64(chance)
	}
	if l.config.MultiLabel {
		total = float64(float32(l.monitor.examples + 1))
	}
	if len(v.chances) > 0 {
		v.Best, v.unit = argmax(v.chances), 1/total
	}
}

// padded extends logits to whole lanes with labels that have no chance. They must
// come from dot, which leaves room for that.
func padded(logits []float32) []float32 {
	all := logits[:(len(logits)+lanes-1)&^(lanes-1)]
	for k := len(logits); k < len(all); k++ {
		all[k] = -math.MaxFloat32
	}
	return all
}

// softmax returns, in dst's memory, each label's chance under the scaled logits,
// and what turns a chance into a probability.
func softmax(dst, logits []float32, scale float32) (chances []float32, unit float64) {
	scale *= math.Log2E
	if len(logits) == 2 {
		best, lead := leader(logits)
		dst = resized(dst, 2)
		dst[best], dst[1-best] = 1, exp2(float32(float32(lead)*-scale))
		return dst, 1 / (1 + float64(dst[1-best]))
	}
	all := padded(logits)
	dst = resized(dst, len(all))
	return dst[:len(logits)], 1 / exponentials(dst, all, scale)
}

// leader returns the label with the largest logit, and its lead over the next.
func leader(logits []float32) (best int, lead float64) {
	switch len(logits) {
	case 1:
		return 0, 0
	case 2:
		difference := logits[0] - logits[1] + 0 // adding 0 turns -0 into 0
		return int(math.Float32bits(difference) >> 31), float64(abs(difference))
	}
	first, second := topTwo(padded(logits))
	return max(0, slices.Index(logits, first)), float64(first - second + 0)
}

func sigmoid(logit float32) float32 {
	small := exp2(float32(abs(logit) * -math.Log2E))
	if logit < 0 {
		return small / (1 + small)
	}
	return 1 / (1 + small)
}

func argmax(values []float32) int {
	best, highest := 0, float32(-math.MaxFloat32)
	for k, value := range values {
		if value > highest {
			best, highest = k, value
		}
	}
	return best
}
