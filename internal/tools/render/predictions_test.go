package render

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
)

func TestEveryFormatKeepsHostileRowsInShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := func(name string) string { return hostileText.Draw(t, name) }
		flag := func(name string) bool { return rapid.Bool().Draw(t, name) }
		layout := Layout{MultiLabel: flag("multi"), Text: flag("text")}
		layout.Top, layout.Explain = rapid.IntRange(0, 3).Draw(t, "top"), flag("explain")
		doc := document.Document{Text: text("text"), Fields: []document.Field{document.Category(text("name"), text("value"))}}
		p := document.Prediction{ID: text("id"), Err: &document.Error{Reason: text("reason")}}
		if flag("scored") {
			p = document.Prediction{
				ID: p.ID, Label: text("label"), Probability: 0.75, Labels: []string{text("first"), text("second")},
				Scores: []document.LabelScore{{Label: "a", Probability: 0.75}, {Label: text("other"), Probability: 0.25}},
				Explanation: &document.Explanation{Contributions: []document.Contribution{
					{Term: text("term"), End: len(doc.Text) / 2, Value: 1}, {Term: "x", Field: text("field"), Value: -1},
				}},
			}
		}
		columns := &Columns{Layout: layout, Width: 80, Heading: true}
		columns.Fit([]document.Prediction{p})
		outputs := map[Format][]byte{}
		asJSON, asCSV := &JSONLines{layout}, &CSV{layout}
		for _, format := range []Format{asJSON, asCSV, columns} {
			outputs[format] = format.AppendRow(format.AppendHeader(nil), &doc, &p)
			requireInert(t, strings.ReplaceAll(string(outputs[format]), "\n", ""))
		}
		if line := outputs[asJSON]; !json.Valid(line) || bytes.Count(line, []byte("\n")) != 1 {
			t.Fatalf("not one line of JSON: %s", line)
		}
		// The reader also checks that the row has as many cells as the header.
		if records, err := csv.NewReader(bytes.NewReader(outputs[asCSV])).ReadAll(); err != nil || len(records) != 2 {
			t.Fatalf("CSV gave %q, %v", records, err)
		}
	})
}

func TestPlainRowsDoNotAllocate(t *testing.T) {
	doc := document.Document{Text: "Win a free cruise, café included"}
	p := document.Prediction{ID: "7", Label: "spam", Probability: 0.9876, Evidence: 0.5}
	buffer := make([]byte, 0, 1024)
	for _, format := range []Format{&JSONLines{}, &CSV{}, &Columns{Width: 80}} {
		if n := testing.AllocsPerRun(10, func() { format.AppendRow(buffer, &doc, &p) }); n > 0 {
			t.Errorf("%T allocates %v times a row", format, n)
		}
	}
}

func TestExplanationMarksTheDecidingWords(t *testing.T) {
	doc := document.Document{Text: "a free\ncruise for mum"}
	got := appendExplanation(nil, &doc, &document.Prediction{Explanation: &document.Explanation{Contributions: []document.Contribution{
		{Term: "free\ncruise", Start: 2, End: 13, Value: 2}, {Term: "mum", Start: 18, End: 21, Value: -1},
		{Term: "free", Start: 2, End: 6, Value: 0.5}, {Term: "a", Start: 0, End: 1, Value: 0.01},
	}}}, false)
	want := "  a [free cruise] for {mum}\n  [for]      free cruise (+2.00), free (+0.50)\n  {against}  mum (-1.00)\n\n"
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestARepeatedWordIsOneTerm(t *testing.T) {
	doc := document.Document{Text: "Bad cast, bad plot, bad end"}
	got := appendExplanation(nil, &doc, &document.Prediction{Explanation: &document.Explanation{Contributions: []document.Contribution{
		{Term: "plot", Start: 14, End: 18, Value: 1}, {Term: "Bad", Start: 0, End: 3, Value: 0.5},
		{Term: "bad", Start: 10, End: 13, Value: 0.5}, {Term: "bad", Start: 20, End: 23, Value: 0.1},
	}}}, false)
	want := "  [Bad] cast, [bad] [plot], [bad] end\n  [for]      Bad (+1.10), plot (+1.00)\n\n"
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
