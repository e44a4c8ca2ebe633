package learner

import (
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/regime"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// MergeLabel hands all that is known of one label to another. The first must then be
// removed, and Settle called once that is done.
func (l *Learner) MergeLabel(from, into int) {
	a, b := &l.labels[from], &l.labels[into]
	b.examples, b.mass, b.terms = b.examples+a.examples, b.mass+a.mass, b.terms+a.terms
	l.weights.Combine(from, into, l.combine)
	l.monitor.MergeLabel(from, into)
	l.stream.MergeLabel(from, into)
	l.kept.MergeLabel(from, into)
	l.rulings.MergeLabel(from, into)
	l.centroids.Merge(from, into)
	l.prototypes.Merge(from, into)
	l.offsets.ForgetLabel(into)
}

// combine returns the weight of two labels as one.
func (l *Learner) combine(a, b float32) float32 {
	switch {
	case l.config.Algorithm == NaiveBayes: // the counts add up
		return float32(portable.Log(max(1, portable.Exp(float64(a))+portable.Exp(float64(b))-1)))
	case l.config.MultiLabel: // either one is enough
		return max(a, b)
	case a > 0 && b > 0: // what both knew must not count twice
		return max(a, b)
	case a < 0 && b < 0:
		return min(a, b)
	}
	return a + b // what only told them apart cancels
}

// Settle rehearses kept examples after a merge, since no one row of weights is exactly the better of two.
func (l *Learner) Settle() {
	for range min(l.examples, tuning.MergeRehearsals) {
		if group := l.stream.Draw(regime.NoGroup, &l.random); group != regime.NoGroup {
			l.replay(group, &regime.Regime{Mistakes: true})
		}
	}
}
