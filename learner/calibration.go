package learner

import (
	"math"
	"slices"
)

// calibration maps raw scores to probabilities that mean what they say. It is
// fitted online, by Newton steps on each example's score from before the update.
type calibration struct {
	// scale multiplies the logits, and bend makes long leads count for less than
	// their length: where labels are noisy, even the longest is no certainty.
	scale, bend parameter
	// A multi-label learner's map is a line with a hinge, where the log-odds are
	// shift. Its slope is scale above that and lowScale below.
	lowScale, shift parameter
}

// A parameter has the log loss's curvature in it, summed over recent examples.
type parameter struct{ value, curvature float64 }

const (
	calibrationMemory     = 3000.0
	leastScale, mostScale = 1e-4, 16
	mostShift             = 10
	hinge                 = -2
	// pivot is the lead that bend leaves alone, so that the two can be fitted apart.
	pivot       = 3
	longestLead = 16
	// caution aims the fit this much low. What is scored comes later than what was
	// learned, and is less like it than one example is like the next.
	caution = 0.04
)

func newCalibration() calibration {
	return calibration{scale: parameter{value: 1.2}, bend: parameter{value: 0.07}, lowScale: parameter{value: 1.2}, shift: parameter{value: 1.2 * hinge}}
}

// sharpness returns what to multiply logits by when the best has this lead.
func (c *calibration) sharpness(lead float64) float64 {
	return float64(c.scale.value * c.damping(pivot) / c.damping(lead))
}

func (c *calibration) damping(lead float64) float64 { return 1 + float64(c.bend.value*lead) }

// leadFor returns the lead that gives the best label these log-odds over the
// next or, if they are out of reach, a long one.
func (c *calibration) leadFor(odds float64) float64 {
	slope := c.sharpness(0)
	return odds / max(slope-float64(odds*c.bend.value), min(slope/2, odds/longestLead))
}

func (c *calibration) slopeAt(logit float32) *parameter {
	if float64(logit) < hinge {
		return &c.lowScale
	}
	return &c.scale
}

// odds returns the log-odds of one of a multi-label learner's labels.
func (c *calibration) odds(logit float32) float64 {
	return c.shift.value + float64((float64(logit)-hinge)*c.slopeAt(logit).value)
}

// logitFor is the inverse of odds.
func (c *calibration) logitFor(odds float64) float64 {
	if odds < c.shift.value {
		return hinge + (odds-c.shift.value)/c.lowScale.value
	}
	return hinge + (odds-c.shift.value)/c.scale.value
}

// A derivative is the log loss's slope and curvature in one parameter.
type derivative struct{ slope, curvature float64 }

func (c *calibration) fit(logits []float32, v *Verdict, truth int) {
	var sum, squares float32
	best := logits[v.Best]
	for k, chance := range v.chances {
		weighted := float32(chance * (logits[k] - best))
		sum += weighted
		squares += float32(weighted * (logits[k] - best))
	}
	if squares > math.MaxFloat32 {
		return // logits this far apart would turn the fit into NaN
	}
	mean := float64(float64(sum) * v.unit)
	variance := max(0, float64(float64(squares)*v.unit)-float64(mean*mean))
	d := derivative{mean - float64(logits[truth]-best), variance}
	d.slope += float64(caution * float64(variance*v.sharpness))
	c.scale.rescale(d, v.sharpness)
	c.bend.rescale(d, v.sharpness*(1/c.damping(v.lead)-1/c.damping(pivot)))
}

func (c *calibration) fitEachLabel(logits []float32, v *Verdict, labels []int) {
	var scale, lowScale, shift derivative
	for k, logit := range logits {
		excess := v.Probability(k)
		variance, distance, side := float64(excess*(1-excess)), float64(logit)-hinge, &scale
		if slices.Contains(labels, k) {
			excess--
		}
		if distance < 0 {
			side = &lowScale
		}
		side.slope += float64(excess * distance)
		side.curvature += float64(variance * float64(distance*distance))
		shift.slope += excess
		shift.curvature += variance
	}
	c.scale.rescale(scale, c.scale.value)
	c.lowScale.rescale(lowScale, c.lowScale.value)
	c.shift.value = clamp(c.shift.value-c.shift.step(shift), -mostShift, mostShift)
}

// rescale steps in a scale's logarithm, which keeps it positive. d is taken in
// the logits' factor, which that logarithm moves at the rate given.
func (p *parameter) rescale(d derivative, rate float64) {
	change := p.step(derivative{float64(d.slope * rate), float64(d.curvature * float64(rate*rate))})
	p.value = clamp(p.value*(1-change), leastScale, mostScale)
}

// step returns a Newton step, short enough that one wrong label cannot throw the fit.
func (p *parameter) step(d derivative) float64 {
	const leastCurvature = 5
	p.curvature = float64(p.curvature*(1-1/calibrationMemory)) + d.curvature
	return clamp(d.slope/(p.curvature+leastCurvature), -0.1, 0.1)
}

// clamp is quicker than min and max, which must look out for NaN.
func clamp[T float32 | float64](x, least, most T) T {
	if x < least {
		return least
	}
	if x > most {
		return most
	}
	return x
}
