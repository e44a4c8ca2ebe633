package learner

import (
	"math/bits"

	"github.com/sluice/sluice/internal/portable"
)

// rehearsal notices when labels stop arriving in their usual shares, and then
// mixes in kept examples of those that are missing, so that they are not forgotten.
type rehearsal struct {
	reservoir
	// total sums the shelves' shares. unit is what one more example adds to each:
	// it grows with every example, which fades the past at no cost.
	total, unit share
	// evidence is a CUSUM of how much better the recent shares predict the labels
	// than the usual ones.
	evidence float64
	// owed carries fractions of a rehearsal over to the next example.
	owed float64

	input  Input
	lesson Lesson
}

// A share weighs a label's examples: in the long run, of late, and of late with
// rehearsals included.
type share struct{ usual, recent, trained float64 }

var (
	usualMemory   = 200000.0
	recentMemory  = 32.0
	trainedMemory = 200.0
	skewAlarm     = 10.0
	skewCeiling   = 20.0
)

func (r *rehearsal) skewed() bool { return r.evidence > skewAlarm }

func (r *rehearsal) observe(labels []int) {
	s := &r.shelves[shelfFor(labels)].share
	if r.total.usual == 0 {
		r.unit = share{1, 1, 1}
	} else {
		usual := (s.usual + r.unit.usual) / (r.total.usual + r.unit.usual)
		r.evidence += portable.Log(0.5 + 0.5*(s.recent/r.total.recent)/usual)
		r.evidence = max(0, min(r.evidence, skewCeiling))
	}
	r.unit.usual *= 1 + 1/usualMemory
	r.unit.recent *= 1 + 1/recentMemory
	s.usual += r.unit.usual
	s.recent += r.unit.recent
	r.total.usual += r.unit.usual
	r.total.recent += r.unit.recent
	r.train(s)
}

func (r *rehearsal) train(s *share) {
	r.unit.trained *= 1 + 1/trainedMemory
	s.trained += r.unit.trained
	r.total.trained += r.unit.trained
	if max(r.unit.recent, r.unit.trained) > 1e30 {
		for i := range r.shelves {
			r.shelves[i].share.divide(r.unit)
		}
		r.total.divide(r.unit)
		r.unit = share{1, 1, 1}
	}
}

func (s *share) divide(by share) {
	*s = share{s.usual / by.usual, s.recent / by.recent, s.trained / by.trained}
}

// addShares gives each label the head start that its excess in training has
// earned, so that the weights need not learn that excess.
func (r *rehearsal) addShares(logits []float32) {
	for k := range logits {
		s := r.shelves[k+1].share
		const smoothing = 1e-3
		logits[k] += float32(priorWeight * portable.Log((s.trained/r.total.trained+smoothing)/(s.usual/r.total.usual+smoothing)))
	}
}

// rehearse follows an example with the kept ones that it calls for, and offers
// it to the reservoir.
func (l *Learner) rehearse(in *Input, lesson Lesson) {
	r, bucketBits := &l.rehearsal, bits.TrailingZeros32(l.buckets)
	own := shelfFor(lesson.Labels)
	except := -1
	if r.skewed() {
		s := r.shelves[own].share
		excess := (s.recent / r.total.recent) / ((s.usual + r.unit.usual) / r.total.usual)
		if excess > 1 {
			r.owed += max(minRehearsals, min(excess-1, maxRehearsals))
			except = own
		}
	} else {
		r.owed += min(maxRehearsals, warmUp/float64(l.monitor.examples))
	}
	for ; r.owed >= 1; r.owed-- {
		s := r.pick(except, &l.random)
		if s == nil {
			continue
		}
		s.memories[l.random.Below(len(s.memories))].unpack(&r.input, &r.lesson, bucketBits)
		r.train(&s.share)
		l.gather(&r.input, &l.spare, true)
		l.logits(&r.input, &l.spare)
		l.update(&l.spare, r.lesson.Labels, min(r.lesson.Weight, 1))
	}
	r.offer(in, lesson, bucketBits, &l.random)
}

// pick draws a shelf by its usual share, or returns nil if it drew an empty one.
func (r *rehearsal) pick(except int, random *portable.Random) *shelf {
	total := r.total.usual
	if except >= 0 {
		total -= r.shelves[except].share.usual
	}
	left := float64(random.Float() * total)
	for i := range r.shelves {
		s := &r.shelves[i]
		if i == except {
			continue
		}
		if left -= s.share.usual; left < 0 {
			if len(s.memories) > 0 {
				return s
			}
			break
		}
	}
	return nil
}
