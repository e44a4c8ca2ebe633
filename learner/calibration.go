package learner

import (
	"math"
	"slices"

	"github.com/sluice/sluice/internal/portable"
)

// calibration maps raw scores to probabilities that mean what they say. It is
// fitted online, by Newton steps on each example's score from before the update.
type calibration struct {
	// scale multiplies the logits. Multi-label learners also add shift.
	scale, shift float64
	// The log loss's curvature in each, summed over recent examples.
	scaleCurvature, shiftCurvature float64
}

const (
	calibrationMemory = 2000.0
	leastCurvature    = 10
	leastScale        = 1e-4
	mostScale         = 16
)

func newCalibration() calibration { return calibration{scale: 1.5} }

// judge turns the logits of a gathered input into a verdict.
func (l *Learner) judge(in *Input, s *Scratch) Verdict {
	s.probabilities = resized(s.probabilities, len(l.labels))
	v := Verdict{Probabilities: s.probabilities, Best: -1, Evidence: l.evidence(in, s)}
	switch {
	case len(l.labels) == 0:
	case v.Evidence == 0:
		l.baseRates(v.Probabilities)
		v.Best = argmax(v.Probabilities)
	case l.config.MultiLabel:
		for k, logit := range s.logits {
			v.Probabilities[k] = sigmoid(l.calibration.apply(logit))
		}
		v.Best, s.sharpness = argmax(s.logits), l.calibration.scale
	default:
		v.Best, s.lead = leader(s.logits)
		s.sharpness = l.calibration.scale / math.Sqrt(1+float64(bend*s.lead))
		softmax(v.Probabilities, s.logits, s.logits[v.Best], s.sharpness)
	}
	return v
}

// bend makes long leads count for less than their length. With one scale for
// all, narrow calls come out too timid and wide ones too bold.
const bend = 0.2

// leadFor returns the lead that gives the best label these log-odds over the next.
func (c *calibration) leadFor(odds float64) float64 {
	squared := float64(odds / c.scale * (odds / c.scale))
	half := float64(squared * bend / 2)
	return half + math.Sqrt(float64(half*half)+squared)
}

func (c *calibration) apply(logit float32) float64 { return float64(float64(logit)*c.scale) + c.shift }

func (l *Learner) baseRates(rates []float64) {
	var total float64
	for k, label := range l.labels {
		rates[k] = label.mass
		total += label.mass
	}
	if l.config.MultiLabel {
		total = float64(l.monitor.examples + 1)
		for k, label := range l.labels {
			rates[k] = float64(label.examples)
		}
	}
	for k := range rates {
		rates[k] /= total
	}
}

func (l *Learner) calibrate(s *Scratch, v Verdict, labels []int) {
	c := &l.calibration
	var slope, curvature float64
	if l.config.MultiLabel {
		var shiftSlope, shiftCurvature float64
		for k, p := range v.Probabilities {
			excess, variance, logit := p, float64(p*(1-p)), float64(s.logits[k])
			if slices.Contains(labels, k) {
				excess--
			}
			slope += float64(excess * logit)
			curvature += float64(variance * float64(logit*logit))
			shiftSlope += excess
			shiftCurvature += variance
		}
		c.shift = max(-10, min(c.shift-newtonStep(shiftSlope, shiftCurvature, &c.shiftCurvature), 10))
	} else {
		var mean, meanSquare float64
		best := s.logits[v.Best]
		for k, p := range v.Probabilities {
			logit := float64(s.logits[k] - best)
			mean += float64(p * logit)
			meanSquare += float64(float64(p*logit) * logit)
		}
		slope, curvature = mean-float64(s.logits[labels[0]]-best), meanSquare-float64(mean*mean)
	}
	// Steps are taken in the scale's logarithm, which keeps it positive.
	change := newtonStep(float64(slope*s.sharpness), float64(curvature*float64(s.sharpness*s.sharpness)), &c.scaleCurvature)
	c.scale = max(leastScale, min(c.scale*(1-change), mostScale))
}

// newtonStep adds an example's curvature to a fading sum, and returns a step
// short enough that one wrong label cannot throw the fit.
func newtonStep(slope, curvature float64, sum *float64) float64 {
	*sum = float64(*sum*(1-1/calibrationMemory)) + curvature
	return max(-0.1, min(slope/(*sum+leastCurvature), 0.1))
}

// softmax fills p from the scaled logits, of which top is the largest.
func softmax(p []float64, logits []float32, top float32, scale float64) {
	if len(logits) == 2 {
		p[1] = sigmoid(float64(logits[1]-logits[0]) * scale)
		p[0] = 1 - p[1]
		return
	}
	var sum float64
	for k, logit := range logits {
		p[k] = portable.Exp(float64(logit-top) * scale)
		sum += p[k]
	}
	share := 1 / sum
	for k := range p {
		p[k] *= share
	}
}

// leader returns the label with the largest logit, and its lead over the next.
func leader(logits []float32) (best int, lead float64) {
	if len(logits) == 1 {
		return 0, 0
	}
	first, second := float32(-math.MaxFloat32), float32(-math.MaxFloat32)
	for k, logit := range logits {
		if logit > first {
			best, first, second = k, logit, first
		} else if logit > second {
			second = logit
		}
	}
	return best, float64(first - second)
}

func sigmoid(logit float64) float64 { return 1 / (1 + portable.Exp(min(-logit, 700))) }

func argmax[T float32 | float64](values []T) int {
	best, highest := 0, T(-math.MaxFloat32)
	for k, value := range values {
		if value > highest {
			best, highest = k, value
		}
	}
	return best
}
