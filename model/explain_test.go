package model_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

// The sizes go up and down, so that what an explanation leaves in its buffers would show.
func TestEachPlaceIsExplainedOnceAndStrongestFirst(t *testing.T) {
	m, err := model.New(model.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	docOf := func(words int) document.Document {
		var text strings.Builder
		for i := range words {
			fmt.Fprintf(&text, "wörding%d ", i%700)
		}
		return document.Document{Text: text.String(), Fields: []document.Field{{Name: "subject", Kind: document.KindText, Text: "wörding0 wörding1"}}}
	}
	m.Learn(document.Labelled("something else", "b"), document.Example{Document: docOf(700), Labels: []string{"a"}})
	for _, words := range []int{3, 5000, 2, 600} {
		doc := docOf(words)
		e := m.Score(doc, document.ScoreOptions{Explain: true}).Explanation
		if n := len(e.Contributions); n < words && n != 1000 || n > 1000 {
			t.Fatalf("%d words gave %d contributions", words, n)
		}
		sum, weakest, seen := e.Bias, math.Inf(1), map[document.Contribution]bool{}
		for _, c := range e.Contributions {
			if sum += c.Value; c.Term == "(all other terms)" {
				continue
			}
			size, text := math.Abs(c.Value), doc.Text
			if c.Value = 0; c.Field != "" {
				text = doc.Fields[0].Text
			}
			if size > weakest || seen[c] || text[c.Start:c.End] != c.Term {
				t.Fatalf("%d words: %+v is out of order, repeated or misplaced", words, c)
			}
			weakest, seen[c] = size, true
		}
		if math.Abs(sum-e.Logit) > 1e-3 {
			t.Errorf("%d words: the parts add up to %v, and the logit is %v", words, sum, e.Logit)
		}
	}
}

func TestExplanationsThatShareRoomAreTheSame(t *testing.T) {
	m, err := model.New(model.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	m.Learn(document.Labelled("win a free prize", "spam"), document.Labelled("see you at lunch", "ham"))
	docs := []document.Document{{Text: "a free lunch"}, {Text: strings.Repeat("win at lunch ", 900)}, {Text: "see you"}}
	want := m.ScoreBatch(nil, docs, document.ScoreOptions{Explain: true})
	var room []document.Contribution
	for range 2 {
		room = room[:0]
		if got := m.ScoreBatch(nil, docs, document.ScoreOptions{Explain: true, Room: &room}); !reflect.DeepEqual(got, want) || len(room) <= 1000 {
			t.Fatalf("the explanations differ, or the room has only %d contributions", len(room))
		}
	}
}
