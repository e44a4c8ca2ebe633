package learner

import (
	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// Here the learner meets the centroids, from which its answers start, and the prototypes, which settle narrow calls.

// VectorsSumWords tells an empty learner that each vector is a sum over the input's own
// words. Such vectors give way as the words themselves are learned.
func (l *Learner) VectorsSumWords() { l.constants.FadeVectors() }

// blend gives both their share in the logits, for an answer. Steps are taken
// without it, so that the weights learn all that they would by themselves.
func (l *Learner) blend(in *Input, s *Scratch) {
	if s.blended = l.centroids.Share > 0 && len(in.Dense) > 0; s.blended {
		l.centroids.Blend(s.logits.Values, s.sample.Vector)
		s.logits.Rerank()
	}
	l.castVote(in, s)
}

// castVote lets the prototypes move the best labels' logits.
func (l *Learner) castVote(in *Input, s *Scratch) {
	s.voted = len(in.Dense) > 0 && l.prototypes.Cast(&s.vote, &s.logits, s.sample.Vector)
}

// blendRow does to the parts that one entry has in the logits what blend did to those.
// For an entry of the vector, it is given the dimension. Others have a negative one.
func (l *Learner) blendRow(parts []float32, s *Scratch, dimension int) {
	if s.blended {
		l.centroids.BlendRow(parts, s.sample.Vector, dimension)
	}
	if s.voted && dimension >= 0 {
		l.prototypes.AddPart(parts, &s.vote, s.sample.Vector, dimension)
	}
}

// followVector adds an example whose vector the encoder has observed.
func (l *Learner) followVector(in *Input, target *Target, believed, small bool) {
	if l.constants.CentroidsUntil == 0 || l.config.Algorithm != Logistic || l.config.MultiLabel {
		return
	}
	if believed {
		l.centroids.Add(target.Labels[0], in.Dense, target.Weight)
		if l.examples >= tuning.PrototypesFrom && l.sampled() && !target.Repeat && target.Weight >= tuning.LeastPrototypeWeight {
			l.prototypes.Add(target.Labels[0], l.scratch.sample.Vector)
		}
	}
	l.centroids.Waiting = small
	l.refreshCentroids()
}

func (l *Learner) refreshCentroids() { l.centroids.Refresh(&l.encoder, &l.constants) }

func (l *Learner) transferCentroids(c *codec.Codec) {
	if l.centroids.Transfer(c, len(l.labels), l.encoder.Dimensions()); c.Reading() && c.OK() {
		l.refreshCentroids()
	}
}
