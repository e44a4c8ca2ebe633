package learner

import (
	"math/bits"

	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/internal/base/scratch"
	"github.com/sluice/sluice/learner/internal/regime"
	"github.com/sluice/sluice/learner/internal/ridge"
	"github.com/sluice/sluice/learner/internal/tuning"
	"github.com/sluice/sluice/learner/internal/weights"
)

// Steps serve a small learner badly. They move the words that all documents share towards
// whichever label came last, by more than all that it knows, and its past answers say little
// about its next. But it has all of its examples, so it fits them anew as it grows, and
// calibrates by leaving each one out. Steps later go on from the last fit.

// small reports whether the example just counted finds the learner small. Once one has not, none will.
// Numbers are left to the steps, since their scaling is still unsettled. A vector that is more than
// a sum of words is left to the centroids, which do better.
func (l *Learner) small(r *regime.Regime) bool {
	return l.examples <= tuning.SmallExamples && l.fitWork() <= tuning.SmallFeatures && l.config.Algorithm == Logistic &&
		!l.config.MultiLabel && l.encoder.Numbers() == 0 && (l.encoder.Dimensions() == 0 || l.constants.VectorsHalved > 0) &&
		!r.Suspect && !r.Personal && l.unkept() == 1
}

// fitWork counts the features that a fit reads. A vector's dimensions take much less time.
func (l *Learner) fitWork() uint64 {
	return l.weights.Occurrences + l.examples*uint64(l.encoder.Dimensions())/4
}

// unkept counts the labels' examples that never came to the reservoir.
func (l *Learner) unkept() (n uint64) {
	for k := range l.labels {
		n += l.labels[k].examples
	}
	return n - l.kept.Offered()
}

// learnSmall keeps an example, and fits as often as a fixed effort for each example allows.
func (l *Learner) learnSmall(in *Input, target *Target) {
	if target.Correction {
		l.kept.Pin(in, target)
	}
	l.kept.Keep(in, target, &l.random)
	spacing := uint64(1) << bits.Len64(min((l.fitWork()+l.examples*l.examples)/tuning.FitEffort, l.examples/4))
	switch {
	case len(l.labels) < 2:
	case l.examples%spacing == 0 && l.unkept() == 0:
		l.refit()
	case !target.Correction:
		l.join(target)
	}
}

// fitSize turns a fit's scores into logits about as large as steps would have made them.
func (l *Learner) fitSize() float32 {
	return float32(float32(tuning.FitSize*l.recipe.Rate) * portable.Sqrt(1+float32(l.weights.Occurrences)/float32(l.examples)))
}

func (l *Learner) keptProblem() ridge.Problem {
	s, places := &l.spare, l.weights.Places()
	p := ridge.NewProblem(places, int(l.weights.Occurrences))
	for in, target := range l.kept.All() {
		if l.gather(in, s, weights.Claim); l.weights.Places() != places {
			return l.keptProblem()
		}
		p.Add(&s.sample.Sample, target.Labels[0], target.Weight)
	}
	return p
}

// refit replaces the weights and the calibration.
func (l *Learner) refit() {
	p, size := l.keptProblem(), l.fitSize()
	if p.Len() < 2 {
		return
	}
	fit := p.Solve(len(l.labels), size)
	shifts := l.calibration.Refit(fit.Trials, len(l.labels), tuning.FitScale/float64(size))

	steps := make([]weights.Step, len(l.labels))
	l.weights.Clear()
	for f := range p.Features(&fit) {
		l.weights.Set(f.At, f.Weights, f.Squares, steps)
	}
	dense.AddScaled(shifts, fit.Intercepts, 1)
	dense.Scale(shifts, 1/l.bias)
	l.weights.Set(l.weights.BiasPlace(), shifts, float32(l.bias*l.bias)*float32(p.Len()), steps)
	for range l.kept.Pins() {
		in, pinned := l.kept.NextPin()
		l.correct(in, pinned.Labels, tuning.PinnedOdds)
	}
}

// join adds the scratch's sample to the last fit, about as the next will. What that
// adds to every answer alike comes off the bias.
func (l *Learner) join(target *Target) {
	s, examples := &l.scratch, float32(l.examples)
	entries := s.sample.Entries[:len(s.sample.Entries)-1]
	s.gradient = scratch.Resize(s.gradient, len(entries))
	var squares, shared float32
	stresses := ridge.NewStress(examples, float32(l.weights.Occurrences))
	for i, e := range entries {
		stress, others := float32(tuning.VectorStress), float32(0)
		if i < s.sample.Hashed {
			documents := max(1, float32(l.weights.DocumentsAt(e.At)))
			stress, others = stresses.Of(documents), (documents-1)/examples
		}
		s.gradient[i] = float32(float32(stress*(1-others)) * e.Value)
		product := float32(s.gradient[i] * e.Value)
		squares, shared = squares+product, shared+float32(product*others)
	}
	if squares < 1e-20 {
		return
	}

	size, mean := l.fitSize(), float32(0)
	for _, logit := range s.logits.Values {
		mean += logit
	}
	mean = (mean - size) / float32(len(l.labels))
	s.steps = s.steps[:0]
	for k, logit := range s.logits.Values {
		s.steps = append(s.steps, weights.Step{Label: uint32(k), Size: mean - logit})
	}
	s.steps[target.Labels[0]].Size += size
	rate := tuning.JoinRate / (1 + tuning.FitPenalty/target.Weight) / float32(squares*float32(l.weights.Scale))
	for i, e := range entries {
		l.weights.Add(e.At, s.steps, bounded(rate*s.gradient[i]))
	}
	l.weights.Add(l.weights.BiasPlace(), s.steps, -float32(rate*shared)/l.bias)
}
