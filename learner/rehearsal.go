package learner

import (
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/kept"
	"github.com/sluice/sluice/learner/internal/regime"
	"github.com/sluice/sluice/learner/internal/tuning"
	"github.com/sluice/sluice/learner/internal/weights"
)

// rehearse follows an example with the kept ones that it calls for, so that what
// the stream leaves out is not forgotten.
func (l *Learner) rehearse(target *Target, r *regime.Regime) {
	count, except := l.rehearsalsFor(target, r)
	if l.owed += count; l.owed < 1 {
		return
	}
	// All are picked first, so that the waits for their memory overlap.
	type pick struct {
		group int
		kept.Pick
	}
	picks := make([]pick, 0, tuning.MaxRehearsals+1)
	for ; l.owed >= 1; l.owed-- {
		if group := l.stream.Draw(except, &l.random); group != regime.NoGroup {
			if p, ok := l.kept.Pick(group, &l.random); ok {
				picks = append(picks, pick{group, p})
			}
		}
	}
	for _, p := range picks {
		l.relearn(p.group, p.Pick, r)
	}
	// Rehearsal may have worn a correction down.
	if l.kept.Pins() > 0 {
		in, pinned := l.kept.NextPin()
		l.correct(in, pinned.Labels, tuning.PinnedOdds)
	}
}

// rehearsalsFor returns how many rehearsals an example calls for, and which
// group they must not come from.
func (l *Learner) rehearsalsFor(target *Target, r *regime.Regime) (count float64, except int) {
	switch {
	case r.Doubt:
	case r.Burst && !target.Correction:
		missing := l.stream.Missing()
		return portable.Clamp(missing/max(1-missing, 1e-9), 1, tuning.MaxRehearsals), target.Group()
	case r.Mistakes || r.Suspect || target.Correction:
		count = tuning.MaxRehearsals
	case l.examples >= tuning.YouthExamples || l.examples >= tuning.CoastFrom && l.weights.Paired():
	case l.weights.Occurrences < tuning.Infancy:
		count = tuning.InfantRehearsals
	case l.weights.Occurrences < tuning.Youth && l.encoder.Dimensions() > 0:
		// A vector's weights are shared by all examples, and take longer to settle.
		count = tuning.InfantRehearsals
	case l.weights.Occurrences < tuning.Youth:
		count = tuning.YouthRehearsals
	}
	return count, regime.NoGroup
}

// replay learns a group's next example again, if it has any.
func (l *Learner) replay(group int, r *regime.Regime) {
	if p, ok := l.kept.Pick(group, &l.random); ok {
		l.relearn(group, p, r)
	}
}

func (l *Learner) relearn(group int, p kept.Pick, r *regime.Regime) {
	in, target := l.kept.Open(p)
	l.stream.Trained(group)
	s := &l.spare
	l.gather(in, s, weights.Claim)
	if r.Burst || r.Mistakes || len(in.Dense) > 0 {
		// Its rare features know it by heart, which would leave it nothing to teach
		// the common ones, that a burst is pulling away, or the vector's. Without
		// its own share of each bucket, it acts as a new example.
		l.weights.LeaveOut(&s.sample.Sample)
	}
	l.logits(s)
	l.train(s, target.Labels, target.Weight, &regime.Regime{Burst: r.Burst})
}
