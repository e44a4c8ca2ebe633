package learner

import (
	"math"

	"github.com/sluice/sluice/document"
)

// An Input is a document as the learner sees it.
type Input struct {
	// Features are hashed counts, before weighting.
	Features []document.Feature
	// User is a hash of the document's user, or 0 for none.
	User uint64
	// Numbers are magnitudes on any scale.
	Numbers []Number
	// Dense is empty, or as long as the first one learned.
	Dense []float32
}

// An entry is a weighted feature and the place of its slot.
type entry struct {
	at    uint32
	value float32
}

// Scratch is the working memory of one call. Its zero value is ready, and each
// goroutine needs its own.
type Scratch struct {
	// sample holds the features, the numbers' features, the user's copy of both,
	// the dense dimensions and last the bias.
	sample []entry
	// shared and hashed are the lengths of its first two and three parts.
	shared, hashed int
	// seen counts the features met before, and familiarity sums their documents.
	seen        int
	familiarity uint64

	// lead is how far the best logit is ahead of the next, and sharpness what the
	// logits were multiplied by.
	lead, sharpness float64

	numberBuckets []uint32
	rows          []scaledRow
	logits        []float32
	probabilities []float64
	steps         []step
}

// gather weighs an input and finds its slots. For learning it claims them too.
func (l *Learner) gather(in *Input, s *Scratch, claim bool) {
	if claim {
		room := len(in.Features) + numberFeatures*len(in.Numbers)
		if in.User != 0 {
			room = 2*room + 1
		}
		l.reserve(room)
	}
	s.sample = resized(s.sample, len(in.Features))
	var sum, squares float32
	var unseen int
	var familiarity uint64
	sample, direct := s.sample[:len(in.Features)], l.direct()
	for i, f := range in.Features {
		at := f.Bucket
		if !direct {
			at = l.find(at)
		}
		slot := &l.slots[at]
		if claim {
			l.used += int(^slot.key >> 31)
			slot.key |= inUse | f.Bucket
		}
		value := float32(f.Value * l.factors.of(slot.df))
		sample[i] = entry{at, value}
		sum += abs(value)
		squares += float32(value * value)
		unseen += int(uint64(int64(slot.df)-1) >> 63)
		familiarity += uint64(slot.df)
	}
	s.seen, s.familiarity = len(sample)-unseen, familiarity
	scale := l.config.Weighting.scale(sum, squares)
	for i := range sample {
		sample[i].value *= scale
	}

	if len(in.Numbers) > 0 {
		l.gatherNumbers(in, s, claim)
	}
	s.shared = len(s.sample)
	if in.User != 0 && l.users.has(in.User) {
		l.gatherUser(in, s, claim)
	}
	s.hashed = len(s.sample)
	if len(in.Dense) > 0 {
		l.gatherDense(in, s)
	}
	s.sample = append(s.sample, entry{l.bias(), l.recipe.biasValue})
}

func (l *Learner) place(bucket uint32, claim bool) uint32 {
	if claim {
		return l.claim(bucket)
	}
	return l.find(bucket)
}

// count adds a gathered document to the document counts.
func (l *Learner) count(in *Input, s *Scratch) {
	for _, e := range s.sample[:len(in.Features)] {
		l.slots[e.at].df++
	}
	l.filled += uint64(len(in.Features) - s.seen)
	l.occurrences += uint64(len(in.Features))
	if l.documents++; l.documents == maxDocuments {
		l.halveCounts()
	}
	if countEntry(l.documents) != l.factors.documents {
		l.factors.build(l.config.Weighting, l.documents)
	}
}

// maxDocuments is where all counts are halved, which keeps their ratios, so
// that they never overflow.
const maxDocuments = 1 << 30

func (l *Learner) halveCounts() {
	for i := range l.slots {
		l.slots[i].df = (l.slots[i].df + 1) / 2
	}
	l.documents /= 2
	l.occurrences /= 2
}

// evidence estimates the share of a gathered input that the learner has seen.
func (l *Learner) evidence(in *Input, s *Scratch) float64 {
	var known float64
	features := float64(len(in.Features))
	// Unseen words land on used buckets by chance, but those are mostly rare ones.
	// A document no more familiar than random buckets gives no evidence.
	if float64(s.familiarity)*float64(l.buckets) > 2*features*float64(l.occurrences) {
		fill := float64(l.filled) / float64(l.buckets+1)
		known = max(1, (float64(s.seen)-float64(features*fill))/(1-fill))
	}
	for _, n := range in.Numbers {
		if n.Field < len(l.numbers) {
			known++
		}
	}
	all := features + float64(len(in.Numbers))
	if len(in.Dense) > 0 {
		all++
		if len(l.dense.means) > 0 {
			known++
		}
	}
	return min(1, known/max(all, 1))
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
