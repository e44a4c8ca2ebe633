package model

import (
	"math"
	"unicode/utf8"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/learner"
)

// Check reports why an example would be rejected whatever the model has learned.
// It may still be rejected for a label too many or a vector of another length.
func (m *Model) Check(e *document.Example) *document.Error {
	for _, label := range e.Labels {
		if err := checkLabel(label); err != nil {
			return err
		}
	}
	if !m.settings.Learner.MultiLabel {
		if len(e.Labels) == 0 {
			return document.Errorf(document.Invalid, "the example has no label: give it one")
		}
		for _, other := range e.Labels[1:] {
			if LabelKey(other) != LabelKey(e.Labels[0]) {
				return document.Errorf(document.Invalid, "the example has %d labels, and this model takes one: send one, or create a multi-label model", len(e.Labels))
			}
		}
	}
	if e.Weight != nil && !(*e.Weight > 0 && *e.Weight <= learner.MaxWeight) {
		return document.Errorf(document.Invalid, "the weight is %v: it must be above 0 and at most %v, or unset for 1", *e.Weight, learner.MaxWeight)
	}
	return checkDocument(&e.Document)
}

func checkDocument(doc *document.Document) *document.Error {
	if len(doc.Mail) > 0 {
		return document.Errorf(document.Invalid, "the document's mail is not decoded: pass it through mail.Fill first")
	}
	for i := range doc.Fields {
		switch f := &doc.Fields[i]; {
		case f.Name == "" || !utf8.ValidString(f.Name):
			return document.Errorf(document.Invalid, "field %d needs a name in UTF-8", i+1)
		case len(f.Name) > maxNameBytes:
			return document.Errorf(document.Limit, "the name of field %d has %d bytes, and the limit is %d: shorten it", i+1, len(f.Name), maxNameBytes)
		case f.Kind < document.KindText || f.Kind > document.KindNumber:
			return document.Errorf(document.Invalid, "the field %q has no value: give it a text, a category or a number, or leave it out", f.Name)
		case f.Kind == document.KindNumber && !(math.Abs(f.Number) <= learner.MaxNumber):
			return document.Errorf(document.Invalid, "the field %q is %v: a number must be finite and within ±%v; leave a missing one out", f.Name, f.Number, learner.MaxNumber)
		}
	}
	if len(doc.Vector) > learner.MaxDense {
		return document.Errorf(document.Limit, "the vector has %d dimensions, and the limit is %d", len(doc.Vector), learner.MaxDense)
	}
	for i, value := range doc.Vector {
		if !(value >= -learner.MaxComponent && value <= learner.MaxComponent) {
			return document.Errorf(document.Invalid, "component %d of the vector is %v: it must be finite and within ±%v", i, value, learner.MaxComponent)
		}
	}
	return nil
}

func (m *Model) checkDimensions(doc *document.Document) *document.Error {
	if want := m.learner.Dimensions(); want > 0 && len(doc.Vector) > 0 && len(doc.Vector) != want {
		return document.Errorf(document.Invalid, "the vector has %d dimensions, and this model has learned from %d: use the same encoder", len(doc.Vector), want)
	}
	return nil
}
