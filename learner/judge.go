package learner

import (
	"github.com/sluice/sluice/learner/internal/calibration"
	"github.com/sluice/sluice/learner/internal/evidence"
	"github.com/sluice/sluice/learner/internal/monitor"
	"github.com/sluice/sluice/learner/internal/regime"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// Here the learner meets evidence, calibration and monitoring: judge before an
// example's labels are known, and assess once they are. Neither changes a weight.

// judge turns the logits of a gathered input into a verdict.
func (l *Learner) judge(in *Input, s *Scratch) *Verdict {
	v := &s.verdict
	v.Evidence = evidence.Of(in, &s.sample, &l.encoder, &l.weights, &l.noise, &l.constants)
	v.Typicality = evidence.Typicality(&s.sample, &l.constants)
	informed := v.Evidence > 0 && len(l.labels) > 0
	switch {
	case informed && l.config.MultiLabel:
		l.calibration.SetEachLabel(v, &s.logits)
	case informed:
		l.calibration.SetSoftmax(v, &s.logits)
	case l.config.MultiLabel:
		v.SetBaseRates(len(l.labels), func(k int) float32 { return float32(l.labels[k].examples) }, float64(float32(l.examples+1)))
	default:
		v.SetBaseRates(len(l.labels), func(k int) float32 { return float32(l.labels[k].mass) }, 0)
	}
	return v
}

// informed reports whether a verdict came from the weights of all the labels known now.
func (l *Learner) informed(v *Verdict) bool {
	return v.Evidence > 0 && v.Best >= 0 && v.Labels() == len(l.labels)
}

// A Trial says what an example showed about the answers that the learner gives.
type Trial int

// The kinds of trial.
const (
	// NoTrial showed nothing: its document was a repeat, say, or it was too light to count.
	NoTrial Trial = iota
	FairTrial
	// PickedTrial seems to have been chosen by its label or for being a mistake.
	PickedTrial
	// DisputedTrial is of a label whose surest predictions keep being wrong. Picking does not
	// explain that, since reported mistakes are mostly narrow calls.
	DisputedTrial
	// Overturning showed that a label has changed its meaning, which voids earlier trials.
	Overturning
)

// Trial returns the kind of the last example learned.
func (l *Learner) Trial() Trial { return l.trial }

// sampled reports whether the example just counted is among those that suffice for what changes slowly.
func (l *Learner) sampled() bool {
	return l.examples <= tuning.CalibrateAllUntil || drawn(l.examples, tuning.CalibrateEvery)
}

// assess compares the scratch's verdict with the target of the example just counted.
func (l *Learner) assess(in *Input, s *Scratch, target *Target, r *regime.Regime) {
	v := &s.verdict
	worth, picked := l.monitor.Record(v, &monitor.Example{
		Number: l.examples, Labels: target.Labels, Weight: float64(target.Weight),
		Correction: target.Correction, Repeat: target.Repeat, NearCopy: target.NearCopy, Picked: r.Picked,
	})
	switch {
	case r.Overturned:
		l.trial = Overturning
		l.monitor.FlagDrift(l.examples)
	case worth == 0 || r.Skipped || v.Labels() < 2:
		l.trial = NoTrial
	case r.Accused:
		l.trial = DisputedTrial
	case picked:
		l.trial = PickedTrial
	default:
		l.trial = FairTrial
	}
	if v.Labels() != len(l.labels) && !l.config.MultiLabel {
		l.calibration.AddLabel(len(l.labels))
	}
	// From its first example on, a stored model too tells chance hits by the noise.
	l.constants.MeasureNoise()
	l.noise.Follow(&l.weights)
	if worth == 0 || v.Labels() < 2 || !l.sampled() {
		return
	}
	if picked {
		// Some streams never come in any other way.
		worth *= tuning.PickedWorth
	}
	if !target.NearCopy {
		l.scope.Observe(v.Relevance(), worth)
	}
	switch pace := (calibration.Pace{Weight: worth, Examples: float64(l.examples)}); {
	case !l.informed(v), picked && (r.Personal || target.Correction || !l.stream.Lingers(in)):
		// Probabilities should fit the documents that will be scored.
	case l.config.MultiLabel:
		l.calibration.FitEachLabel(s.logits.Values, v, target.Labels, pace)
	default:
		l.calibration.Fit(s.logits.Values, v, target.Labels[0], pace)
		if len(in.Dense) > 0 {
			l.prototypes.Try(&s.vote, &s.logits, s.sample.Vector, target.Labels[0], worth)
		}
	}
}
