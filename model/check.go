package model

import (
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/dense"
	"github.com/sluice/sluice/internal/base/scratch"
	"github.com/sluice/sluice/internal/base/textkey"
	"github.com/sluice/sluice/learner"
)

// A checker finds what is wrong with a batch's rows whatever a model has learned.
// It checks each label and field name once.
type checker struct {
	rows         *document.Batch
	labels, keys scratch.Cache[struct{}] // those that have passed
	layout       document.Layout
	// keyError is what is wrong with the field keys of that layout.
	keyError         *document.Error
	multiLabel, mail bool // are allowed
	compact          bool
}

var checkers = sync.Pool{New: func() any { return new(checker) }}

// CheckRows appends to dst those of a batch's rows, from one up to another, that
// would be rejected whatever the model has learned, once their mail is decoded.
// Others may still be rejected for a label too many or a vector of another length.
func (m *Model) CheckRows(dst []document.Rejection, rows *document.Batch, from, to int) []document.Rejection {
	c := checkers.Get().(*checker)
	defer checkers.Put(c)
	c.start(m, rows)
	c.mail = true
	return c.examples(dst, from, to)
}

func (c *checker) start(m *Model, rows *document.Batch) {
	c.rows, c.multiLabel, c.mail = rows, m.settings.Learner.MultiLabel, false
	c.compact = m.compact
	c.labels.Reset(len(rows.LabelNames()))
	c.keys.Reset(len(rows.FieldKeys()))
	c.layout.Reset()
	c.keyError = nil
}

func (c *checker) examples(dst []document.Rejection, from, to int) []document.Rejection {
	onlyText, o := c.rows.OnlyText(), c.rows.Outline(from, to)
	if !c.compact && o.LongestID == 0 && (c.multiLabel || o.FewestLabels == 1 && o.MostLabels == 1) && c.surelyLabels(to-from) && c.surelyDocuments(o, from, to) {
		from = to
	}
	for row := from; row < to; row++ {
		err := c.checkLabels(c.rows.Labels(row))
		if c.compact {
			err = ErrCompact
		}
		if err == nil && !onlyText {
			if weight, _ := c.rows.Weight(row); weight > 0 && weight <= learner.MaxWeight {
				err = c.document(row)
			} else {
				err = document.Errorf(document.Invalid, "the weight is %v: it must be above 0 and at most %v, or unset for 1", weight, learner.MaxWeight)
			}
		}
		if err == nil && c.rows.ID(row) != "" && Blank(c.rows, row) {
			err = ErrNoContent
		}
		if err != nil {
			dst = append(dst, document.Rejection{Index: row, Err: err})
		}
	}
	c.rows = nil
	return dst
}

// surelyLabels reports that all of the batch's labels are valid, if they are fewer than the rows to check.
func (c *checker) surelyLabels(rows int) bool {
	names := c.rows.LabelNames()
	return len(names) < rows && !slices.ContainsFunc(names, func(name string) bool { return checkLabel(name) != nil })
}

// surelyDocuments reports that document would pass all rows of an outline. It may fail to see that.
func (c *checker) surelyDocuments(o document.Outline, from, to int) bool {
	keys := c.rows.FieldKeys()
	return !o.Extras && len(keys) < to-from && !slices.ContainsFunc(keys, func(key document.FieldKey) bool { return checkFieldKey(&key, 0) != nil }) &&
		c.rows.NumbersBelow(document.MaxTime, from, to)
}

// ErrNoContent rejects an example that names a document without giving it.
var ErrNoContent = document.Errorf(document.Invalid, "the example has an id and no content, and a model cannot look a document up by its id: send its text, fields or vector too")

// hasOwnText reports whether a row's text is more than white space.
func hasOwnText(rows *document.Batch, row int) bool {
	text := rows.Text(row)
	return text != "" && textkey.Trim(text) != ""
}

// Blank reports whether a row has nothing to learn from but its labels.
func Blank(rows *document.Batch, row int) bool {
	if hasOwnText(rows, row) {
		return false
	}
	numbers, values := rows.Fields(row)
	for i, number := range numbers {
		if _, size := values[i].Place(); size != 0 || rows.FieldKeys()[number].Kind.HoldsNumber() {
			return false
		}
	}
	return rows.Vector(row) == nil && rows.Mail(row) == nil
}

