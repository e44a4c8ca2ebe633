package learner

import (
	"slices"

	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/regime"
	"github.com/sluice/sluice/learner/internal/weights"
)

const (
	// unlearnReach allows for what an example has taught its common features, which leaving out
	// its own share does not show.
	unlearnReach = 1.5
	// leastGap spares the labels that an example has hardly touched a weight in each of its buckets.
	leastGap = 0.01
)

// Unlearn takes back an example that the learner has learned so many times, as nearly as it can without
// learning the others again. The input is no longer kept or ruled on, and its rarest features move
// until it scores as a new input with its words would. It returns the labels that are left with no example.
func (l *Learner) Unlearn(in *Input, target *Target, times int) (emptied []int) {
	l.kept.Withdraw(in, target)
	l.rulings.Withdraw(in)
	small := false
	for _, k := range target.Labels {
		if own := &l.labels[k]; own.examples > 1 {
			l.kept.Unoffer(k)
			small = l.small(new(regime.Regime)) // as when the example came
			own.examples, own.mass = own.examples-1, max(own.mass-float64(target.Weight), own.mass/2)
		} else {
			emptied = append(emptied, k)
		}
	}
	if len(in.Dense) > 0 && !l.config.MultiLabel {
		l.centroids.Withdraw(target.Labels[0], in.Dense, target.Weight)
		l.refreshCentroids()
		l.gather(in, &l.spare, weights.Read)
		l.prototypes.Withdraw(target.Labels[0], l.spare.sample.Vector)
	}
	anybody := *in
	anybody.User = 0
	switch {
	case l.config.Algorithm == NaiveBayes:
		l.gather(in, &l.spare, weights.Claim)
		l.bayesLogits(&l.spare)
		l.bayesUnlearn(&l.spare, target.Labels[0], target.Weight)
	case small && len(l.labels) > 1:
		l.refit()
	default:
		if l.moveBack(&anybody, times); in.User != 0 {
			l.moveBack(in, times)
		}
	}
	return emptied
}

// moveBack takes an input's own share out of its logits.
func (l *Learner) moveBack(in *Input, times int) {
	s := &l.spare
	l.gather(in, s, weights.Claim)
	l.weights.Unsee(&s.sample.Sample, times, s.sample.Shared)
	l.logits(s)
	unseen := slices.Clone(s.logits.Values)
	l.gather(in, s, weights.Claim)
	l.logits(s)
	s.steps = s.steps[:0]
	for k := range l.labels {
		if gap := unseen[k] - s.logits.Values[k]; portable.Abs(gap) > leastGap {
			s.steps = append(s.steps, weights.Step{Label: uint32(k), Size: bounded(gap * unlearnReach)})
		}
	}
	l.moveRarest(s)
}
