package hashing

import (
	"unsafe"

	"github.com/sluice/sluice/hashing/internal/fold"
	"github.com/sluice/sluice/internal/base/branchless"
)

type span = fold.Span

// A page is texts that are folded end to end, and cut into words together. One
// short text would keep a core waiting at every step; a page of them keeps it busy.
//
// Each text starts a block, and stands between two dummy words, which hold the
// places of the markers.
type page struct {
	buf     []byte
	blocks  []block
	texts   []extent // and one more, where the last ends
	words   []span
	symbols []span
	// shortWords are those of the texts that are short enough to have affixes.
	shortWords []span

	// The hashes of the symbols, of the words, of each word's pair and prefix, and of the short words' affixes.
	symbolHashes, units, pairs, prefixes, heads, tails []uint64
	hard                                               []uint32

	unmasked  []unmasked
	wayHashes []uint64 // of each unmasked word's disguise
	// Working memory for disguises.
	marks    []marks
	suspects []uint32
	spelled  []byte
	again    []stretch // what is read a second time
	gaps     gaps
	origins  fold.Origins // of one text
	runes    []rune
}

// An extent is where a text is on its page.
type extent struct {
	folded       span
	word, symbol int  // its first in each list, the dummy word included
	unmasked     int  // and in that of the unmasked words
	shortWord    int  // and in that of the short words
	title        int  // how many of its words are its title
	ascii        bool // offsets into the folded text hold for the original too
}

// filterWords has keep move some words to the front, a text at a time. It is given
// where to put them and which they are, and returns where it stopped.
func (p *page) filterWords(keep func(to, from, end int) int) {
	to, last := 0, len(p.texts)-1
	for k := range last {
		from := p.texts[k].word
		p.texts[k].word, to = to, keep(to, from, p.texts[k+1].word)
	}
	p.texts[last].word, p.words = to, p.words[:to]
}

// dropSingleCharacters removes the words of one character.
func (p *page) dropSingleCharacters() {
	words, buf := p.words, p.buf
	p.filterWords(func(to, from, end int) int {
		for _, word := range words[from:end] {
			words[to] = word
			to += branchless.One(word.End-word.Start > characterBytes(buf[word.Start]))
		}
		return to
	})
}

// dropJoinedWords removes all but the first of the words that each unmasked one replaces.
func (p *page) dropJoinedWords() {
	rest := p.unmasked
	p.filterWords(func(to, from, end int) int {
		for ; len(rest) > 0 && rest[0].from < end; rest = rest[1:] {
			to, from = to+copy(p.words[to:], p.words[from:rest[0].from+1]), rest[0].to
		}
		return to + copy(p.words[to:], p.words[from:end])
	})
}

// wordsOf returns where the k-th text's own words are in the lists.
func (p *page) wordsOf(k int) (from, to int) { return p.texts[k].word + 1, p.texts[k+1].word - 1 }

// loneWords returns the words of a page that has one text.
func (p *page) loneWords() []span { return p.words[1 : len(p.words)-1] }

// view returns a span of the folded text, valid until the page is used again.
func (p *page) view(at span) string { return unsafe.String(&p.buf[at.Start], at.End-at.Start) }

// characterBytes returns the length of the valid UTF-8 character that starts with lead.
func characterBytes(lead byte) uint32 { return uint32(lengths[lead>>4]) }

var lengths = [16]uint8{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4}
