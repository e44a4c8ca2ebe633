package prototypes

import (
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/learner/internal/tuning"
)

// Exports hold the voting ones, and must give no example away.
func TestNoVotingPrototypeIsOneExample(t *testing.T) {
	var p Prototypes
	var vectors [][]float32
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 300 {
		vector := make([]float32, 32)
		for i := range vector {
			vector[i] = float32(random.NormFloat64())
		}
		vectors = append(vectors, vector)
		p.Add(0, vector)
		p.Add(1, vector)
		p.Add(1, vector)
		for _, list := range p.voting.labels {
			for _, own := range list {
				for _, vector := range vectors {
					if cosine := dense.Dot(own.direction, vector) * unit(vector); cosine > 0.95 {
						t.Fatalf("after %d examples, one has the cosine %v with a prototype", n, cosine)
					}
				}
			}
		}
	}
	if n := len(p.voting.of(0)); n < 10 || n > tuning.MaxPrototypes {
		t.Errorf("there are %d", n)
	}
}
