package evidence

import (
	"math"

	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/features"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// Typicality returns 1 for a sample whose vector is no further from the mean than those
// learned, or that has none, and less for one that is.
func Typicality(s *features.Sample, k *tuning.Scoring) float64 {
	dimensions := s.Vector[:len(s.Entries)-1-s.Hashed]
	if len(dimensions) == 0 {
		return 1
	}
	squares := dense.Dot(dimensions, dimensions)
	// Among few dimensions, the distance varies much by chance.
	deviations := float64(max(squares-1, 0) * portable.Sqrt(float32(len(dimensions))))
	return 1 / (1 + float64(k.VectorStrictness*float64(deviations*deviations)))
}

// A Scope learns how low the relevance of a model's own documents gets. What falls
// below that is off its topic.
type Scope struct {
	// Least is the relevance below which an answer is unsure.
	Least float64
	// bins weigh recent examples by their relevance, with eight for each halving.
	bins     [80]float32
	examples uint64
}

const (
	binShift = 20
	topBin   = 0x3f800000>>binShift - 1 // holds what is just below 1
)

// NewScope returns the scope of a learner that has seen nothing.
func NewScope() Scope { return Scope{Least: tuning.LeastRelevance} }

// Observe takes the relevance that an example had before it was learned.
func (s *Scope) Observe(relevance, weight float64) {
	bin := topBin - int(math.Float32bits(float32(relevance))>>binShift)
	s.bins[min(max(bin, 0), len(s.bins)-1)] += float32(weight)
	if s.examples++; s.examples%tuning.ScopeInterval == 0 {
		s.settle()
	}
}

// settle finds the relevance that few examples fall below. The median bounds it: where all
// are high it would catch ordinary documents, and where some are blank, nothing.
func (s *Scope) settle() {
	// A young model improves quickly, so its early examples must fade as quickly.
	horizon := portable.Clamp(float64(s.examples)*tuning.ScopeMemory, 8*tuning.ScopeInterval, tuning.ScopeHorizon)
	fade := float32(1 - tuning.ScopeInterval/horizon)
	var total float32
	for i, weight := range s.bins {
		if weight < 1e-20 {
			weight = 0 // subnormal numbers are slow
		}
		s.bins[i] = float32(weight * fade)
		total += s.bins[i]
	}
	median := s.quantile(total / 2)
	s.Least = max(tuning.LeastRelevance, portable.Clamp(s.quantile(total*tuning.OffTopicShare), tuning.LeastOfMedian*median, tuning.MostOfMedian*median))
}

// quantile returns the highest edge of a bin that has at most this weight below it.
func (s *Scope) quantile(weight float32) float64 {
	bin := len(s.bins) - 1
	for ; bin > 0 && s.bins[bin] <= weight; bin-- {
		weight -= s.bins[bin]
	}
	return float64(math.Float32frombits(uint32(topBin-bin) << binShift))
}

// Transfer saves or loads the scope.
func (s *Scope) Transfer(c *codec.Codec) {
	c.Float64(&s.Least)
	c.Uint64(&s.examples)
	c.Floats(s.bins[:])
	c.Check(s.Least >= 0 && s.Least <= 1, "the least relevance is out of range")
}
