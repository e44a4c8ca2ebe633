package ridge

import (
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// Stress says how freely a feature's weights move: the more of the examples have it, the less.
// That fall is steeper for long texts, whose many common words would together drown the rare ones.
type Stress struct {
	examples float32
	// long goes from 0 for short texts to 1, and rarest is the rarity of a feature of one example.
	long, rarest float32
}

// NewStress returns that of so many examples, which have so many hashed features in all.
func NewStress(examples, features float32) Stress {
	s := Stress{examples: examples, long: portable.Clamp((features/examples-tuning.ShortText)/(tuning.LongText-tuning.ShortText), 0, 1)}
	s.rarest = s.rarity(1)
	return s
}

// Of returns the stress on a feature that so many of the examples have.
func (s Stress) Of(documents float32) float32 {
	rarity := s.rarity(documents)
	relative := rarity / s.rarest
	return float32(rarity * (1 - s.long + float32(s.long*relative*relative)))
}

func (s Stress) rarity(documents float32) float32 {
	return 1 - portable.Sqrt(portable.Sqrt(min(documents/(s.examples+1), 1)))
}
