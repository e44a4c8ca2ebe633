package embedding

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/singleflight"

	"github.com/sluice/sluice/document"
)

// WordVectors averages the vectors of a document's words, weighted by IDF.
//
// The IDF is estimated from a word's place in the file, which lists frequent
// words first. So a document's vector depends on nothing but its text and the
// file: not on what was learned before it, nor on how batches were cut.
type WordVectors struct {
	name, path string
	loading    singleflight.Group
	table      atomic.Pointer[table]
}

// NewWordVectors returns a source for a GloVe, word2vec or fastText text file,
// gzipped if its name ends in .gz. It reads the file once, on first use.
func NewWordVectors(name, path string) *WordVectors {
	return &WordVectors{name: name, path: path}
}

// Fingerprint returns a hash of the file's words and numbers.
func (w *WordVectors) Fingerprint(ctx context.Context) (string, error) {
	t, err := w.load(ctx)
	if err != nil {
		return "", err
	}
	return t.fingerprint, nil
}

// Fill implements Source.
func (w *WordVectors) Fill(ctx context.Context, fingerprint string, docs []*document.Document) error {
	t, err := w.load(ctx)
	if err != nil {
		return err
	}
	if t.fingerprint != fingerprint {
		return document.Errorf(document.Invalid,
			"the word vectors %q are not those that this model was created with; restart Sluice with the original file, or create a new model", w.name)
	}
	block := make([]float32, len(docs)*t.dimensions)
	for _, doc := range docs {
		if len(doc.Vector) > 0 {
			continue
		}
		doc.Vector, block = block[:t.dimensions:t.dimensions], block[t.dimensions:]
		for text := range texts(doc) {
			t.addText(doc.Vector, text)
		}
		normalize(doc.Vector)
	}
	return nil
}

// load reads the file if need be. A caller that gives up does not stop the
// reading, and a failure is not remembered, so a mended file needs no restart.
func (w *WordVectors) load(ctx context.Context) (*table, error) {
	if t := w.table.Load(); t != nil {
		return t, nil
	}
	done := w.loading.DoChan("", func() (any, error) {
		if w.table.Load() != nil {
			return nil, nil
		}
		t, err := openTable(w.path)
		w.table.Store(t)
		return nil, err
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-done:
		if result.Err != nil {
			return nil, document.Errorf(document.Invalid, "the word vectors %q cannot be read: %v", w.name, result.Err)
		}
		return w.table.Load(), nil
	}
}

// idf estimates a word's inverse document frequency from its rank, counted
// from 1. By Zipf's law its frequency falls as 1/rank.
func idf(rank int) float32 { return float32(math.Log(1 + float64(rank))) }

// addText adds the text's weighted words to sum. Files differ in how their
// words were cut, so "e-mail" is tried whole before its parts are.
func (t *table) addText(sum []float32, text string) {
	for piece := range strings.FieldsSeq(text) {
		piece = strings.TrimFunc(piece, unicode.IsPunct)
		if t.addWord(sum, piece) {
			continue
		}
		for word := range strings.FieldsFuncSeq(piece, separates) {
			if len(word) == len(piece) || !t.addWord(sum, word) {
				t.addUnspaced(sum, word)
			}
		}
	}
}

func separates(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

func (t *table) addWord(sum []float32, word string) bool {
	entry, ok := t.words[word]
	if !ok {
		if entry, ok = t.words[strings.ToLower(word)]; !ok {
			return false
		}
	}
	for i, x := range entry.vector[:len(sum)] {
		sum[i] += float32(entry.idf * x) // rounded, so that no CPU fuses it
	}
	return true
}

// unspaced lists the scripts that are written without spaces between words.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// longestUnspaced is the most characters that a word of such a script may have.
const longestUnspaced = 8

// addUnspaced cuts text in such a script into the longest words that the file has.
func (t *table) addUnspaced(sum []float32, run string) {
	for run != "" {
		r, step := utf8.DecodeRuneInString(run)
		if r >= utf8.RuneSelf && unicode.In(r, unspaced...) {
			for end, n := step, 1; n < longestUnspaced && end < len(run); n++ {
				_, size := utf8.DecodeRuneInString(run[end:])
				end += size
				if _, ok := t.words[run[:end]]; ok {
					step = end
				}
			}
			t.addWord(sum, run[:step])
		}
		run = run[step:]
	}
}
