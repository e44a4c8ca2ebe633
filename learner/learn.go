package learner

import (
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/regime"
	"github.com/sluice/sluice/learner/internal/tuning"
	"github.com/sluice/sluice/learner/internal/weights"
)

// Learn changes the learner, and returns what it made of the input beforehand.
func (l *Learner) Learn(in *Input, target *Target) *Verdict {
	l.settle()
	s := &l.scratch
	l.gather(in, s, weights.Count)
	l.logits(s)
	l.blend(in, s)
	v := l.judge(in, s)
	ruling := l.adjust(in, s)

	l.count(s, target)
	r := &l.regime
	*r = regime.Regime{}
	// Only another correction replaces one.
	overruled := ruling != nil && !target.Correction && !ruling.Has(target.Labels)
	if overruled {
		r.Picked = true
	} else if l.config.Algorithm == Logistic {
		l.watch(in, target, v, r)
	}
	l.assess(in, s, target, r)
	if len(in.Dense) > 0 && !l.config.MultiLabel {
		l.centroids.Try(target.Labels[0], s.sample.Vector)
	}
	if l.encoder.Observe(&s.sample, in, &l.weights, &l.constants) || s.blended || s.voted || r.Overturned || v.Labels() != len(l.labels) {
		l.encoder.Append(&s.sample, in, &l.weights, &l.constants, l.bias, weights.Claim)
		l.logits(s)
	}

	small := l.small(r)
	if len(in.Dense) > 0 {
		l.followVector(in, target, !overruled && !r.Personal && !r.Suspect, small)
	}

	switch {
	case overruled:
		l.kept.Pass(target)
	case small:
		l.learnSmall(in, target)
	case l.config.Algorithm == Logistic:
		l.learnLogistic(in, target, r)
	case l.config.Algorithm == NaiveBayes:
		l.bayesLearn(s, target.Labels[0], target.Weight)
	default:
		l.train(s, target.Labels, target.Weight, r)
	}
	// This comes last, so that nothing can have undone it.
	if target.Correction {
		l.correct(in, target.Labels, correctedOdds(target))
		l.rulings.Add(in, target.Labels, 1/(1+portable.Exp(-correctedOdds(target))))
	}
	if l.examples%tuning.Stretch == 0 {
		l.endStretch()
	}
	return v
}

// endStretch does what is due only now and then.
func (l *Learner) endStretch() {
	if l.examples%tuning.RenewEvery == 0 && (l.config.Algorithm == Logistic || l.config.Algorithm == SVM) {
		// Else steps would shrink for ever, even for a new word, whose bucket others have used.
		// Longer steps leave more noise in the weights, which must not pile up.
		l.weights.Renew(tuning.RenewHistory)
		l.weights.Shrink(tuning.RenewWeights)
	}
	l.coasting.on = l.mayCoast()
}

// Wavering reports whether the last example has put a label in such doubt that a few
// more may have the learner forget what it meant.
func (l *Learner) Wavering() bool { return l.regime.Wavering }

// count adds an example to the totals, and takes on its new labels.
func (l *Learner) count(s *Scratch, target *Target) {
	l.weights.CountDocument(&s.sample.Sample)
	l.examples++
	for _, k := range target.Labels {
		for len(l.labels) <= k {
			l.addLabel()
		}
		l.labels[k].examples++
		l.labels[k].mass += float64(target.Weight)
	}
}

// watch decides an example's regime, follows the base rates, and lets go of what the
// example shows to be outdated.
func (l *Learner) watch(in *Input, target *Target, v *Verdict, r *regime.Regime) {
	informed := l.informed(v) && len(l.labels) > 1
	choice := v
	// A multi-label learner's best label is only its choice if it is likely to apply.
	if !informed || l.config.MultiLabel && v.Probability(v.Best) < 0.5 {
		choice = nil
	}
	if choice != nil && l.stream.Watches(in.User) {
		anybody := *in
		anybody.User = 0
		shared := l.Score(&anybody, &l.spare)
		l.stream.WeighDissent(shared, target.Answer(shared.Best))
	}
	l.stream.Observe(r, in.User, target, choice, &l.random)
	l.stream.Read(in.Numbers)
	if lasting, echo := l.stream.Moved(), l.stream.Echo(in); informed && !r.Personal && (lasting || echo > 0 || l.offsets.Factors() != nil) {
		l.offsets.Follow(v, target, r.Weight, lasting && !r.OneSided, echo)
	}
	if r.Alarmed {
		l.monitor.FlagDrift(l.examples)
	}
	if r.Overturned && l.config.MultiLabel {
		// Its labels are not rivals, so no other has taken this one's place.
		l.forget(v.Best)
	} else if r.Overturned {
		l.unlearn(v.Best, target.Labels[0])
	}
}

// forget drops all that would bring back what a label used to mean.
func (l *Learner) forget(k int) {
	l.kept.ForgetLabel(k)
	l.rulings.ForgetLabel(k)
	l.offsets.ForgetLabel(k)
	l.centroids.ForgetLabel(k)
	l.prototypes.ForgetLabel(k)
}

// unlearn forgets most of what tells two labels apart, but not what tells them
// from the others, and lets the buckets concerned take longer steps again.
func (l *Learner) unlearn(a, b int) {
	l.forget(a)
	l.forget(b)
	l.refreshCentroids()
	l.weights.Blend(a, b, tuning.UnlearnShare, tuning.UnlearnHistory)
}

// learnLogistic is the default rule: a step, fading, rehearsal, and keeping the example.
func (l *Learner) learnLogistic(in *Input, target *Target, r *regime.Regime) {
	if target.Correction {
		l.correct(in, target.Labels, correctedOdds(target))
		l.kept.Pin(in, target)
	} else {
		l.train(&l.scratch, target.Labels, target.Weight, r)
	}
	if r.Skipped {
		return
	}
	l.fade()
	if expected := l.scratch.verdict.Best; r.Suspect && expected >= 0 && expected != target.Answer(expected) {
		// The label that it contradicts has the most to lose.
		l.replay(expected+1, r)
	}
	l.rehearse(target, r)
	if !r.Suspect && (!target.Correction || r.Young) {
		l.kept.Offer(in, &Target{Labels: target.Labels, Weight: r.Weight}, &l.random)
	}
}

// fade makes up for the first examples, which met an ignorant model and so got larger
// steps than the finished model would have given them.
func (l *Learner) fade() {
	if l.examples < tuning.FadeUntil {
		l.weights.Shrink(1 - tuning.FadePower/float64(l.examples+tuning.FadeDelay))
	}
}
