package learner

import (
	"math/bits"
	"slices"

	"github.com/sluice/sluice/internal/portable"
)

var (
	// A correction leaves its label with at least this lead in calibrated log-odds.
	correctedLead = 3.0
	rarity        = 1.0
)

const maxCorrectionRounds = 64

// correct moves the weights just far enough for the labels to hold. The move
// falls on the input's rarest features, which its near-duplicates share and
// little else does.
func (l *Learner) correct(in *Input, labels []int) {
	l.forgetContradictions(in, labels)
	s := &l.spare
	for range maxCorrectionRounds {
		l.gather(in, s, true)
		l.logits(in, s)
		if !l.shortfalls(s, labels) {
			return
		}
		sample := s.sample[:len(s.sample)-1]
		if s.hashed > s.shared {
			// One user's correction is that user's alone.
			sample = s.sample[s.shared:s.hashed]
		}
		var reach float32
		for _, e := range sample {
			reach += float32(e.value * l.freedom(e))
		}
		if reach < 1e-12 {
			return
		}
		for _, e := range sample {
			l.add(&l.slots[e.at], s.steps, bounded(l.freedom(e)/float32(reach*float32(l.shrink))))
		}
	}
}

// freedom is how far a correction moves an entry's weights, relative to others.
func (l *Learner) freedom(e entry) float32 {
	documents := l.slots[e.at].df
	if e.at >= l.bias() {
		documents = l.documents
	}
	return e.value / float32(portable.Exp(rarity*portable.Log(float64(documents)+4)))
}

// shortfalls lists in s.steps how far each logit must move, and reports whether
// any must.
func (l *Learner) shortfalls(s *Scratch, labels []int) bool {
	s.steps = s.steps[:0]
	c := l.calibration
	const slack = 0.01
	if l.config.MultiLabel {
		for k, logit := range s.logits {
			side := -1.0
			if slices.Contains(labels, k) {
				side = 1
			}
			if short := correctedLead - float64(side*c.apply(logit)); short > slack {
				s.steps = append(s.steps, step{uint32(k), bounded(float32(side * short / c.scale))})
			}
		}
		return len(s.steps) > 0
	}
	if len(l.labels) < 2 {
		return false
	}
	right := labels[0]
	own := s.logits[right]
	s.logits[right] = -1e30
	s.probabilities = resized(s.probabilities, len(s.logits))
	rival := softmax(s.probabilities, s.logits, c.scale)
	lead := float64(float64(own-s.logits[rival])*c.scale) + portable.Log(s.probabilities[rival])
	if short := correctedLead - lead; short > slack {
		half := bounded(float32(short / c.scale / 2))
		s.steps = append(s.steps, step{uint32(right), half}, step{uint32(rival), -half})
	}
	return len(s.steps) > 0
}

// forgetContradictions drops the kept near-duplicates of an input that have
// other labels, so that rehearsal cannot bring those back.
func (l *Learner) forgetContradictions(in *Input, labels []int) {
	r, own := &l.rehearsal, sketch(in.Features)
	for i := range r.shelves {
		s := &r.shelves[i]
		if i == shelfFor(labels) && !l.config.MultiLabel {
			continue
		}
		for j := len(s.memories) - 1; j >= 0; j-- {
			if m := s.memories[j]; equalBytes(m.sketch, own) >= 4 && (in.User == 0 || m.user() == in.User) {
				r.drop(s, j)
			}
		}
	}
}

func equalBytes(a, b uint64) int {
	const low = 0x7F7F7F7F7F7F7F7F
	difference := a ^ b
	return bits.OnesCount64(^((difference&low + low) | difference | low))
}
