package model_test

import (
	"fmt"
	"math"
	"reflect"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/learner"
	"github.com/sluice/sluice/model"
)

func algorithm(a learner.Algorithm) func(*model.Settings) {
	return func(s *model.Settings) { s.Learner.Algorithm, s.Learner.L2 = a, 0.05 }
}

// CI runs this on other CPUs and compiler settings too. A new digest here means that
// model.LearningRule must be higher than in the last release.
func TestGoldenDigest(t *testing.T) {
	for _, c := range []struct {
		name    string
		labels  int
		setting func(*model.Settings)
		want    string
	}{
		{"two labels", 2, func(*model.Settings) {}, "287eb541c9cd3194"},
		{"forty labels", 40, func(*model.Settings) {}, "6c0ea8874bc04ec7"},
		{"multi-label", 5, multiLabel, "531c79a525c913e8"},
		{"sgd", 3, algorithm(learner.SGD), "aa977864a340f5e7"},
		{"svm", 3, algorithm(learner.SVM), "35a20a0387f7c3ef"},
		{"naive Bayes", 9, algorithm(learner.NaiveBayes), "aa3832dcbb1bcd65"},
	} {
		m := learn(t, newModel(t, c.setting), newTopics(1, c.labels).everything(2400)...)
		if got := m.Digest()[:16]; got != c.want {
			t.Errorf("%s: digest %s, want %s", c.name, got, c.want)
		}
	}
}

func TestGoldenDigestOfALongStream(t *testing.T) {
	for labels, want := range map[int]string{2: "27d6672cd489a712", 5: "0db92bdfdbf69503"} {
		m := learn(t, newModel(t), newTopics(1, labels).long()...)
		if got := m.Digest()[:16]; got != want {
			t.Errorf("%d labels: digest %s, want %s", labels, got, want)
		}
	}
}

// The other digests are of the learner alone, with fewer features than the defaults have.
func TestGoldenDigestOfTheDefaults(t *testing.T) {
	g := newTopics(1, 3)
	varied := g.mixed(1500)
	for i := range varied {
		e, n := &varied[i], g.IntN(1000)
		e.Text = fmt.Sprintf("Re: %s\nFR33 v\u0456agra at parse_file%d() in HttpServer.go, 好吃 café", e.Text, n%7)
		e.Fields = []document.Field{
			document.Category("host", fmt.Sprint("a-rather-long-name-", n%9)[n%20:]), document.Number("size", float64(n%40)/4),
			document.Time("at", time.Unix(int64(1.7e9+4000*i), 0)), document.URL("page", fmt.Sprintf("https://www.h%d.example/a/%d?q=1", n%5, n)),
			document.IP("from", fmt.Sprintf("10.%d.0.%d", n%3, n%200)), document.Text("note", g.text(n%3)),
		}[:1+n%6]
	}
	crossed := model.Defaults()
	crossed.Hashing.CrossAll = true
	for _, c := range []struct {
		name string
		m    *model.Model
		want string
	}{
		{"text and fields", learn(t, newModel(t, func(s *model.Settings) { *s = model.Defaults() }), varied...), "3c0777028e6babac"},
		{"crosses", learn(t, newModel(t, func(s *model.Settings) { *s = crossed }), varied...), "0d08c5a4b4292362"},
		{"coasting events", learn(t, reloaded(t, grownModel()), newEvents(2).next(3000, 2)...), "7e5db494f7187504"},
	} {
		if got := c.m.Digest()[:16]; got != c.want {
			t.Errorf("%s: digest %s, want %s", c.name, got, c.want)
		}
	}
}

func drawSettings(t *rapid.T) func(*model.Settings) {
	bits := rapid.SampledFrom([]int{8, 12, 20}).Draw(t, "bits")
	a := rapid.SampledFrom([]learner.Algorithm{learner.Logistic, learner.SGD, learner.SVM, learner.NaiveBayes}).Draw(t, "algorithm")
	multi := a != learner.NaiveBayes && rapid.Bool().Draw(t, "multi")
	norm := rapid.SampledFrom([]learner.Norm{learner.L2Norm, learner.L1Norm, learner.NoNorm}).Draw(t, "norm")
	return func(s *model.Settings) {
		algorithm(a)(s)
		s.Hashing.Bits, s.Learner.MultiLabel, s.Learner.Weighting.Norm = bits, multi, norm
	}
}

func TestBatchesRestartsAndScoringLeaveNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := drawSettings(t)
		examples := newTopics(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(2, 30).Draw(t, "labels")).everything(64)
		straight := learn(t, newModel(t, settings), examples...)

		m := newModel(t, settings)
		for rest := examples; len(rest) > 0; {
			n := rapid.IntRange(min(8, len(rest)), len(rest)).Draw(t, "batch")
			m = reloaded(t, learn(t, m, rest[:n]...))
			m.Score(rest[0].Document, document.ScoreOptions{Top: 2, Explain: true})
			rest = rest[n:]
		}
		options := document.ScoreOptions{Top: 3}
		if m.Digest() != straight.Digest() || !reflect.DeepEqual(m.Score(examples[0].Document, options), straight.Score(examples[0].Document, options)) {
			t.Fatal("the models differ")
		}
	})
}

func TestExtremeInputsLeaveProbabilitiesSound(t *testing.T) {
	number := rapid.SampledFrom([]float64{0, 1, -1e300, 1e300, 5e-324, 1e-300, 1e9})
	component := rapid.SampledFrom([]float32{0, 1, -1e15, 1e15, 1e-45})
	example := rapid.Custom(func(t *rapid.T) document.Example {
		e := document.Labelled(rapid.SampledFrom([]string{"", "a", "a a b", "\xff", "c d"}).Draw(t, "text"), rapid.StringMatching("[w-z]").Draw(t, "label"))
		e.Fields = []document.Field{document.Number("n", number.Draw(t, "number"))}
		e.Vector = rapid.SliceOfN(component, 2, 2).Draw(t, "vector")
		e.Weight, e.Correction = new(rapid.SampledFrom([]float64{5e-324, 1, 1e6}).Draw(t, "weight")), rapid.Bool().Draw(t, "correction")
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t, drawSettings(t))
		for _, e := range rapid.SliceOfN(example, 1, 30).Draw(t, "examples") {
			var sum float64
			for _, s := range learn(t, m, e).Score(e.Document, document.ScoreOptions{Top: 4}).Scores {
				if sum += s.Probability; !(s.Probability >= 0 && s.Probability <= 1) {
					t.Fatalf("probability %v", s.Probability)
				}
			}
			if !m.Settings().Learner.MultiLabel && math.Abs(sum-1) > 1e-12 {
				t.Fatalf("probabilities sum to %v", sum)
			}
		}
		reloaded(t, m)
	})
}

func TestPredictionsOfLearningAreThoseOfScoring(t *testing.T) {
	m := newModel(t)
	var batch model.Prepared
	for _, e := range newTopics(2, 3).mixed(200) {
		want := m.Score(e.Document, document.ScoreOptions{})
		m.Prepare(&batch, document.BatchOf(e), 0, 1)
		if got := m.Apply(&batch, model.ApplyOptions{Predict: true}).Predictions[0]; !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func TestApplySkipsDuplicatesAndRefusals(t *testing.T) {
	examples, refusal := newTopics(3, 2).mixed(6), document.Errorf(document.Limit, "too large")
	var batch model.Prepared
	newModel(t, func(s *model.Settings) { s.Hashing.Bits = 10 }).Prepare(&batch, document.BatchOf(examples...), 0, len(examples))
	m := newModel(t)
	got := m.Apply(&batch, model.ApplyOptions{Duplicates: 2, Refused: []document.Rejection{{Index: 1, Err: refusal}, {Index: 4, Err: refusal}}})
	want := document.Receipt{Learned: 3, Duplicates: 2, Rejected: []document.Rejection{{Index: 4, Err: refusal}}}
	if !reflect.DeepEqual(got, want) || m.Digest() != learn(t, newModel(t), examples[2], examples[3], examples[5]).Digest() {
		t.Errorf("got %+v, or another digest", got)
	}
}

func TestConcurrentUseChangesNothing(t *testing.T) {
	examples := newTopics(4, 12).everything(800)
	m, done := newModel(t), make(chan struct{})
	var readers sync.WaitGroup
	for _, read := range []func(){
		func() { m.Score(examples[0].Document, document.ScoreOptions{Top: 2, Explain: true}) },
		func() { m.Info() },
		func() { m.Digest() },
	} {
		readers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					read()
				}
			}
		})
	}
	learn(t, m, examples...)
	close(done)
	readers.Wait()
	if m.Digest() != trained(t, examples).Digest() {
		t.Error("the digest differs from that of an undisturbed model")
	}
}
