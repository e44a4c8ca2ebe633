package model_test

import (
	"bytes"
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

// These tests look at a model between two steps of learning.

// A reader gets in whenever a turn ends. Long rows make turns short, so the new label is tried at each place in one.
func TestAConcurrentReaderNeverSeesALabelBeforeItsExample(t *testing.T) {
	g, file := newTopics(3, 2), saved(t, learn(t, newModel(t), newTopics(2, 2).mixed(20_000)...))
	for place := range 40 {
		m, err := model.Load(bytes.NewReader(file), math.MaxInt64)
		if err != nil {
			t.Fatal(err)
		}
		examples := g.mixed(200 + place)
		for i := range examples {
			examples[i].Text += " " + g.gibberish(20)
		}
		examples[len(examples)-1].Labels = []string{"third"}
		var learned atomic.Bool
		var reader sync.WaitGroup
		reader.Go(func() {
			for !learned.Load() {
				for _, label := range m.Info().Labels {
					if label.Examples == 0 {
						t.Errorf("%s is listed with no example", label.Name)
						return
					}
				}
			}
		})
		m.Learn(examples...)
		learned.Store(true)
		reader.Wait()
	}
}

// What a model holds of the last example is not saved, so a restart would change a grade that read it.
func TestAGradeAfterARejectedRowReadsNothingOfEarlierRows(t *testing.T) {
	for name, m := range map[string]*model.Model{"one label": newModel(t), "several": newModel(t, multiLabel)} {
		examples := newTopics(1, 3).mixed(300)
		learn(t, learn(t, m, examples...), examples[0]) // a repeat
		restarted := reloaded(t, m)
		for _, m := range []*model.Model{m, restarted} {
			if p := apply(m, []document.Example{document.Labelled("no label", "")}, true); p[0].Err == nil {
				t.Fatalf("%s: the row was learned", name)
			}
			m.Grade(model.Grade{Label: "t0", Probability: 0.9, Right: true, Time: 1})
			m.Vouch(true, true)
		}
		if !bytes.Equal(saved(t, m), saved(t, restarted)) {
			t.Errorf("%s: a restart changed the grade", name)
		}
	}
}
