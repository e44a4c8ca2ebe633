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
}

// New returns a Featurizer, or a *document.Error that says what is wrong with c.
func New(c Config) (*Featurizer, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	c.Crosses = slices.Clone(c.Crosses)
	f := &Featurizer{config: c, words: newScanner(&c, c.Tokenizer), characters: newScanner(&c, TokenizerWhitespace)}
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
	// trace is set by Terms, and told of every term.
	trace *trace
}

// buffers grow with the text.
type buffers struct {
	text    scanned
	units   []uint64 // the hashes of the words or characters
	grams   []uint64 // the hashes of the n-grams in the making
	batch   []uint64 // hashes on their way to the vector
	indexes []uint32
	room    []uint8
	crossed [2][]uint64
}

// largeText is the size past which buffers are let go once texts are small again.
const largeText = 256 << 10

// Append appends the features of doc's text and fields to dst, each bucket once.
// It allocates only to grow dst and s, or to remember a character or stem that is new.
func (f *Featurizer) Append(dst []document.Feature, doc *document.Document, s *Scratch) []document.Feature {
	if cap(s.text.buf) > largeText && textBytes(doc) < largeText/16 {
		s.buffers, s.vector.slots, s.vector.counts = buffers{}, nil, nil
	}
	s.vector.begin(dst, &f.config)
	f.addText(s, 0, doc.Text)
	if len(doc.Fields) > 0 {
		f.addFields(s, doc)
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

func (f *Featurizer) addText(s *Scratch, sp space, text string) {
	if text == "" {
		return
	}
	if f.config.NGrams.Max > 0 {
		f.addWords(s, sp, text)
	}
	if f.config.CharNGrams.Max > 0 {
		f.addCharacters(s, sp, text)
	}
}

// add puts terms of one kind and weight into the vector.
func (s *Scratch) add(sp space, kind Kind, hashes []uint64, weight float32) {
	if weight == 0 {
		return
	}
	s.vector.add(hashes, sp.salt(kind), weight)
	if s.trace != nil {
		s.trace.record(kind, hashes, sp.salt(kind), weight)
	}
}
