// Package hashing turns a document into a signed sparse vector, with no vocabulary
// and no state: the same Config gives the same bits on every CPU and in every release.
//
// docs/hashing.md defines the result, and docs/pipeline.md describes the settings.
package hashing

import (
	"slices"

	"github.com/sluice/sluice/document"
)

// A Featurizer hashes documents. It is safe for concurrent use.
type Featurizer struct {
	config     Config
	words      scanner
	characters scanner  // for character n-grams
	pattern    *pattern // for TokenizerRegex
	lexicon    *lexicon // nil without stop words, lemmas and stemming
	prefix     part
	infixes    bool
}

// New returns a Featurizer, or a *document.Error that says what is wrong with c.
func New(c Config) (*Featurizer, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	c.Crosses = slices.Clone(c.Crosses)
	f := &Featurizer{config: c, words: newScanner(&c, c.Tokenizer), characters: newScanner(&c, TokenizerWhitespace)}
	f.prefix, f.infixes = affix(c.PrefixLength, false), c.hasInfixes()
	var err error
	if c.Tokenizer == TokenizerRegex {
		if f.pattern, err = newPattern(c.TokenPattern); err != nil {
			return nil, err
		}
	}
	if f.lexicon, err = newLexicon(&c, &f.characters); err != nil {
		return nil, err
	}
	return f, nil
}

// Scratch is the working memory of Append. The zero value is ready for use with
// any Featurizer, by one goroutine at a time.
type Scratch struct {
	buffers
	vector vector
	plan   plan
	// trace is set by Terms, and told of every term.
	trace *trace
}

// buffers grow with the text.
type buffers struct {
	// own has documents' own texts, and aside one field or one text's characters.
	own, aside page
	texts      []string
	units      []uint64 // the hashes of characters
	grams      []uint64 // the hashes of the n-grams in the making
	batch      []uint64 // hashes on their way to the vector
	room       []uint8
	crossed    [2][]uint64
	given      document.Batch // the fields of a document that came in no batch
}

const (
	// pageBytes of text, with their lists, fit a core's nearest cache.
	pageBytes = 2 << 10
	// largeText is the size past which buffers are let go once texts are small again.
	largeText = 256 << 10
)

// Append appends the features of doc's text and fields to dst, each bucket once.
// It allocates only to grow dst and s, or to remember a character or stem that is new.
func (f *Featurizer) Append(dst []document.Feature, doc *document.Document, s *Scratch) []document.Feature {
	s.trim(textBytes(doc))
	s.vector.configure(&f.config)
	f.read(&s.own, s.trace, doc.Text)
	return f.appendRead(dst, doc.Text, s.fieldsOf(doc), s, 0)
}

// Vectors holds the features of a run of documents, end to end.
type Vectors struct {
	Features []document.Feature
	// Ends says where each document's features end.
	Ends []int
}

// Reset empties v, and keeps its memory.
func (v *Vectors) Reset() { v.Features, v.Ends = v.Features[:0], v.Ends[:0] }

// Start returns where the i-th document's features start.
func (v *Vectors) Start(i int) int {
	if i == 0 {
		return 0
	}
	return v.Ends[i-1]
}

// Of returns the i-th document's features. Appending to them leaves the others alone.
func (v *Vectors) Of(i int) []document.Feature { return slices.Clip(v.Features[v.Start(i):v.Ends[i]]) }

// AppendAll adds to v what Append gives for each document. On short texts it is much quicker.
func (f *Featurizer) AppendAll(v *Vectors, docs []*document.Document, s *Scratch) {
	f.appendPages(v, s, 0, len(docs),
		func(i int) string { return docs[i].Text },
		func(i int) int { return textBytes(docs[i]) },
		func(i int) fields { return s.fieldsOf(docs[i]) })
}

// AppendRows is AppendAll for a batch's rows, from one up to another.
func (f *Featurizer) AppendRows(v *Vectors, rows *document.Batch, from, to int, s *Scratch) {
	s.plan.start(rows)
	s.vector.configure(&f.config)
	// Events have no text of their own, and so need no pages.
	for from < to && rows.Text(from) == "" {
		if s.large() {
			s.trim(rows.TextBytes(from))
		}
		if end := f.appendPlain(v, rows, from, to, s); end > from {
			from = end
		} else {
			v.Features = f.appendRead(v.Features, "", fields{rows, from}, s, 0)
			v.Ends, from = append(v.Ends, len(v.Features)), from+1
		}
		v.makeRoom(to - from)
	}
	f.appendPages(v, s, from, to, rows.Text, rows.TextBytes, func(i int) fields { return fields{rows, i} })
}

