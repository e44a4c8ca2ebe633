package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing"
	"github.com/sluice/sluice/learner"
)

// maxContributions bounds an explanation. The weakest of a long document are
// summed into one, so that all still add up.
const maxContributions = 1000

// reasons are a logit's parts, before they are traced back to the text.
type reasons struct {
	learner.Reasons
	features []document.Feature
	numbers  []document.Field
}

func (m *Model) reasons(doc *document.Document, s *scorer, v *learner.Verdict) *reasons {
	r := &reasons{Reasons: m.learner.Explain(&s.input, &s.learner, v), features: s.input.Features}
	for _, f := range doc.Fields {
		if _, known := m.inputs.places[field{f.Name, f.Kind}]; known && f.Kind == document.KindNumber {
			r.numbers = append(r.numbers, f)
		}
	}
	return r
}

// explain hashes the document again, this time keeping each term's place, which
// is how a model without a vocabulary can name words.
func (m *Model) explain(doc *document.Document, r *reasons) *document.Explanation {
	perUnit := make(map[uint32]float64, len(r.features))
	for i, f := range r.features {
		if f.Value != 0 {
			perUnit[f.Bucket] = r.Features[i] / float64(f.Value)
		}
	}

	// Terms that cover the same stretch, such as a word and its prefix, are one.
	var list []document.Contribution
	places := map[document.Contribution]int{}
	add := func(c document.Contribution, value float64) {
		if value == 0 {
			return
		}
		at, ok := places[c]
		if !ok {
			at, places[c], list = len(list), len(list), append(list, c)
		}
		list[at].Value += value
	}
	for _, t := range m.featurizer.Terms(doc) {
		add(document.Contribution{Term: written(doc, t), Field: t.Field, Start: t.Start, End: t.End}, float64(perUnit[t.Bucket]*float64(t.Value)))
	}
	for i, f := range r.numbers {
		add(document.Contribution{Term: strconv.FormatFloat(f.Number, 'g', -1, 64), Field: f.Name}, r.Numbers[i])
	}
	add(document.Contribution{Term: "(user)"}, r.User)
	add(document.Contribution{Term: "(vector)"}, r.Dense)

	slices.SortStableFunc(list, func(a, b document.Contribution) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	if len(list) > maxContributions {
		rest := document.Contribution{Term: "(all other terms)"}
		for _, c := range list[maxContributions-1:] {
			rest.Value += c.Value
		}
		list = append(slices.Clone(list[:maxContributions-1]), rest)
	}
	return &document.Explanation{Logit: r.Logit, Bias: r.Bias, Contributions: list}
}

// written returns a term as the document spells it.
func written(doc *document.Document, t hashing.Term) string {
	switch {
	case t.End == 0:
		return t.Text
	case t.FieldIndex < 0:
		return doc.Text[t.Start:t.End]
	}
	return doc.Fields[t.FieldIndex].Text[t.Start:t.End]
}
