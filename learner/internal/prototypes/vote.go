package prototypes

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/learner/internal/tuning"
	"github.com/sluice/sluice/learner/internal/weights"
)

// Only so many of the best labels are compared, and only those within a narrow distance of the very best. The
// cost then does not grow with the labels, and a clear call has none. Stored models depend on both numbers.
const (
	finalists = 3
	narrow    = 2
)

// A Vote is what the prototypes made of one vector.
type Vote struct {
	finalists [finalists]finalist
	n         int
	// unit scales the vector to length 1.
	unit float32
}

type finalist struct {
	label int
	logit float32 // before the vote
	// direction is that of its nearest prototype, and lead how far that one's cosine is above the finalists' mean.
	direction []float32
	lead      float32
}

// HaveSay reports whether they can move any answer.
func (p *Prototypes) HaveSay() bool { return p.weight > 0 }

// Cast holds a vote among the best labels and moves their logits, if the prototypes have a say. It reports whether they had.
func (p *Prototypes) Cast(v *Vote, logits *weights.Logits, vector []float32) (moved bool) {
	if !p.HaveSay() {
		return false
	}
	if p.hold(v, logits, vector); v.n < 2 {
		return false
	}
	for _, f := range v.finalists[:v.n] {
		logits.Values[f.label] += float32(float32(p.weight) * f.lead)
	}
	logits.Rerank()
	return true
}

func (p *Prototypes) hold(v *Vote, logits *weights.Logits, vector []float32) {
	if v.n = 0; logits.Lead >= narrow {
		return
	}
	v.unit = unit(vector)
	var room [finalists + 1]int
	var mean float32
	for _, k := range best(room[:0], logits.Values, logits.Top-narrow) {
		if at, product := p.voting.nearest(k, vector); at >= 0 {
			cosine := float32(product * v.unit)
			v.finalists[v.n], mean = finalist{k, logits.Values[k], p.voting.labels[k][at].direction, cosine}, mean+cosine
			v.n++
		}
	}
	for i := range v.n {
		v.finalists[i].lead -= mean / float32(v.n)
	}
}

// best lists the finalists, the earlier label first among equals.
func best(labels []int, logits []float32, floor float32) []int {
	for k, logit := range logits {
		if logit <= floor {
			continue
		}
		at := len(labels)
		for at > 0 && logit > logits[labels[at-1]] {
			at--
		}
		if at < finalists {
			labels = slices.Insert(labels, at, k)[:min(len(labels)+1, finalists)]
		}
	}
	return labels
}

// AddPart adds, to each label's part in a logit, what one dimension of the vector gave it in the vote.
func (p *Prototypes) AddPart(parts []float32, v *Vote, vector []float32, dimension int) {
	var mean float32
	for _, f := range v.finalists[:v.n] {
		mean += f.direction[dimension] / float32(v.n)
	}
	for _, f := range v.finalists[:v.n] {
		parts[f.label] += float32(float32(p.weight) * (f.direction[dimension] - mean) * vector[dimension] * v.unit)
	}
}

// choices are the weights that are tried.
var choices = [...]float32{3, 6, 12, 24}

// A record has how many recent answers a weight would have put right, and how many wrong.
type record struct{ mended, spoiled float64 }

// Try follows Cast, and notes what each weight would have made of the vote. It then takes the one that has
// surely mended the most answers, if any has. The log loss is no guide: it heeds the hopeless examples most.
func (p *Prototypes) Try(v *Vote, logits *weights.Logits, vector []float32, truth int, worth float64) {
	if !p.HaveSay() {
		p.hold(v, logits, vector)
	}
	if v.n < 2 {
		return
	}
	right := func(weight float32) float64 {
		winner := slices.MaxFunc(v.finalists[:v.n], func(a, b finalist) int {
			return cmp.Compare(a.logit+float32(weight*a.lead), b.logit+float32(weight*b.lead))
		})
		return float64(branchless.One(winner.label == truth))
	}
	keep, without, most := max(0, 1-worth/tuning.VoteHorizon), right(0), 0.0
	p.weight = 0
	for i, weight := range choices {
		r, change := &p.records[i], float64(worth*(right(weight)-without))
		r.mended, r.spoiled = float64(r.mended*keep)+max(change, 0), float64(r.spoiled*keep)+max(-change, 0)
		if sure := r.mended - r.spoiled - float64(tuning.VoteDeviations*math.Sqrt(r.mended+r.spoiled+1)); sure > most {
			p.weight, most = float64(weight), sure
		}
	}
}
