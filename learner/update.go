package learner

import (
	"math"
	"slices"
)

// maxRepeats bounds the work that one heavy example can cause.
const maxRepeats = 64

// train learns from a gathered and scored sample. A heavy example is learned as
// several light ones: one long step would overshoot, and then be damped anyway.
func (l *Learner) train(s *Scratch, labels []int, weight float32) {
	repeats := int(clamp(math.Ceil(float64(weight)), 1, maxRepeats))
	for i := range repeats {
		if i > 0 {
			l.logits(s)
		}
		if !l.update(s, labels, weight/float32(repeats)) {
			return
		}
	}
}

// update takes one step on a scored sample, and reports whether there was
// anything to learn. It overwrites s.logits.
func (l *Learner) update(s *Scratch, labels []int, weight float32) bool {
	s.steps = s.steps[:0]
	switch {
	case l.config.MultiLabel:
		l.eachLabelGradient(s, labels)
	case len(l.labels) < 2:
	case l.config.Algorithm == SVM:
		hingeGradient(s, labels[0])
	default:
		l.softmaxGradient(s, labels[0])
	}
	if l.config.Algorithm == SGD {
		l.plainStep(s, weight)
	} else if len(s.steps) > 0 {
		l.adaptiveStep(s, weight)
	}
	return len(s.steps) > 0
}

// softmaxGradient lists the labels whose gradient is worth a step. The default
// learner scores the right label down first, so that it must win by a margin.
func (l *Learner) softmaxGradient(s *Scratch, right int) {
	least := float32(1e-4)
	if l.config.Algorithm == Logistic {
		least = leastGradient
		s.logits[right] -= l.recipe.margin
		if l.rehearsal.skewed() {
			l.rehearsal.addShares(s.logits)
		}
	}
	var unit float64
	s.chances, unit = softmax(s.chances, s.logits, 1)
	missing := float32(1 - float64(float64(s.chances[right])*unit))
	if missing < least {
		return
	}
	s.chances[right] = 0
	// Which labels pass is hard to predict, so the list is made without a branch.
	steps, n, share := resized(s.steps, len(s.chances)+1), 1, float32(unit)
	steps[0] = step{uint32(right), missing}
	for k, chance := range s.chances {
		excess := float32(chance * share)
		steps[n] = step{uint32(k), -excess}
		n += int(math.Float32bits(least-excess) >> 31)
	}
	s.steps = steps[:n]
}

// hingeMargin is the lead at which a linear SVM is content. Adaptive steps set
// the scale of the weights, so it plays the part of the usual C.
const hingeMargin = 4

func hingeGradient(s *Scratch, right int) {
	lead := s.logits[right]
	s.logits[right] = -math.MaxFloat32
	if rival := argmax(s.logits); lead-s.logits[rival] < hingeMargin {
		s.steps = append(s.steps, step{uint32(right), 1}, step{uint32(rival), -1})
	}
}

func (l *Learner) eachLabelGradient(s *Scratch, labels []int) {
	for k, logit := range s.logits {
		side := float32(-1)
		if slices.Contains(labels, k) {
			side = 1
		}
		var size float32
		if l.config.Algorithm != SVM {
			size = sigmoid(l.recipe.margin - float32(side*logit))
		} else if 2*side*logit < hingeMargin {
			size = 1
		}
		if size >= leastGradient {
			s.steps = append(s.steps, step{uint32(k), side * size})
		}
	}
}

// adaptiveStep is AdaGrad with one accumulator for each bucket, which all its
// labels share: a rare word then takes large steps, but only a few.
func (l *Learner) adaptiveStep(s *Scratch, weight float32) {
	var squares float32
	for _, st := range s.steps {
		squares += float32(st.size * st.size)
	}
	squares = float32(squares * float32(weight*weight))
	rate := float32(l.recipe.rate/l.shrink) * weight
	a := adaptation{squares, l.recipe.firstSquares, rate}
	// Only the features are sure to have a slot each.
	whole := s.features &^ (lanes - 1)
	if l.stride == 0 {
		a.rate *= pairStep(s.steps)
		adapt(s.sample[:whole], l.slots, &a, nil)
		adaptGo(s.sample[whole:], l.slots, &a, nil)
		return
	}
	s.rates = resized(s.rates, len(s.sample))
	slots, steps, rates := l.slots, s.steps, s.rates
	adapt(s.sample[:whole], slots, &a, rates)
	adaptGo(s.sample[whole:], slots, &a, rates[whole:])
	for i, e := range s.sample {
		if slot := &slots[e.at]; slot.class() == denseClass {
			addDense(l.arena.at(slot.ref, l.stride), steps, rates[i])
		} else if e.value != 0 {
			l.add(slot, steps, rates[i])
		}
	}
}

func (l *Learner) plainStep(s *Scratch, weight float32) {
	l.shrink *= 1 - float64(l.config.Rate*l.config.L2)
	if l.shrink < 1e-6 {
		l.rewrite(l.stride, func(entries []step) []step {
			for i := range entries {
				entries[i].size *= float32(l.shrink)
			}
			return entries
		})
		l.shrink = 1
	}
	rate := float32(l.config.Rate/l.shrink) * weight
	if l.stride == 0 {
		// The one weight counts twice in the log-odds.
		rate /= 2
	}
	for _, e := range s.sample {
		l.add(&l.slots[e.at], s.steps, bounded(rate*e.value))
	}
}

// bounded limits a step so that no stream, however long, overflows a weight.
func bounded(size float32) float32 { return clamp(size, -1e6, 1e6) }
