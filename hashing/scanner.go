package hashing

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/segmentio/asm/ascii"

	"github.com/sluice/sluice/hashing/internal/fold"
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/scratch"
)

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
	rules.SmallCapitals = c.unmasks()
	rules.DotlessI = c.unmasks() && c.Stem != "turkish" // whose stemmer needs it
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

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func isAlphanumeric(c byte) bool { return isLetter(c) || c-'0' < 10 }

// bytesOf returns a view of text, which must not be changed.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func isASCII(text []byte) bool { return ascii.Valid(text) }

// copySlack is how many bytes past a text's end copyASCII may write.
const copySlack = 128

// copyASCIIGo copies a text if it is ASCII. Otherwise it may copy some.
func copyASCIIGo(dst []byte, text string) bool {
	return ascii.ValidString(text) && copy(dst, text) == len(text)
}

// fold lays the texts out on p, and returns the number of their symbols.
func (sc *scanner) fold(p *page, texts ...string) (symbols int) {
	buf := p.buf[:0]
	p.unmasked, p.wayHashes = p.unmasked[:0], p.wayHashes[:0]
	p.texts = scratch.Resize(p.texts, len(texts)+1)
	for k, text := range texts {
		buf = append(slices.Grow(buf, len(lead)+len(text)+copySlack), lead...)
		e := &p.texts[k]
		e.folded.Start, e.ascii, e.title = uint32(len(buf)), copyASCII(buf[len(buf):cap(buf)], text), 0
		if e.ascii {
			buf = buf[:len(buf)+len(text)]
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
			start := symbol.Start + uint32(branchless.One(p.buf[symbol.Start] == fold.SymbolFlag))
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
