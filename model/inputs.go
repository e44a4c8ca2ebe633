package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/learner"
)

// maxFields bounds the fields that a model remembers. Further ones are still
// hashed and learned.
const maxFields = learner.MaxNumbers

type field struct {
	name string
	kind document.Kind
}

// An inputSet remembers what a model has learned from, so that a document with
// its content elsewhere gets an error rather than a meaningless answer.
type inputSet struct {
	text   bool
	fields []field
	// places gives each number field its place among the numbers.
	places  map[field]int
	numbers int
}

func hasContent(f *document.Field) bool { return f.Kind == document.KindNumber || f.Text != "" }

func (s *inputSet) observe(doc *document.Document) {
	s.text = s.text || doc.Text != ""
	for i := range doc.Fields {
		f := &doc.Fields[i]
		if _, known := s.places[field{f.Name, f.Kind}]; !known && hasContent(f) && len(s.fields) < maxFields {
			s.add(field{strings.Clone(f.Name), f.Kind})
		}
	}
}

func (s *inputSet) add(f field) {
	if s.places == nil {
		s.places = map[field]int{}
	}
	s.fields = append(s.fields, f)
	s.places[f] = s.numbers
	if f.kind == document.KindNumber {
		s.numbers++
	}
}

// fill sets all of in but its features.
func (s *inputSet) fill(in *learner.Input, doc *document.Document) {
	in.User, in.Numbers, in.Dense = 0, in.Numbers[:0], doc.Vector
	if doc.User != "" {
		in.User = xxhash.Sum64String(doc.User) | 1
	}
	for i := range doc.Fields {
		if f := &doc.Fields[i]; f.Kind == document.KindNumber {
			if place, known := s.places[field{f.Name, f.Kind}]; known {
				in.Numbers = append(in.Numbers, learner.Number{Field: place, Value: f.Number})
			}
		}
	}
}

// checkInputs refuses a document that has content, but none of a kind learned.
func (m *Model) checkInputs(doc *document.Document) *document.Error {
	s, vectors := &m.inputs, m.learner.Dimensions() > 0
	if s.text && doc.Text != "" || vectors && len(doc.Vector) > 0 {
		return nil
	}
	content := doc.Text != "" || len(doc.Vector) > 0
	for i := range doc.Fields {
		if f := &doc.Fields[i]; hasContent(f) {
			if _, known := s.places[field{f.Name, f.Kind}]; known || len(s.fields) == maxFields {
				return nil
			}
			content = true
		}
	}
	if !content || !s.text && !vectors && len(s.fields) == 0 {
		return nil
	}
	const most = 20
	names := m.ownInputs()
	for _, f := range s.fields[:min(most, len(s.fields))] {
		names = append(names, fmt.Sprintf("the %s field %q", kindNames[f.kind], f.name))
	}
	if len(s.fields) > most {
		names = append(names, fmt.Sprintf("%d more fields", len(s.fields)-most))
	}
	return document.Errorf(document.Invalid, "the document has none of the inputs that this model has learned from: send %s", strings.Join(names, " or "))
}

var kindNames = map[document.Kind]string{document.KindText: "text", document.KindCategory: "category", document.KindNumber: "number"}

func (m *Model) ownInputs() (names []string) {
	if m.inputs.text {
		names = append(names, "text")
	}
	if m.learner.Dimensions() > 0 {
		names = append(names, "vector")
	}
	return names
}

func (m *Model) inputNames() []string {
	var names []string
	for _, f := range m.inputs.fields {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return append(m.ownInputs(), slices.Compact(names)...)
}