func (f *Featurizer) appendPages(v *Vectors, s *Scratch, from, to int, textOf func(int) string, sizeOf func(int) int, fieldsOf func(int) fields) {
	s.vector.configure(&f.config)
	for from < to {
		s.trim(sizeOf(from))
		texts, size := s.texts[:0], 0
		for i := from; i < to; i++ {
			text := textOf(i)
			if size += len(text) + blockBytes/2; size > pageBytes && len(texts) > 0 {
				break
			}
			texts = append(texts, text)
		}
		f.read(&s.own, nil, texts...)
		for k, text := range texts {
			v.Features = f.appendRead(v.Features, text, fieldsOf(from+k), s, k)
			v.Ends = append(v.Ends, len(v.Features))
		}
		clear(texts)
		s.texts, from = texts, from+len(texts)
		v.makeRoom(to - from)
	}
}

// makeRoom provides for more documents like those so far. Left to append, a large
// batch would allocate five times its size on the way.
func (v *Vectors) makeRoom(documents int) {
	if n := len(v.Features); cap(v.Features)-n < 2*pageBytes && documents > 0 {
		v.Features = slices.Grow(v.Features, min(n/len(v.Ends)*documents*9/8, 8*n))
	}
}

func (s *Scratch) large() bool { return cap(s.own.buf)+cap(s.aside.buf) > largeText }

func (s *Scratch) trim(nextBytes int) {
	if s.large() && nextBytes < largeText/16 {
		s.buffers, s.vector.slots, s.vector.counts, s.vector.runs = buffers{}, nil, nil, [len(s.vector.runs)]run{}
	}
}

// appendRead is Append for a document whose text is the k-th on s.own.
func (f *Featurizer) appendRead(dst []document.Feature, text string, fs fields, s *Scratch, k int) []document.Feature {
	s.vector.begin(dst)
	f.addText(s, 0, text, &s.own, k)
	f.addIdentifier(s, 0, text, &s.own, k)
	if fs.rows != nil {
		f.addFields(s, text, fs)
	}
	return s.vector.finish()
}

func textBytes(doc *document.Document) int {
	size := len(doc.Text)
	for i := range doc.Fields {
		size += len(doc.Fields[i].Text)
	}
	return size
}

// addText adds the terms of a text that was read as the k-th on p.
func (f *Featurizer) addText(s *Scratch, sp space, text string, p *page, k int) {
	if text == "" {
		return
	}
	c := &f.config
	if c.NGrams.Max > 0 {
		f.addWords(s, sp, p, k)
		s.vector.place()
	}
	switch {
	case c.CharNGrams.Max > 0 && c.NGrams.Max == 0:
		f.addCharacters(s, sp, text, c.CharNGrams, c.CharNGramsAcrossWords, 1)
	case c.CharNGrams.Max > 0:
		f.addCharacters(s, sp, text, c.CharNGrams, c.CharNGramsAcrossWords, c.CharNGramWeight)
	}
}

// add puts terms of one kind and weight into the vector.
func (s *Scratch) add(sp space, kind Kind, hashes []uint64, weight float32) {
	s.queue(sp, kind, hashes, weight)
	s.vector.place()
}

// queue is add for hashes that stay as they are until the vector places them.
func (s *Scratch) queue(sp space, kind Kind, hashes []uint64, weight float32) {
	if weight == 0 || !s.vector.hasRoom(len(hashes)) || s.trace != nil {
		s.queueSlowly(kind, run{hashes: hashes, salt: sp.salt(kind), weight: weight})
		return
	}
	s.vector.queue(hashes, sp.salt(kind), weight)
}

func (s *Scratch) queueSlowly(kind Kind, r run) {
	if r.weight == 0 {
		return
	}
	for some := range slices.Chunk(r.hashes, chunk) {
		if !s.vector.hasRoom(len(some)) {
			s.vector.place()
		}
		s.vector.queue(some, r.salt, r.weight)
	}
	if s.trace != nil {
		s.trace.record(kind, r)
	}
}
