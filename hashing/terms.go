package hashing

import (
	"math"
	"sync"

	"github.com/sluice/sluice/document"
)

// A Token is a word of a text.
type Token struct {
	// Text is the word after folding, lemmas and stemming.
	Text string
	// Start and End are byte offsets into the original text.
	Start, End int
}

// A Term is one occurrence of a feature, before hashing.
type Term struct {
	// Text is the folded word, phrase or characters, or a field's value. A phrase
	// shows the ends of the text as <s> and </s>.
	Text string
	Kind Kind
	// Field is empty for the document's own text, and FIRST×SECOND for a cross.
	Field string
	// FieldIndex is the field's place in Document.Fields, or -1 for the text or a cross.
	FieldIndex int
	// Start and End are byte offsets into the original text or field. Both are 0
	// for a category, a number or a cross.
	Start, End int
	// Hash tells terms apart, whatever the size of the table. Bucket is its top bits.
	Hash   uint64
	Bucket uint32
	// Sign is 1 or -1.
	Sign int
	// Value is this occurrence's signed part of the bucket's value. Under presence it
	// is 0 for a term whose bucket another term of the document took first.
	Value float32
}

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

func traced(run func(*Scratch)) *trace {
	s := scratches.Get().(*Scratch)
	tr := &trace{fieldIndex: -1}
	s.trace = tr
	run(s)
	s.trace = nil
	scratches.Put(s)
	return tr
}

// Tokens returns the words from which text's word n-grams are formed.
func (f *Featurizer) Tokens(text string) []Token {
	var tokens []Token
	traced(func(s *Scratch) {
		f.tokenize(s, text)
		folded := string(s.text.buf)
		tokens = make([]Token, len(s.text.words))
		for i, word := range s.text.words {
			origin := s.trace.words[i]
			tokens[i] = Token{folded[word.Start:word.End], int(origin.Start), int(origin.End)}
		}
	})
	return tokens
}

// EstimateTerms says, from sizes alone, about how many terms doc could have at worst.
// Prose has far fewer; only characters that NFKC spells out as words can give more.
func (f *Featurizer) EstimateTerms(doc *document.Document) int {
	c := &f.config
	lengths := func(r Range) int { return r.Max - r.Min + count(r.Max > 0) }
	fromBytes := textBytes(doc) * (lengths(c.NGrams) + 1 + 3*lengths(c.CharNGrams)) / 2
	return fromBytes + len(doc.Fields)*(1+2*len(binShifts)) + len(c.Crosses)*crossValues*crossValues
}

// Terms lists every occurrence of every feature of doc. The values of a bucket's
// terms add up to what Append gives it. It is several times slower than Append.
func (f *Featurizer) Terms(doc *document.Document) []Term {
	var features []document.Feature
	tr := traced(func(s *Scratch) {
		s.trace.placement = placement{signMask: uint32(count(f.config.Signed)) * signBit, shift: uint8(64 - f.config.Bits)}
		features = f.Append(nil, doc, s)
	})

	// Share each bucket's final value among its terms, in proportion to their weights.
	type total struct {
		first      uint64 // the hash of the bucket's first term
		raw, final float64
	}
	totals := make(map[uint32]total, len(features))
	for i := range tr.terms {
		term := &tr.terms[i]
		sum, ok := totals[term.Bucket]
		if !ok {
			sum.first = term.Hash
		}
		if f.config.TF == TFPresence && term.Hash != sum.first {
			term.Value = 0
		}
		sum.raw += float64(term.Value)
		totals[term.Bucket] = sum
	}
	for _, feature := range features {
		sum := totals[feature.Bucket]
		sum.final = float64(feature.Value)
		totals[feature.Bucket] = sum
	}
	for i := range tr.terms {
		term := &tr.terms[i]
		if sum := totals[term.Bucket]; math.Abs(sum.raw) > 1e-4 {
			term.Value = float32(float64(term.Value) * sum.final / sum.raw)
		}
	}
	return tr.terms
}
