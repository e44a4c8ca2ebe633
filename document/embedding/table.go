package embedding

import (
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/document/embedding/internal/tokenizer"
	"github.com/sluice/sluice/internal/base/dense"
)

// A Table has a vector and a weight for each word or token. A document's vector is their
// weighted sum, at length 1. So it depends on nothing but the text and the table: not on
// what was learned before it, nor on how batches were cut.
type Table struct {
	vocabulary          vocabulary
	dimensions          int
	fingerprint, commit string
}

type vocabulary interface {
	// each visits a text's known terms in order.
	each(text string, s *Scratch, visit func(term))
	// word widens a term's place to what an explanation should name.
	word(text string, t term) (start, end int)
	normalize(sum []float32)
}

// An entry is a word's or a token's vector, with its weight.
type entry = dense.Term

// A term is an entry at a place in a text.
type term struct {
	entry
	start, end int
}

// Scratch is the working memory of one goroutine. Its zero value is ready.
type Scratch struct {
	tokens tokenizer.Scratch
	sum    []float32
	// pending has the terms that are not yet in the sum.
	pending []entry
	add     func(term)
}

// Dimensions returns the length of its vectors.
func (t *Table) Dimensions() int { return t.dimensions }

// Embed returns a document's vector, in s's memory.
func (t *Table) Embed(doc *document.Document, s *Scratch) []float32 {
	t.addUp(doc, s)
	t.vocabulary.normalize(s.sum)
	return s.sum
}

func (t *Table) addUp(doc *document.Document, s *Scratch) {
	if s.add == nil {
		s.pending = make([]entry, 0, 32)
		s.add = func(x term) {
			if s.pending = append(s.pending, x.entry); len(s.pending) == cap(s.pending) {
				s.flush()
			}
		}
	}
	s.sum = append(s.sum[:0], make([]float32, t.dimensions)...)
	for _, text := range texts(doc) {
		t.vocabulary.each(text, s, s.add)
	}
	s.flush()
}

func (s *Scratch) flush() {
	dense.AddTerms(s.sum, s.pending)
	s.pending = s.pending[:0]
}

// EachWord implements document.VectorWords.
func (t *Table) EachWord(doc *document.Document, slopes []float32, visit func(field, start, end int, part float64)) bool {
	var s Scratch
	t.addUp(doc, &s)
	size := length(s.sum)
	if t.vocabulary.normalize(s.sum); size == 0 || !slices.Equal(s.sum, doc.Vector) {
		return false
	}
	for field, text := range texts(doc) {
		var start, end int
		t.vocabulary.each(text, &s, func(x term) {
			if x.start < start || x.end > end {
				start, end = t.vocabulary.word(text, x)
			}
			visit(field, start, end, float64(dense.Dot(slopes, x.Vector))*float64(x.By)/size)
		})
	}
	return true
}
