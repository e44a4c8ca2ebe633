package model

import (
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/internal/base/portable"
	"github.com/sluice/sluice/internal/base/textkey"
	"github.com/sluice/sluice/model/internal/seen"
)

// fingerprintShare is the part of MaxBytes that the fingerprints may take beside it.
const fingerprintShare = 64

// A marker works out what a batch's rows are recognized by. Its zero value is ready.
type marker struct {
	// textField says whether rows of this shape have one.
	shape     document.Shape
	textField bool
}

func (k *marker) hasText(rows *document.Batch, row int) bool {
	if hasOwnText(rows, row) {
		return true
	}
	if shape := rows.Shape(row); shape != k.shape {
		numbers, _ := rows.Fields(row)
		k.shape = shape
		k.textField = slices.ContainsFunc(numbers, func(n uint32) bool { return rows.FieldKeys()[n].Kind == document.KindText })
	}
	return k.textField
}

// Recognizable reports whether a model can tell that it has learned a row. An event with
// no id, text or vector cannot be told from another that looks alike.
func Recognizable(rows *document.Batch, row int) bool {
	return new(marker).recognizable(rows, row) || rows.Mail(row) != nil
}

func (k *marker) recognizable(rows *document.Batch, row int) bool {
	return k.hasText(rows, row) || rows.ID(row) != "" || rows.Vector(row) != nil
}

// fingerprint hashes a row's id, user and content, whatever the order of its fields.
// It is 0 for a row that is not recognizable.
func (k *marker) fingerprint(rows *document.Batch, row int, features []document.Feature) (hash uint64) {
	ownText := hasOwnText(rows, row)
	if !ownText && !k.recognizable(rows, row) {
		return 0
	}
	for _, part := range [...]string{rows.ID(row), rows.User(row)} {
		if hash = hash*31 + 1; part != "" {
			hash += xxhash.Sum64String(part)
		}
	}
	if hash = hash*31 + 1; ownText {
		hash += textkey.Of(rows.Text(row))
	}
	if numbers, values := rows.Fields(row); len(numbers) > 0 {
		for _, f := range features {
			hash += portable.Mix(uint64(f.Bucket))
		}
		for i, number := range numbers {
			if rows.FieldKeys()[number].Kind.HoldsNumber() {
				hash += portable.Mix(^uint64(values[i]))
			}
		}
	}
	// An encoder need not give a text the same bits twice.
	if len(features) == 0 {
		for _, component := range rows.Vector(row) {
			hash = portable.Mix(hash + uint64(math.Float32bits(component)))
		}
	}
	return portable.Mix(hash) | 1
}

// mark fills in p.marks, once the rows are hashed. It leaves them empty if no row is recognizable.
func (p *Prepared) mark() {
	if p.rows.OnlyFields() && len(p.rows.FieldKeys()) < p.to-p.from && !p.rows.HasKind(document.KindText) {
		p.marks = p.marks[:0]
		return
	}
	var k marker
	p.marks = slices.Grow(p.marks[:0], p.to-p.from)[:p.to-p.from]
	for i := range p.marks {
		row, mark, features := p.from+i, &p.marks[i], p.Of(i)
		if mark.Fingerprint = k.fingerprint(p.rows, row, features); mark.Fingerprint == 0 || !p.rows.OnlyText() && !k.hasText(p.rows, row) {
			features = nil
		}
		mark.Sketch.Set(features)
	}
}

// remember has the census and the marks take in a row that is about to be learned, after so many
// examples. It returns whether the row is a repeat, and the share of its sketch that earlier texts had.
func (m *Model) remember(p *Prepared, row int, examples uint64) (repeat bool, known float64) {
	if censusTakes(examples) {
		m.census.count(p.rows, row, &m.inputs)
	}
	i := row - p.from
	if i >= len(p.marks) || p.marks[i].Fingerprint == 0 {
		// A blank text goes with its neighbours, or a second pass would be judged by those alone.
		return m.repeating && len(p.Of(i)) == 0, 0
	}
	const rowsAhead = 4
	mark := &p.marks[i]
	if i+rowsAhead < len(p.marks) {
		m.fingerprints.Expect(p.marks[i+rowsAhead].Fingerprint)
		m.sketches.Expect(&p.marks[i+rowsAhead].Sketch)
	}
	before := m.fingerprints.Add(mark.Fingerprint, m.settings.MaxBytes/fingerprintShare)
	// A text without an id that keeps coming, such as a line of a log, is a new event each time.
	m.repeating = before > 0 && (before < seen.MostCount || p.rows.ID(row) != "")
	return m.repeating, m.sketches.Add(&mark.Sketch)
}

func (m *Model) transferFingerprints(c *codec.Codec) {
	c.Bool(&m.repeating)
	m.fingerprints.Transfer(c)
}
