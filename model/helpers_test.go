package model_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

// topics makes synthetic text: each topic favours words of its own, among
// common ones, and all follow a long-tailed law.
type topics struct {
	*rand.Rand
	labels int
}

func newTopics(seed uint64, labels int) topics { return topics{rand.New(rand.NewPCG(seed, 0)), labels} }

func (g topics) text(topic int) string {
	words := make([]string, 17+g.IntN(8))
	for i := range words {
		rank, owner := g.IntN(1<<g.IntN(11)), g.labels
		switch draw := g.IntN(10); {
		case draw < 3:
			owner = topic
		case draw < 5:
			owner = g.IntN(g.labels)
		}
		words[i] = fmt.Sprintf("%xw%x", rank, owner)
	}
	return strings.Join(words, " ")
}

func (g topics) of(topic, n int) []document.Example {
	examples := make([]document.Example, n)
	for i := range examples {
		examples[i] = document.Labelled(g.text(topic), fmt.Sprint("t", topic))
	}
	return examples
}

func (g topics) mixed(n int) (examples []document.Example) {
	for range n {
		examples = append(examples, g.of(g.IntN(g.labels), 1)...)
	}
	return examples
}

// everything is a stream that uses every kind of state.
func (g topics) everything(n int) []document.Example {
	examples := slices.Concat(g.of(0, n/8), g.mixed(n/2), g.of(1, n/8), g.mixed(n/4))
	for i := range examples {
		e := &examples[i]
		if g.IntN(3) == 0 {
			e.Fields = []document.Field{document.Number("size", float64(g.IntN(1000))), document.Category("host", fmt.Sprint(g.IntN(5)))}
		}
		if g.IntN(3) == 0 {
			e.User = fmt.Sprint(g.IntN(4))
		}
		if g.IntN(3) == 0 {
			e.Vector = []float32{g.Float32(), g.Float32(), 7}
		}
		if g.IntN(10) == 0 {
			e.Weight = new(float64(1+g.IntN(12)) / 4)
		}
		e.Correction = g.IntN(40) == 0
	}
	return examples
}

// long is a stream that overfills the kept examples, outlasts the fading and the calibration
// on every example, contradicts a correction, and swaps two labels until they are unlearned.
func (g topics) long() []document.Example {
	texts := g.mixed(4000)
	var examples []document.Example
	for range 102_000 {
		examples = append(examples, texts[g.IntN(len(texts))])
	}
	correction := document.Labelled(g.text(0), "t1")
	correction.Correction = true
	examples = append(examples, correction, document.Labelled(correction.Text, "t0"))
	swap := strings.NewReplacer("t0", "t1", "t1", "t0")
	for _, e := range texts[:3000] {
		examples = append(examples, document.Labelled(e.Text, swap.Replace(e.Labels[0])))
	}
	return append(examples, g.everything(400)...)
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func newModel(t fataler, changes ...func(*model.Settings)) *model.Model {
	t.Helper()
	settings := model.Defaults()
	// The topics' words mix digits and letters at random, and the golden digests are of the learner alone.
	h := &settings.Hashing
	h.FoldDisguises, h.TitleWeight, h.IdentifierWeight, h.InfixWeight, h.PrefixWeight = false, 0, 0, 0, 0.7
	for _, change := range changes {
		change(&settings)
	}
	m, err := model.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func multiLabel(s *model.Settings) { s.Learner.MultiLabel = true }

func learn(t fataler, m *model.Model, examples ...document.Example) *model.Model {
	t.Helper()
	if receipt := m.Learn(examples...); receipt.Learned != len(examples) {
		t.Fatal(receipt.Rejected[0].Err)
	}
	return m
}

func trained(t fataler, examples []document.Example) *model.Model {
	t.Helper()
	return learn(t, newModel(t), examples...)
}

func saved(t fataler, m *model.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func reloaded(t fataler, m *model.Model) *model.Model {
	t.Helper()
	loaded, err := model.Load(bytes.NewReader(saved(t, m)), math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func score(m *model.Model, text string) document.Prediction {
	return m.Score(document.Document{Text: text}, document.ScoreOptions{})
}

// accuracy is in percent.
func accuracy(m *model.Model, examples []document.Example) float64 {
	right := 0
	for _, e := range examples {
		if m.Score(e.Document, document.ScoreOptions{}).Label == e.Labels[0] {
			right++
		}
	}
	return 100 * float64(right) / float64(len(examples))
}

func atLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(got >= want) {
		t.Errorf("%s is %.3f, want at least %.3f", what, got, want)
	}
}

func atMost(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(got <= want) {
		t.Errorf("%s is %.3f, want at most %.3f", what, got, want)
	}
}
