package hashing

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/hashing/internal/memo"
	"github.com/sluice/sluice/internal/numbering"
)

// maxStemBytes keeps what is no word of any language away from the stemmers.
const maxStemBytes = 96

// A lexicon removes and replaces words. It knows them by their hashes.
type lexicon struct {
	stop   *numbering.Keys // nil if there are none
	lemmas map[uint64]string
	stem   *memo.Func
}

// newLexicon folds c's word lists with sc, so that they match folded text.
func newLexicon(c *Config, sc *scanner) (*lexicon, error) {
	if len(c.StopWords) == 0 && len(c.Lemmas) == 0 && c.Stem == "" {
		return nil, nil
	}
	l := &lexicon{lemmas: make(map[uint64]string, len(c.Lemmas))}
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
	if len(stopWords) > 0 {
		l.stop = new(numbering.Keys)
		l.stop.Reserve(4 * len(stopWords)) // most other words then meet an empty slot
	}
	for _, word := range stopWords {
		l.stop.Add(hashString(folded(word)))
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
	if l.stop == nil {
		return
	}
	words, n := s.text.words, 0
	for i, word := range words {
		hash := s.units[i+1]
		stop := l.stop.Find(hash) >= 0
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
	if l.stem != nil {
		l.stem.Prefetch(s.units)
	}
	buf := t.buf
	for i, at := range t.words {
		word, hash, changed := t.view(at), s.units[i+1], false
		if len(l.lemmas) > 0 {
			if lemma, ok := l.lemmas[hash]; ok {
				word, hash, changed = lemma, hashString(lemma), true
			}
		}
		if l.stem != nil && len(word) <= maxStemBytes {
			word, changed = l.stem.GetHashed(word, hash), true
		}
		if changed {
			t.words[i] = span{Start: uint32(len(buf)), End: uint32(len(buf) + len(word))}
			buf = append(buf, word...)
		}
	}
	end := len(buf)
	buf = append(buf, make([]byte, padding)...)
	for at := len(t.buf); at < end && t.ascii; at += 8 { // a lemma or a stem need not be
		t.ascii = load(buf, uint32(at))&highBits == 0
	}
	t.buf = buf
	s.hashWords()
}