func (c *checker) checkLabels(labels []uint32) *document.Error {
	names := c.rows.LabelNames()
	for _, number := range labels {
		if _, passed := c.labels.Get(number); !passed {
			if err := checkLabel(names[number]); err != nil {
				return err
			}
			c.labels.Put(number, struct{}{})
		}
	}
	if c.multiLabel {
		return nil
	}
	if len(labels) == 0 {
		return document.Errorf(document.Invalid, "the example has no label: give it one")
	}
	for _, other := range labels[1:] {
		if LabelKey(names[other]) != LabelKey(names[labels[0]]) {
			return document.Errorf(document.Invalid, "the example has %d labels, and this model takes one: send one, or create a multi-label model", len(labels))
		}
	}
	return nil
}

func (c *checker) document(row int) *document.Error {
	numbers, values := c.rows.Fields(row)
	if c.layout.Follow(c.rows, row) {
		c.keyError = c.checkKeys(numbers)
	}
	switch {
	case !c.mail && c.rows.Mail(row) != nil:
		return document.Errorf(document.Invalid, "the document's mail is not decoded: pass it through mail.Fill first")
	case c.keyError != nil:
		return c.keyError
	}
	for _, at := range c.layout.Numbers {
		// Nearly all are small enough for either kind. The bits of magnitudes sort as those do.
		if uint64(values[at])<<1 >= math.Float64bits(document.MaxTime)<<1 {
			if err := checkLargeNumber(c.rows.Field(numbers[at], values[at])); err != nil {
				return err
			}
		}
	}
	return checkVector(c.rows.Vector(row))
}

func (c *checker) checkKeys(numbers []uint32) *document.Error {
	for i, number := range numbers {
		if _, passed := c.keys.Get(number); !passed {
			if err := checkFieldKey(&c.rows.FieldKeys()[number], i+1); err != nil {
				return err
			}
			c.keys.Put(number, struct{}{})
		}
	}
	return nil
}

func checkLargeNumber(f document.Field) *document.Error {
	switch {
	case f.Kind == document.KindTime:
		return document.Errorf(document.Invalid, "the field %q is %v: a time is in seconds since 1970, up to the year 9999; divide milliseconds by 1000", f.Name, f.Number)
	case !(math.Abs(f.Number) <= learner.MaxNumber):
		return document.Errorf(document.Invalid, "the field %q is %v: a number must be finite and within ±%v; leave a missing one out", f.Name, f.Number, learner.MaxNumber)
	}
	return nil
}

func checkFieldKey(key *document.FieldKey, place int) *document.Error {
	switch {
	case key.Name == "" || !utf8.ValidString(key.Name):
		return document.Errorf(document.Invalid, "field %d needs a name in UTF-8", place)
	case len(key.Name) > maxNameBytes:
		return document.Errorf(document.Limit, "the name of field %d has %d bytes, and the limit is %d: shorten it", place, len(key.Name), maxNameBytes)
	case !key.Kind.Known():
		return document.Errorf(document.Invalid, "the field %q has no value: give it a text, category, number, time, url or ip, or leave it out", key.Name)
	}
	return nil
}

func checkVector(vector []float32) *document.Error {
	if len(vector) > learner.MaxDense {
		return document.Errorf(document.Limit, "the vector has %d dimensions, and the limit is %d", len(vector), learner.MaxDense)
	}
	if dense.Dot(vector, vector) < learner.MaxComponent { // far quicker, and false for NaN
		return nil
	}
	for i, value := range vector {
		if !(value >= -learner.MaxComponent && value <= learner.MaxComponent) {
			return document.Errorf(document.Invalid, "component %d of the vector is %v: it must be finite and within ±%v", i, value, learner.MaxComponent)
		}
	}
	return nil
}

func (m *Model) checkDimensions(vector []float32) *document.Error {
	if want := m.learner.Dimensions(); want > 0 && len(vector) > 0 && len(vector) != want {
		return document.Errorf(document.Invalid, "the vector has %d dimensions, and this model has learned from %d: use the same encoder", len(vector), want)
	}
	return nil
}

// Check is CheckRows for one example.
func (m *Model) Check(e *document.Example) *document.Error {
	for _, rejection := range m.CheckRows(nil, document.BatchOf(*e), 0, 1) {
		return rejection.Err
	}
	return nil
}
