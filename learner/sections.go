package learner

import (
	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/learner/internal/kept"
)

// Sections lists the learner's state in the order of the file. Each call's list serves
// one save, or one load into a new learner. A load checks every value that could later
// index out of range or poison a score.
func (l *Learner) Sections() []codec.Section {
	transferWeights, transferAccumulators := l.weights.Sections()
	shape := func() kept.Shape {
		return kept.Shape{Numbers: l.encoder.Numbers(), Dimensions: l.encoder.Dimensions(), MultiLabel: l.config.MultiLabel}
	}
	return []codec.Section{
		{Name: "constants", Transfer: l.transferConstants, Required: true},
		{Name: "base rates", Transfer: l.transferBaseRates},
		{Name: "numbers", Transfer: l.encoder.TransferNumbers},
		{Name: "vectors", Transfer: func(c *codec.Codec) { l.encoder.TransferVectors(c, &l.weights) }},
		{Name: "centroids", Transfer: l.transferCentroids},
		{Name: "prototypes", Transfer: func(c *codec.Codec) { l.prototypes.Transfer(c, len(l.labels), l.encoder.Dimensions()) }},
		{Name: "users", Transfer: l.encoder.TransferUsers},
		{Name: "calibration", Transfer: l.calibration.Transfer},
		{Name: "default threshold", Transfer: l.monitor.TransferThreshold},
		{Name: "noise", Transfer: l.noise.Transfer},
		{Name: "scope", Transfer: l.scope.Transfer},
		{Name: "offsets", Transfer: l.offsets.Transfer},
		{Name: "rulings", Transfer: func(c *codec.Codec) { l.rulings.Transfer(c, len(l.labels), l.config.MultiLabel) }},
		{Name: "weights", Transfer: transferWeights},

		// Scoring reads none of these.
		{Name: "accumulators", Transfer: transferAccumulators},
		{Name: "kept examples", Transfer: func(c *codec.Codec) { l.kept.TransferExamples(c, shape()) }},
		{Name: "waiting prototypes", Transfer: func(c *codec.Codec) { l.prototypes.TransferWaiting(c, len(l.labels), l.encoder.Dimensions()) }},
		{Name: "pins", Transfer: func(c *codec.Codec) { l.kept.TransferPins(c, shape()) }},
		{Name: "history", Transfer: l.stream.TransferHistory},
		{Name: "regime", Transfer: l.stream.Transfer},
		{Name: "rehearsal", Transfer: l.transferRehearsal},
		{Name: "coasting", Transfer: l.transferCoasting},
		{Name: "figures", Transfer: l.monitor.TransferFigures},
		{Name: "breakdown", Transfer: l.monitor.TransferBreakdown},
		{Name: "drift", Transfer: l.monitor.TransferDrift},
	}
}

func (l *Learner) transferConstants(c *codec.Codec) {
	if l.constants.Transfer(c); c.Reading() {
		l.applyConstants()
	}
}

// transferBaseRates also gives every part its labels.
func (l *Learner) transferBaseRates(c *codec.Codec) {
	c.Uint64(&l.examples)
	c.Check(l.examples < 1<<63, "a count is out of range")
	for k, n := 0, c.Count(len(l.labels), MaxLabels); k < n && c.OK(); k++ {
		if c.Reading() {
			l.addLabel()
		}
		label := &l.labels[k]
		c.Uint64(&label.examples)
		c.Float64(&label.mass, &label.terms)
		c.Check(float32(label.mass) > 0 && label.mass < 1e30 && label.terms >= 0, "a label's total is out of range")
	}
}

func (l *Learner) transferRehearsal(c *codec.Codec) {
	c.Uint64((*uint64)(&l.random))
	c.Float64(&l.owed)
	c.Check(l.owed >= 0 && l.owed < 1, "the rehearsal is out of range")
}
