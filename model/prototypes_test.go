package model_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

// clumped has vectors around the corners of a square. Neighbours differ in label, so no flat border parts them.
func clumped(seed uint64, n int) (examples []document.Example) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range n {
		corner := [2]int{random.IntN(2), random.IntN(2)}
		e := document.Labelled("", []string{"even", "odd"}[corner[0]^corner[1]])
		for i := range 32 {
			e.Vector = append(e.Vector, float32(100*corner[i%2]+random.IntN(150)))
		}
		examples = append(examples, e)
	}
	return examples
}

func TestGoldenDigestOfPrototypes(t *testing.T) {
	examples := clumped(1, 3000)
	m := learn(t, newModel(t), examples...)
	if got, want := m.Digest()[:16], "4b481ff88400008c"; got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
	if restarted := learn(t, reloaded(t, learn(t, newModel(t), examples[:1500]...)), examples[1500:]...); restarted.Digest() != m.Digest() {
		t.Error("a restart left a trace")
	}
}

func TestExportsKeepThePrototypesSay(t *testing.T) {
	m, test := learn(t, newModel(t), clumped(1, 3000)...), clumped(2, 500)
	atLeast(t, "accuracy", accuracy(m, test), 90)
	_, plain := exported(t, m, model.Plain)
	for _, e := range test {
		if got, want := plain.Score(e.Document, document.ScoreOptions{}), m.Score(e.Document, document.ScoreOptions{}); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	_, compact := exported(t, m, model.Compact)
	atLeast(t, "accuracy of the compact file", accuracy(compact, test), accuracy(m, test)-1)

	// Here the weights need no help.
	easy := clumped(1, 3000)
	for i := range easy {
		easy[i].Text = easy[i].Labels[0]
	}
	if file, _ := exported(t, learn(t, newModel(t), easy...), model.Compact); slices.Contains(sectionNames(file), "prototypes") {
		t.Error("a compact file has prototypes that have no say")
	}
}

func TestACorrectionOutweighsThePrototypes(t *testing.T) {
	m, e := learn(t, newModel(t), clumped(1, 3000)...), clumped(2, 1)[0]
	e.Text, e.Labels, e.Correction = "a rare exception", []string{map[string]string{"even": "odd", "odd": "even"}[e.Labels[0]]}, true
	learn(t, m, e)
	e.Text += " again"
	if got := m.Score(e.Document, document.ScoreOptions{}).Label; got != e.Labels[0] {
		t.Errorf("a near-duplicate is %s", got)
	}
}
