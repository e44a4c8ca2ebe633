package hashing

import (
	"github.com/cespare/xxhash/v2"
)

// tokenize leaves text's final words in s.text, and their hashes in s.units between
// the two markers.
func (f *Featurizer) tokenize(s *Scratch, text string) {
	t := &s.text
	switch f.config.Tokenizer {
	case TokenizerRegex:
		f.words.fold(t, text)
		t.words, t.symbols = f.pattern.find(t.words[:0], t.buf[:t.size]), t.symbols[:0]
	case TokenizerSklearn:
		f.words.scan(t, text)
		t.dropSingleCharacters()
	default:
		f.words.scan(t, text)
	}
	s.hashWords()
	if f.lexicon != nil {
		f.lexicon.dropStopWords(s)
	}
	if s.trace != nil {
		s.trace.locate(t, &f.words, text)
	}
	if f.lexicon != nil {
		f.lexicon.rewrite(s)
	}
}

func (s *Scratch) hashWords() {
	n := len(s.text.words)
	s.units = resize(s.units, n+2)
	s.units[0], s.units[n+1] = startMarker, endMarker
	s.hashSpans(s.units[1:n+1], s.text.words)
}

// hashSpans sets each hash to hashString of its span. All are first hashed as if
// short, and the long ones again, so that no branch depends on a word's length.
func (s *Scratch) hashSpans(hashes []uint64, spans []span) {
	s.indexes = resize(s.indexes, len(spans)+8)
	buf := s.text.buf
	for _, i := range s.indexes[:hashShort(hashes, s.indexes, buf, spans)] {
		at := spans[i]
		if size := at.End - at.Start; size <= 16 {
			h := absorb(prime5+16, load(buf, at.Start))
			hashes[i] = avalanche(absorb(h, load(buf, at.Start+8)&firstBytes[(size-8)&15]))
		} else {
			hashes[i] = xxhash.Sum64(buf[at.Start:at.End])
		}
	}
}

// hashShortGo hashes the first eight bytes of each span, lists the longer spans in
// long, and returns their number. long needs room for eight more than all.
func hashShortGo(hashes []uint64, long []uint32, buf []byte, spans []span) int {
	n := 0
	hashes = hashes[:len(spans)]
	for i, at := range spans {
		size := at.End - at.Start
		hashes[i] = avalanche(absorb(prime5+8, load(buf, at.Start)&firstBytes[min(size, 8)]))
		long[n] = uint32(i)
		n += count(size > 8)
	}
	return n
}

func (f *Featurizer) addWords(s *Scratch, sp space, text string) {
	c := &f.config
	f.tokenize(s, text)
	words := s.units[1 : len(s.units)-1]
	if c.NGrams.Min == 1 {
		s.add(sp, KindWord, words, 1)
		s.trace.describeWords(&s.text)
		f.addExtras(s, sp)
	}
	if len(words) == 0 {
		return
	}
	if c.Markers {
		words = s.units
	}
	s.grams = resize(s.grams, len(words))
	grams := words
	for n := 2; n <= min(c.NGrams.Max, len(words)); n++ {
		grams = extend(s.grams, grams, words[n-1:])
		if n >= c.NGrams.Min {
			s.add(sp, KindNGram, grams, c.NGramWeight)
			s.trace.describeNGrams(&s.text, n, c.Markers, nil)
		}
	}
	if !s.text.ascii && c.UnspacedTrigrams && c.NGrams.Max == 2 && c.Tokenizer == TokenizerDefault {
		f.addUnspacedTrigrams(s, sp)
	}
}

// addUnspacedTrigrams knows the words of unspaced scripts by their form: one
// character of three bytes or more. s.grams must hold the bigrams.
func (f *Featurizer) addUnspacedTrigrams(s *Scratch, sp space) {
	t, hashes := &s.text, s.units[1:]
	s.indexes = resize(s.indexes, len(t.words))
	firsts, buf, n := s.indexes, t.buf, 0
	recent := 0 // a bit for each word, set if it is such a character
	for i, word := range t.words {
		lead := buf[word.Start]
		recent = recent<<1 | count(lead >= 0xE0)&count(word.End-word.Start == 3+uint32(lead>>4&1))
		firsts[n] = uint32(i - 2)
		n += count(recent&7 == 7)
	}
	s.batch = resize(s.batch, n)
	trigrams, bigrams := s.batch, s.grams[count(f.config.Markers):]
	for j, i := range firsts[:n] {
		trigrams[j] = chain(bigrams[i], hashes[i+2])
	}
	s.add(sp, KindNGram, s.batch, f.config.NGramWeight)
	s.trace.describeNGrams(t, 3, false, firsts)
}

// extend chains each unit onto the n-gram of the same index. dst may be grams.
func extend(dst, grams, units []uint64) []uint64 {
	dst, grams = dst[:len(units)], grams[:len(units)]
	for i, unit := range units {
		dst[i] = chain(grams[i], unit)
	}
	return dst
}
