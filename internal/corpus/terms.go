package corpus

import (
	"strings"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
)

// A Term is a distinct term of one document.
type Term struct {
	Text   string `json:"text"`
	Kind   string `json:"kind"`
	Field  string `json:"field,omitempty"`
	Bucket uint32 `json:"bucket"`
	Sign   int    `json:"sign"`
	// Value is its signed part of the bucket's weighted value.
	Value float32 `json:"value"`
	Count int     `json:"count"`
}

// Terms returns the distinct terms behind doc's Vector. Those that min-df or max-df
// removed have the value 0.
func (p *Pipeline) Terms(doc *document.Document, vector []document.Feature) []Term {
	terms := []Term{}
	places, unweighted := map[uint64]int{}, map[uint32]float32{}
	p.Featurizer.EachTerm(doc, func(t *hashing.Term) {
		i, ok := places[t.Hash]
		if !ok {
			i, places[t.Hash] = len(terms), len(terms)
			terms = append(terms, Term{Text: strings.Clone(t.Text), Kind: t.Kind.String(), Field: t.Field, Bucket: t.Bucket, Sign: t.Sign})
		}
		terms[i].Value += t.Value
		terms[i].Count++
		unweighted[t.Bucket] += t.Value
	})
	weighted := make(map[uint32]float32, len(vector))
	for _, f := range vector {
		weighted[f.Bucket] = f.Value
	}
	for i := range terms {
		if t := &terms[i]; t.Value == 0 || weighted[t.Bucket] == 0 || unweighted[t.Bucket] == 0 {
			t.Value = 0
		} else {
			t.Value = t.Value / unweighted[t.Bucket] * weighted[t.Bucket]
		}
	}
	return terms
}

// Show writes a term as people read it: with its field, an ellipsis where the rest
// of a word was cut off, and quotes around characters, whose spaces matter.
func Show(text, kind, field string) string {
	switch kind {
	case hashing.KindPrefix.String():
		text += "…"
	case hashing.KindSuffix.String():
		text = "…" + text
	case hashing.KindChars.String():
		text = `"` + text + `"`
	case hashing.KindNumber.String():
		return field + "≈" + text
	}
	if field != "" {
		return field + "=" + text
	}
	return text
}
