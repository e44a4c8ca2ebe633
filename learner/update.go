package learner

import (
	"math"
	"slices"

	"github.com/sluice/sluice/internal/portable"
)

// maxRepeats bounds the work that one heavy example can cause.
const maxRepeats = 64

// train learns from a gathered and scored sample. A heavy example is learned as
// several light ones: one long step would overshoot, and then be damped anyway.
func (l *Learner) train(in *Input, s *Scratch, labels []int, weight float32) {
	repeats := int(max(1, min(math.Ceil(float64(weight)), maxRepeats)))
	for i := range repeats {
		if i > 0 {
			l.logits(in, s)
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
	least := 1e-4
	if l.config.Algorithm == Logistic {
		least = leastGradient
		s.logits[right] -= l.recipe.margin
		if l.rehearsal.skewed() {
			l.rehearsal.addShares(s.logits)
		}
	}
	p := &l.spare.probabilities
	*p = resized(*p, len(s.logits))
	softmax(*p, s.logits, s.logits[argmax(s.logits)], 1)
	(*p)[right]--
	for k, excess := range *p {
		if math.Abs(excess) >= least {
			s.steps = append(s.steps, step{uint32(k), float32(-excess)})
		}
	}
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
			size = float32(sigmoid(float64(l.recipe.margin - float32(side*logit))))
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
	for _, e := range s.sample {
		slot := &l.slots[e.at]
		slot.squares += float32(squares * float32(e.value*e.value))
		if e.value != 0 {
			l.add(slot, s.steps, float32(rate*e.value)/portable.Sqrt(slot.squares+l.recipe.firstSquares))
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
func bounded(size float32) float32 { return max(-1e6, min(size, 1e6)) }
