package hashing

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/hashing/internal/memo"
)

// maxStemBytes keeps what is no word of any language away from the stemmers.
const maxStemBytes = 96

// A lexicon removes and replaces words. It knows them by their hashes.
type lexicon struct {
	stop   map[uint64]struct{}
	lemmas map[uint64]string
	stem   *memo.Func
}

// newLexicon folds c's word lists with sc, so that they match folded text.
func newLexicon(c *Config, sc *scanner) (*lexicon, error) {
	if len(c.StopWords) == 0 && len(c.Lemmas) == 0 && c.Stem == "" {
		return nil, nil
	}
	l := &lexicon{stop: make(map[uint64]struct{}, len(c.StopWords)), lemmas: make(map[uint64]string, len(c.Lemmas))}
	var t scanned
	folded := func(word string) string {
		sc.fold(&t, word)
		if view := t.view(span{End: uint32(t.size)}); view != word {
			return strings.Clone(view)
		}
		return word
	}
	stopWords := c.StopWords
	if slices.Contains(stopWords, EnglishList) {
		stopWords = append(EnglishStopWords(), stopWords...)
	}
	for _, word := range stopWords {
		l.stop[hashString(folded(word))] = struct{}{}
	}
	for word, lemma := range c.Lemmas {
		if lemma = folded(lemma); lemma == "" {
			return nil, invalid("the lemma of %q is empty; to remove a word, make it a stop word", word)
		}
		// Of entries that fold alike the least lemma wins, whatever the map's order.
		key := hashString(folded(word))
		if other, ok := l.lemmas[key]; !ok || lemma < other {
			l.lemmas[key] = lemma
		}
	}
	if c.Stem != "" {
		if l.stem = rememberingStemmers()[c.Stem]; l.stem == nil {
			return nil, invalid("there is no stemmer for %q; choose from %s", c.Stem, strings.Join(StemLanguages(), ", "))
		}
	}
	return l, nil
}

func (l *lexicon) dropStopWords(s *Scratch) {
	if len(l.stop) == 0 {
		return
	}
	words, n := s.text.words, 0
	for i, word := range words {
		hash := s.units[i+1]
		_, stop := l.stop[hash]
		words[n], s.units[n+1] = word, hash
		n += count(!stop)
	}
	s.text.words, s.units = words[:n], append(s.units[:n+1], endMarker)
}

// rewrite points each word that has a lemma or a stem at it, after the folded text.
func (l *lexicon) rewrite(s *Scratch) {
	if len(l.lemmas) == 0 && l.stem == nil {
		return
	}
	t := &s.text
	for i, at := range t.words {
		word, changed := l.lemmas[s.units[i+1]]
		if !changed {
			word = t.view(at)
		}
		if l.stem != nil && len(word) <= maxStemBytes {
			word, changed = l.stem.Get(word), true
		}
		if changed {
			t.words[i] = span{Start: uint32(len(t.buf)), End: uint32(len(t.buf) + len(word))}
			t.buf = append(t.buf, word...)
		}
	}
	t.buf = append(t.buf, make([]byte, padding)...)
	t.ascii = false // a lemma need not be
	s.hashWords()
}
