package learner

import (
	"math"
	"testing"

	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/codec"
)

// withNoise gives an input a vector that says nothing of its label.
func (s *stream) withNoise(in *Input, dimensions int) *Input {
	for range dimensions {
		in.Dense = append(in.Dense, float32(s.random.NormFloat64()))
	}
	return in
}

func TestCentroidsOfNoiseCostLittle(t *testing.T) {
	for _, dimensions := range []int{3, 200} {
		var accuracy [2]float64
		for i := range accuracy {
			s := newStream(t, 5)
			s.constants.CentroidsUntil *= float64(i)
			for n := range 100 {
				s.teach(s.withNoise(s.input(n%5), dimensions), n%5)
			}
			for n := range 2000 {
				if s.Score(s.withNoise(s.input(n%5), dimensions), new(Scratch)).Best == n%5 {
					accuracy[i] += 1. / 2000
				}
			}
		}
		if accuracy[1] < accuracy[0]-0.02 {
			t.Errorf("with %d dimensions, the centroids take the accuracy from %.3f to %.3f", dimensions, accuracy[0], accuracy[1])
		}
	}
}

func TestCentroidsFollowRemovedAndMergedLabels(t *testing.T) {
	s := newStream(t, 4)
	axis := func(k int) *Input {
		in := &Input{Dense: make([]float32, 4)}
		in.Dense[k] = 1
		return in
	}
	for k := range 4 {
		s.teach(axis(k), k)
	}
	s.MergeLabel(0, 2)
	s.RemoveLabel(0)
	for k, want := range []int{1, 0, 1, 2} {
		if got := s.Score(axis(k), new(Scratch)).Best; got != want {
			t.Errorf("axis %d gets label %d, want %d", k, got, want)
		}
	}
}

// clumped has a vector near one of twelve centres, which the labels take in turn around a circle. No flat border parts them.
func (s *stream) clumped(centre int) *Input {
	in := s.withNoise(new(Input), 2)
	sin, cos := math.Sincos(float64(centre) * math.Pi / 6)
	in.Dense[0], in.Dense[1] = in.Dense[0]/16+float32(sin), in.Dense[1]/16+float32(cos)
	return s.withNoise(in, 1)
}

func (s *stream) teachClumps() *stream {
	for range 3000 {
		centre := s.random.IntN(12)
		s.teach(s.clumped(centre), centre%3)
	}
	return s
}

func TestPrototypesFollowLabelsThatLieInClumps(t *testing.T) {
	s := newStream(t, 3)
	for k := range 3 {
		s.teach(s.clumped(k), k)
	}
	loaded, err := s.teachClumps().reload(func(section codec.Section) bool { return section.Name != "waiting prototypes" })
	if err != nil {
		t.Fatal(err)
	}
	right := 0
	for n := range 600 {
		in, scratch := s.clumped(n%12), new(Scratch)
		v := s.Score(in, scratch)
		right += branchless.One(v.Best == n%3)
		if other := loaded.Score(in, new(Scratch)); other.Probability(0) != v.Probability(0) {
			t.Fatalf("the loaded learner says %v, not %v", other.Probability(0), v.Probability(0))
		}
		// The vote belongs to the vector's part, and must leave the bias's alone.
		if r := s.Explain(in, scratch, v, (v.Best+1)%3); math.Abs(r.Bias) > 0.5*v.Sharpness() {
			t.Fatalf("the bias has %v of %v", r.Bias, r.Logit)
		}
	}
	if right < 360 {
		t.Errorf("%d of 600 are right", right)
	}

	s.MergeLabel(0, 2)
	s.RemoveLabel(0)
	right = 0
	for n := range 600 {
		right += branchless.One(s.Score(s.clumped(n%12), new(Scratch)).Best == []int{1, 0, 1}[n%3])
	}
	if right < 450 {
		t.Errorf("after a merge, %d of 600 are right", right)
	}
}

func TestPrototypesOfNoiseHaveNoSay(t *testing.T) {
	s := newStream(t, 5)
	for n := range 3000 {
		s.teach(s.withNoise(s.input(n%5), 8), n%5)
	}
	var scratch Scratch
	if s.Score(s.withNoise(s.input(0), 8), &scratch); scratch.voted {
		t.Error("they voted")
	}
}
