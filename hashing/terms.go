package hashing

import (
	"math"
	"strings"
	"sync"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/numbering"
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
	// for a category, a number, a time, an IP address or a cross.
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

// A tracer is the working memory of the calls that report terms.
type tracer struct {
	Scratch
	tracing  trace
	shares   shares
	features []document.Feature
}

var tracers = sync.Pool{New: func() any { return new(tracer) }}

func (t *tracer) follow(f *Featurizer, visit func(*Term), shares *shares) {
	t.trace = &t.tracing
	t.tracing.visit, t.tracing.shares, t.tracing.term, t.tracing.names = visit, shares, Term{FieldIndex: -1}, nil
	t.tracing.placement = placementOf(&f.config)
}

func (t *tracer) run(f *Featurizer, doc *document.Document, visit func(*Term), shares *shares) {
	t.follow(f, visit, shares)
	t.tracing.fields = doc.Fields
	t.features = f.Append(t.features[:0], doc, &t.Scratch)
}

func (t *tracer) release() {
	t.tracing.visit, t.tracing.fields, t.tracing.term = nil, nil, Term{}
	tracers.Put(t)
}

// Tokens returns the words from which text's word n-grams are formed.
func (f *Featurizer) Tokens(text string) []Token {
	t := tracers.Get().(*tracer)
	t.follow(f, func(*Term) {}, nil)
	f.tokenize(&t.own, t.trace, text)
	folded, words := string(t.own.buf), t.own.loneWords()
	tokens := make([]Token, len(words))
	for i, word := range words {
		origin := t.tracing.words[i]
		tokens[i] = Token{folded[word.Start:word.End], int(origin.Start), int(origin.End)}
	}
	t.release()
	return tokens
}

// EstimateTerms says, from sizes alone, about how many terms doc could have at worst.
// Prose has far fewer; only characters that NFKC spells out as words can give more.
func (f *Featurizer) EstimateTerms(doc *document.Document) int {
	c := &f.config
	sizes := func(r Range) int { return r.Max - r.Min + branchless.One(r.Max > 0) }
	fromBytes := textBytes(doc) * (sizes(c.NGrams) + 1 + 3*sizes(c.CharNGrams)) / 2
	asIdentifier := func(text string) int {
		text = strings.TrimSpace(text)
		return sizes(identifierNGrams) * len(text) * branchless.One(c.IdentifierWeight > 0 && len(text) <= identifierBytes)
	}
	fromBytes += asIdentifier(doc.Text)
	for i := range doc.Fields {
		switch field := &doc.Fields[i]; field.Kind {
		case document.KindURL:
			fromBytes += min(len(field.Text), trigramBytes)
		case document.KindText:
			fromBytes += asIdentifier(field.Text)
		}
	}
	return fromBytes + f.Pairs(len(doc.Fields)) + len(doc.Fields)*(1+2*len(binShifts)) + len(c.Crosses)*crossValues*crossValues
}

// Pairs returns the most terms that CrossAll gives a document with so many fields.
func (f *Featurizer) Pairs(fields int) int {
	paired := min(fields, MaxPairedFields) * branchless.One(f.config.CrossAll)
	return paired * (paired - 1) / 2
}

// Terms lists every occurrence of every feature of doc. The values of a bucket's
// terms add up to what Append gives it. It is several times slower than Append.
func (f *Featurizer) Terms(doc *document.Document) []Term {
	var terms []Term
	f.EachTerm(doc, func(term *Term) {
		terms = append(terms, *term)
		terms[len(terms)-1].Text = strings.Clone(term.Text)
	})
	return terms
}

// EachTerm visits what Terms would list, without holding it all. A term and its Text
// are valid only during the visit.
func (f *Featurizer) EachTerm(doc *document.Document, visit func(*Term)) {
	t := tracers.Get().(*tracer)
	t.shares.buckets.Reset()
	t.shares.totals, t.shares.presence = t.shares.totals[:0], f.config.TF == TFPresence
	t.run(f, doc, nil, &t.shares)
	for _, feature := range t.features {
		t.shares.totals[t.shares.buckets.Find(uint64(feature.Bucket))].final = float64(feature.Value)
	}
	t.run(f, doc, visit, &t.shares)
	t.release()
}

// EachRawTerm is EachTerm at half the cost: a term's Value is its own signed weight,
// whatever else falls in its bucket.
func (f *Featurizer) EachRawTerm(doc *document.Document, visit func(*Term)) {
	t := tracers.Get().(*tracer)
	t.run(f, doc, visit, nil)
	t.release()
}

// EachPlacedTerm is EachRawTerm for a caller who goes by Start and End. It leaves out
// the Text of word n-grams, which takes long to spell.
func (f *Featurizer) EachPlacedTerm(doc *document.Document, visit func(*Term)) {
	t := tracers.Get().(*tracer)
	t.tracing.placesOnly = true
	t.run(f, doc, visit, nil)
	t.tracing.placesOnly = false
	t.release()
}

// shares divides each bucket's final value among its terms, in proportion to their weights.
type shares struct {
	presence bool
	buckets  numbering.Keys
	totals   []total
}

type total struct {
	first      uint64 // the hash of the bucket's first term
	raw, final float64
}

func (s *shares) add(hash uint64, term document.Feature) {
	i, isNew := s.buckets.Add(uint64(term.Bucket))
	if isNew {
		s.totals = append(s.totals, total{first: hash})
	}
	if sum := &s.totals[i]; !s.presence || hash == sum.first {
		sum.raw += float64(term.Value)
	}
}

func (s *shares) of(hash uint64, term document.Feature) float32 {
	switch sum := &s.totals[s.buckets.Find(uint64(term.Bucket))]; {
	case s.presence && hash != sum.first:
		return 0
	case math.Abs(sum.raw) > 1e-4:
		return float32(float64(term.Value) * sum.final / sum.raw)
	}
	return term.Value
}
