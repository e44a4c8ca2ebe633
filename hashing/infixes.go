package hashing

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/scratch"
)

// Most languages inflect and compound far more than English, so a short text shares few whole
// words with the examples. It gets the insides of its words too. That doubles its features,
// which English, logs and long texts are spared, since they gain little.

const (
	infixLength = 4
	// Infixes are for a text of at most so many words and bytes in those, and more than 3.5 bytes a word.
	infixWords     = 64
	infixBytes     = 2048
	leastHalfBytes = 7
	// In fewer words of ASCII, the lack of English ones means nothing.
	leastTellingWords = 6
	// A text is English if more than one word in englishOneIn is, and no prose if more than one in numbersOneIn ends in a digit.
	englishOneIn = 12
	numbersOneIn = 5
)

// englishWords are frequent in English, and rare in most other languages.
var englishWords = strings.Fields(`about after all and any are at be been but by can could did does don't for from get go got had has have
	he her his how i i'm if into is it it's its just know like more my new not now of one or our out over said she some than that the
	their them there they this to up was we were what when where which who why will with would you your`)

// A wordSet knows a few words by their hashes, in less memory than would crowd a page out of the cache.
type wordSet struct {
	places [1 << 11]uint8
	hashes [256]uint64
}

// placeOf takes bits in which no two of englishWords agree.
func placeOf(hash uint64) uint64 { return hash >> 17 % uint64(len(wordSet{}.places)) }

func (s *wordSet) has(hash uint64) bool { return s.hashes[s.places[placeOf(hash)]] == hash }

var englishSet = func() (s wordSet) {
	for i, word := range englishWords {
		s.places[placeOf(hashString(word))], s.hashes[i] = uint8(i), hashString(word)
	}
	return s
}()

// hasInfixes reports whether any text can get them. Settings made for English say that none will need them.
func (c *Config) hasInfixes() bool {
	return c.InfixWeight > 0 && c.NGrams.Min == 1 && c.CharNGrams.Max == 0 && c.Stem != "english" && !slices.Contains(c.StopWords, "the")
}

// needsInfixes reports whether the k-th text is short prose in a language other than English.
// Only its words may matter, since saving a file again changes what lies between them.
func (p *page) needsInfixes(k int) bool {
	from, to := p.wordsOf(k)
	words := p.words[from:to]
	if len(words) == 0 || len(words) > infixWords {
		return false
	}
	// A script without spaces has words of one character.
	if middle := words[len(words)/2]; middle.End-middle.Start == wideBytes[p.buf[middle.Start]>>4] {
		return false
	}
	found := 0
	for _, hash := range p.units[from:to] {
		found += branchless.One(englishSet.has(hash))
	}
	if found*englishOneIn > len(words) {
		return false
	}
	numbers, size := 0, 0
	for _, word := range words {
		numbers, size = numbers+branchless.One(p.buf[word.End-1]-'0' < 10), size+int(word.End-word.Start)
	}
	return numbers*numbersOneIn <= len(words) && 2*size > len(words)*leastHalfBytes && size <= infixBytes &&
		(len(words) >= leastTellingWords || slices.ContainsFunc(words, func(word span) bool { return !isASCII(p.buf[word.Start:word.End]) }))
}

// hashInfixes returns the heads of the k-th text's words, and their infixes.
func (s *Scratch) hashInfixes(p *page, k int) (heads, infixes []uint64) {
	from, to := p.wordsOf(k)
	words := p.words[from:to]
	s.batch = scratch.Resize(s.batch, infixWords+infixBytes+slack)
	heads, infixes, n := s.batch[:len(words)], s.batch[len(words):], 0
	for i, word := range words {
		// The window holds the low 16 bits of the last four characters.
		window, characters, headEnd := uint64(0), 0, word.Start
		for at, r := range p.view(word) {
			window = window<<16 | uint64(uint16(r))
			if characters == affixLength {
				headEnd += uint32(at)
			}
			characters++
			infixes[n] = avalanche(window)
			n += branchless.One(characters >= infixLength)
		}
		heads[i] = hashSpan(p.buf, span{Start: word.Start, End: headEnd})
	}
	return heads, infixes[:n]
}

// describeInfixes places each at its whole word, as prefixes are.
func (tr *trace) describeInfixes(p *page) {
	if !tr.describing() {
		return
	}
	word, rest := -1, ""
	tr.describe(func(int) (string, span) {
		for utf8.RuneCountInString(rest[:min(len(rest), infixLength*utf8.UTFMax)]) < infixLength {
			word++
			rest = p.view(p.loneWords()[word])
		}
		end := uint32(0)
		for range infixLength {
			end += characterBytes(rest[end])
		}
		infix := rest[:end]
		rest = rest[characterBytes(rest[0]):]
		return infix, tr.words[word]
	})
}
