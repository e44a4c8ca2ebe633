package ridge

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/learner/internal/weights"
)

const places, labels = 200, 3

// samples have common features and rare ones, some of them twice, and last a bias.
func samples(n int) (all []*weights.Sample) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		s := &weights.Sample{Entries: []weights.Entry{{At: uint32(10 + i%labels), Value: 0.3}}, Hashed: 13}
		for range 12 {
			s.Entries = append(s.Entries, weights.Entry{At: uint32(random.IntN(1 + random.IntN(1+random.IntN(places)))), Value: random.Float32()})
		}
		s.Entries = append(s.Entries, weights.Entry{})
		all = append(all, s)
	}
	return all
}

// logits fits the samples, of which one has a weight of its own, and scores that one.
func logits(all []*weights.Sample, one int, weight float32) (scored []float32, fit Fit) {
	p := NewProblem(places, 0)
	for i, s := range all {
		if i == one {
			p.Add(s, i%labels, weight)
		} else {
			p.Add(s, i%labels, 1)
		}
	}
	fit = p.Solve(labels, 1)
	scored = append(scored, fit.Intercepts...)
	for f := range p.Features(&fit) {
		for _, e := range all[one].Entries {
			for k, w := range f.Weights {
				if e.At == f.At {
					scored[k] += w * e.Value
				}
			}
		}
	}
	return scored, fit
}

func TestATrialIsWhatAFitWithoutItsExampleGives(t *testing.T) {
	all := samples(100)
	for one := 0; one < len(all); one += 11 {
		learned, fit := logits(all, one, 1)
		without, _ := logits(all, one, 1e-9)
		for k, want := range without {
			if got := fit.Trials[one].Logits[k]; math.Abs(float64(got-want)) > 0.01 {
				t.Errorf("example %d, label %d: its trial has %v, and a fit without it %v", one, k, got, want)
			}
		}
		if own := one % labels; learned[own] < without[own]+(0.6-without[own])/10 {
			t.Errorf("example %d: learning it takes its label from %v to %v", one, without[own], learned[own])
		}
	}
}

func TestLongTextsHoldBackOnlyTheirCommonFeatures(t *testing.T) {
	short, long := NewStress(100, 100*50), NewStress(100, 100*1000)
	if short.Of(1) != long.Of(1) || long.Of(30) > short.Of(30)/2 || long.Of(100) < 0 {
		t.Errorf("a rare feature has %v and %v, and a common one %v and %v", short.Of(1), long.Of(1), short.Of(30), long.Of(30))
	}
}
