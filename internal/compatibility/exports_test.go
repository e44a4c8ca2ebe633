package compatibility

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/sluicetest"
	"github.com/sluice/sluice/model"
)

// Plain and whole exports are of models in a stopped folder, so they owe that folder's answers.
func TestExportsKeepTheirScores(t *testing.T) {
	t.Parallel()
	for exports, answers := range map[string]string{
		"0.1.0/exports": "0.1.0/stopped/opened.jsonl",
		"0.2.0/exports": "0.2.0/stopped/opened.jsonl",
		"0.2.0/compact": "0.2.0/compact.jsonl",
	} {
		t.Run(exports, func(t *testing.T) {
			checkExports(t, unpack(t, "testdata/"+exports), readLines[call]("testdata/"+answers))
		})
	}
}

// checkExports holds each model file in dir to the calls that score with its name.
func checkExports(t *testing.T, dir string, calls []call) {
	s := sluicetest.Start(t)
	scoring := map[string][]call{}
	for _, c := range calls {
		if name, verb := c.model(); verb == "score" {
			scoring[name] = append(scoring[name], c)
		}
	}
	for _, file := range must(os.ReadDir(dir)) {
		name, path := strings.TrimSuffix(file.Name(), ".sluice"), filepath.Join(dir, file.Name())
		t.Run(name, func(t *testing.T) {
			checkInProcess(t, path, scoring[name][0])

			// Today's export of an imported model must still hold all that scoring reads.
			again := filepath.Join(t.TempDir(), "again.sluice")
			sluice(t, "import", name, path, "--server", s.Addr)
			for _, c := range scoring[name] {
				c.check(t, s)
			}
			sluice(t, "export", name, again, "--server", s.Addr)
			checkInProcess(t, again, scoring[name][0])
		})
	}
}

// checkInProcess puts the documents of a call that scores to the model in a file.
func checkInProcess(t *testing.T, path string, c call) {
	t.Helper()
	m, err := model.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	request := decode[struct {
		Top       int
		Documents []sentDocument
	}](c.Send)
	want := decode[struct{ Predictions []scores }](must(json.Marshal(c.Want)))
	for i, doc := range request.Documents {
		got := m.Score(doc.document(), document.ScoreOptions{Top: request.Top})
		if d := difference(asJSON(got), asJSON(want.Predictions[i])); d != "" {
			t.Errorf("%s: document %d%s", filepath.Base(path), i, d)
		}
	}
}

type scores struct {
	Label       string
	Probability float64
	Labels      []string
	Scores      []document.LabelScore
}

type sentDocument struct {
	Text, User string
	Vector     []float32
	Fields     []struct {
		Name, Text, Category, URL, IP string
		Number, Time                  *float64
	}
}

func (d sentDocument) document() document.Document {
	doc := document.Document{Text: d.Text, User: d.User, Vector: d.Vector}
	for _, f := range d.Fields {
		field := document.Text(f.Name, f.Text)
		switch {
		case f.Number != nil:
			field = document.Number(f.Name, *f.Number)
		case f.Time != nil:
			field = document.Time(f.Name, time.Unix(int64(*f.Time), 0))
		case f.Category != "":
			field = document.Category(f.Name, f.Category)
		case f.URL != "":
			field = document.URL(f.Name, f.URL)
		case f.IP != "":
			field = document.IP(f.Name, f.IP)
		}
		doc.Fields = append(doc.Fields, field)
	}
	return doc
}

func asJSON(value any) any { return decode[any](must(json.Marshal(value))) }

func TestTheFormatOneExportKeepsItsScores(t *testing.T) {
	// These are the documents whose scores expected.json lists.
	text := func(seed uint64) string {
		random, text := rand.New(rand.NewPCG(seed, 1)), "confidential"
		label := random.IntN(3)
		for range 8 {
			text += fmt.Sprint(" w", 10*label+random.IntN(20))
		}
		return text
	}
	docs := []document.Document{{Text: text(500)}, {Text: text(501)}, {Text: text(502)}, {
		Text:   text(100) + " Grüße, 你好",
		Fields: []document.Field{document.Text("subject", "synthetic"), document.Category("colour", "green"), document.Number("size", 0)},
		Vector: []float32{0, -0.25},
	}}

	m, err := model.Open(formatOne + "/export.sluice")
	if err != nil {
		t.Fatal(err)
	}
	var got []any
	for _, doc := range docs {
		got = append(got, asJSON(m.Score(doc, document.ScoreOptions{Top: 4}).Scores))
	}
	want := decode[struct{ ExportScores []any }](must(os.ReadFile(formatOne + "/expected.json")))
	if d := difference(got, want.ExportScores); d != "" {
		t.Errorf("scores%s", d)
	}
}
