package hashing

import (
	"math/bits"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/hashing/internal/fold"
)

type span = fold.Span

// padding is the least number of spaces after folded text, so that two whole
// 8-byte words can be loaded at any token.
const padding = 16

// A scanner folds text and finds its runs of word bytes.
type scanner struct {
	table   *fold.Table
	classes *byteClasses
}

// scanned is a text that a scanner has read.
type scanned struct {
	buf     []byte // the folded text and its padding
	size    int    // without the padding
	ascii   bool   // the original was ASCII, so offsets into buf hold for it too
	blocks  []block
	words   []span
	symbols []span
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

// fold fills in all of t but its words and symbols.
func (sc *scanner) fold(t *scanned, text string) {
	t.ascii = len(text) == 0 || text[0] < utf8.RuneSelf && sc.classify(t, append(t.buf[:0], text...))
	if len(text) == 0 || !t.ascii {
		sc.classify(t, sc.table.Append(t.buf[:0], text))
	}
}

func (sc *scanner) classify(t *scanned, folded []byte) (ascii bool) {
	const spaces = "                                                                                "
	count := len(folded)/blockBytes + 1
	t.size = len(folded)
	t.buf = slices.Grow(folded, len(spaces))[:t.size+len(spaces)]
	copy(t.buf[t.size:t.size+blockBytes+padding], spaces)
	t.blocks = resize(t.blocks, count)
	return classify(t.buf, t.blocks, sc.classes)
}

func (sc *scanner) scan(t *scanned, text string) {
	sc.fold(t, text)
	t.findSymbols()
	t.words = resize(t.words, len(t.blocks)*blockBytes/2+spanSlack)
	t.words = t.words[:findWords(t.blocks, t.words)]
}

// findSymbols lists the symbols. It corrects the word bits as it goes: an apostrophe
// inside a word is part of it, and the bytes of a flagged symbol are not.
func (t *scanned) findSymbols() {
	symbols := t.symbols[:0]
	for b := range t.blocks {
		for m := t.blocks[b].symbol; m != 0; m &= m - 1 {
			at := uint32(b*blockBytes + bits.TrailingZeros64(m))
			switch c := t.buf[at]; {
			case c == fold.SymbolFlag:
				_, size := utf8.DecodeRune(t.buf[at+1:])
				end := at + 1 + uint32(size)
				for i := at + 1; i < end; i++ {
					t.blocks[i/blockBytes].word &^= 1 << (i % blockBytes)
				}
				symbols = append(symbols, span{Start: at + 1, End: end})
			case c == '\'' && at > 0 && t.inWord(at-1) && t.inWord(at+1):
				t.blocks[b].word |= m & -m
			default:
				symbols = append(symbols, span{Start: at, End: at + 1})
			}
		}
	}
	t.symbols = symbols
}

func (t *scanned) inWord(at uint32) bool { return t.blocks[at/blockBytes].word>>(at%blockBytes)&1 != 0 }

// dropSingleCharacters removes the words of one character.
func (t *scanned) dropSingleCharacters() {
	n := 0
	for _, word := range t.words {
		t.words[n] = word
		n += count(word.End-word.Start > characterBytes(t.buf[word.Start]))
	}
	t.words = t.words[:n]
}

// characterBytes returns the length of the valid UTF-8 character that starts with lead.
func characterBytes(lead byte) uint32 {
	return uint32(uint64(0x4322_1111_1111_1111) >> (lead >> 4 * 4) & 7)
}

// view returns a span of the folded text, valid until the next scan.
func (t *scanned) view(at span) string {
	return unsafe.String(&t.buf[at.Start], at.End-at.Start)
}

// resize returns n elements of unspecified content, in s's memory if it has room.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}

// count is 1 for true. Adding it to an index filters a list without a branch.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
