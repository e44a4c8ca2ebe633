package learner

import (
	"slices"

	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/tuning"
	"github.com/sluice/sluice/learner/internal/weights"
)

// correctedOdds returns the log-odds of about 0.95, or enough to clear the threshold.
func correctedOdds(target *Target) float64 {
	p := portable.Clamp(target.Threshold, 0.9, 0.9999)
	return max(tuning.CorrectedOdds, portable.Log(p/(1-p))+tuning.ThresholdRoom)
}

// correct moves the weights until the labels have the given log-odds. The move
// falls on the input's rarest features, which its near-duplicates share and
// little else does.
func (l *Learner) correct(in *Input, labels []int, odds float64) {
	s := &l.spare
	l.gather(in, s, weights.Claim)
	for range tuning.CorrectionSteps {
		l.logits(s)
		l.castVote(in, s)
		if l.shortfalls(s, labels, odds); len(s.steps) == 0 || !l.moveRarest(s) {
			return
		}
	}
}

// moveRarest moves the sample's logits by s.steps, and reports whether it could.
func (l *Learner) moveRarest(s *Scratch) bool {
	entries := s.sample.Entries[:len(s.sample.Entries)-1]
	if s.sample.Hashed > s.sample.Shared {
		// One user's correction is that user's alone.
		entries = s.sample.Entries[s.sample.Shared:s.sample.Hashed]
	}
	var reach float32
	for _, e := range entries {
		reach += float32(e.Value * l.freedom(e))
	}
	if reach < 1e-25 {
		return false
	}
	for _, e := range entries {
		l.weights.Add(e.At, s.steps, bounded(l.freedom(e)/float32(reach*float32(l.weights.Scale))))
	}
	return true
}

// freedom is how far a correction moves an entry's weights, relative to others.
func (l *Learner) freedom(e weights.Entry) float32 {
	return e.Value / float32(l.weights.DocumentsAt(e.At)+tuning.RarityDamping)
}

// shortfalls lists in s.steps how far the logits must move.
func (l *Learner) shortfalls(s *Scratch, labels []int, odds float64) {
	s.steps = s.steps[:0]
	move := func(k int, lead, goal, share float64) {
		if lead < float64(0.99*goal) {
			s.steps = append(s.steps, weights.Step{Label: uint32(k), Size: bounded(float32(share * (goal - lead + float64(tuning.Overshoot*max(0, -lead)))))})
		}
	}
	c := &l.calibration
	switch {
	case l.config.MultiLabel:
		for k, logit := range s.logits.Values {
			side := -1.0
			if slices.Contains(labels, k) {
				side = 1
			}
			// Leads are counted from the logit of even odds.
			even := c.LogitFor(0)
			move(k, float64(side*(float64(logit)-even)), float64(side*(c.LogitFor(float64(side*odds))-even)), side)
		}
	case len(l.labels) > 1:
		own := s.logits.Exclude(labels[0])
		lead := float64(own - s.logits.Top)
		// The rivals' chances add up, so the lead over the best must cover them all.
		var share float64
		s.gradient, share = s.logits.Softmax(s.gradient, float32(odds/c.LeadFor(odds)))
		goal := c.LeadFor(odds - portable.Log(share))
		move(labels[0], lead, goal, 0.5)
		move(s.logits.Best, lead, goal, -0.5)
	}
}
