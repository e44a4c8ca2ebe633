package hashing

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/segmentio/asm/ascii"

	"github.com/sluice/sluice/hashing/internal/fold"
	"github.com/sluice/sluice/internal/scratch"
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

	// The hashes of the symbols, of the words, and of each word's pair and parts.
	symbolHashes, units, pairs, prefixes, heads, tails []uint64
	hard                                               []uint32
}

// An extent is where a text is on its page.
type extent struct {
	folded       span
	word, symbol int  // its first in each list, the dummy word included
	ascii        bool // offsets into the folded text hold for the original too
}

const (
	dummy = "xxx"
	lead  = dummy + " "
	// trail fills the last block, and lets two 8-byte words be loaded at any token.
	trail   = " " + dummy + "                                                                                "
	padding = 16
)

// A scanner folds text and tells what its bytes are.
type scanner struct {
	table   *fold.Table
	classes *byteClasses
}

func newScanner(c *Config, tokenizer Tokenizer) scanner {
	rules := fold.Rules{Case: c.FoldCase, NFKC: c.NFKC, Accents: c.FoldAccents, Tidy: c.NFKC || c.Tokenizer == TokenizerDefault}
	isWord, isSymbol := func(c byte) bool { return c > ' ' || c < '\t' || '\r' < c && c < 0x1C }, func(byte) bool { return false }
	switch tokenizer {
	case TokenizerDefault:
		rules.Layout = fold.Segmented
		isWord, isSymbol = isAlphanumeric, func(c byte) bool { return ' ' < c && c < 0x7F }
	case TokenizerSklearn:
		rules.Layout = fold.Alphanumeric
		isWord = func(c byte) bool { return isAlphanumeric(c) || c == '_' }
	}
	return scanner{fold.For(rules), newByteClasses(c.FoldCase, isWord, isSymbol)}
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }

// fold lays the texts out on p, and returns the number of their symbols.
func (sc *scanner) fold(p *page, texts ...string) (symbols int) {
	buf := p.buf[:0]
	p.texts = scratch.Resize(p.texts, len(texts)+1)
	for k, text := range texts {
		buf = append(buf, lead...)
		e := &p.texts[k]
		e.folded.Start, e.ascii = uint32(len(buf)), ascii.ValidString(text)
		if e.ascii {
			buf = append(buf, text...)
		} else {
			buf = sc.table.Append(buf, text)
		}
		e.folded.End = uint32(len(buf))
		buf = append(buf, trail...)[:(len(buf)+len(lead))&^(blockBytes-1)+blockBytes]
	}
	blocks := len(buf) / blockBytes
	p.texts[len(texts)].folded.Start = uint32(len(buf))
	p.buf, p.blocks = buf[:len(buf)+padding], scratch.Resize(p.blocks, blocks+1)
	p.blocks[blocks] = block{}
	return classify(p.buf, p.blocks[:blocks], sc.classes)
}

// scan folds the texts, and lists their words and symbols.
func (sc *scanner) scan(p *page, texts ...string) {
	p.symbols = scratch.Resize(p.symbols, sc.fold(p, texts...)+slack)
	p.words = scratch.Resize(p.words, len(p.buf)/2+slack)
	flagged := p.separateFlagged()
	findSpans(p.buf, p.blocks, p.words, p.symbols)
	for k := range p.texts {
		e := &p.texts[k]
		first := &p.blocks[e.folded.Start/blockBytes]
		e.word, e.symbol = int(first.edgesBefore/2), int(first.symbolsBefore)
	}
	end := &p.texts[len(texts)]
	p.words, p.symbols = p.words[:end.word], p.symbols[:end.symbol]
	if flagged {
		for i, symbol := range p.symbols {
			start := symbol.Start + uint32(count(p.buf[symbol.Start] == fold.SymbolFlag))
			p.symbols[i] = span{Start: start, End: start + characterBytes(p.buf[start])}
		}
	}
}

// separateFlagged takes the bytes of flagged symbols out of the word bits, and reports
// whether there were any.
func (p *page) separateFlagged() (found bool) {
	for at, end := 0, len(p.buf)-padding; ; found = true {
		next := bytes.IndexByte(p.buf[at:end], fold.SymbolFlag)
		if next < 0 {
			return found
		}
		at += next + 1
		mask, shift := uint64(1)<<characterBytes(p.buf[at])-1, at%blockBytes
		p.blocks[at/blockBytes].word &^= mask << shift
		p.blocks[at/blockBytes+1].word &^= mask >> 1 >> (63 - shift)
	}
}

// match folds the texts, and lists the matches of a pattern as their words.
func (sc *scanner) match(p *page, pattern *pattern, texts []string) {
	sc.fold(p, texts...)
	placeholder := fillers[0]
	p.words, p.symbols = p.words[:0], p.symbols[:0]
	for k := range p.texts {
		e := &p.texts[k]
		if e.word, e.symbol = len(p.words), 0; k < len(texts) {
			p.words = append(pattern.find(append(p.words, placeholder), p.buf, e.folded), placeholder)
		}
	}
	p.words, p.symbols = slices.Grow(p.words, slack), slices.Grow(p.symbols, slack)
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
			to += count(word.End-word.Start > characterBytes(buf[word.Start]))
		}
		return to
	})
}

// wordsOf returns where the k-th text's own words are in the lists.
func (p *page) wordsOf(k int) (from, to int) { return p.texts[k].word + 1, p.texts[k+1].word - 1 }

func (p *page) wordCount(k int) int { return p.texts[k+1].word - p.texts[k].word - 2 }

// loneWords returns the words of a page that has one text.
func (p *page) loneWords() []span { return p.words[1 : len(p.words)-1] }

// view returns a span of the folded text, valid until the page is used again.
func (p *page) view(at span) string { return unsafe.String(&p.buf[at.Start], at.End-at.Start) }

// characterBytes returns the length of the valid UTF-8 character that starts with lead.
func characterBytes(lead byte) uint32 { return uint32(lengths[lead>>4]) }

var lengths = [16]uint8{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4}

// count is 1 for true. Adding it to an index filters a list without a branch.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
