package hashing

import (
	"math/bits"
	"unicode/utf8"
	"unsafe"

	"github.com/sluice/sluice/hashing/internal/fold"
)

const blockBytes = 64

// A block has a bit for each of 64 bytes of folded text.
type block struct {
	word   uint64 // the byte is part of a word
	symbol uint64 // the byte is ASCII punctuation or a fold.SymbolFlag
	// The starts and ends of words, and the symbols, in the blocks before.
	edgesBefore, symbolsBefore uint32
}

// byteClasses tells the kernels what each byte is. The assembly knows its layout.
type byteClasses struct {
	// Bit h of word[l] or symbol[l] stands for the ASCII byte h<<4 | l.
	word, symbol [16]byte
	// caseBit is added to capital letters: 0x20 or 0.
	caseBit byte
	// table has each byte's folded form, with the word flag at bit 8 and the symbol flag at bit 16.
	table [256]uint32
}

func newByteClasses(foldCase bool, isWord, isSymbol func(c byte) bool) *byteClasses {
	classes := &byteClasses{}
	if foldCase {
		classes.caseBit = 'a' - 'A'
	}
	for i := range classes.table {
		c, entry := byte(i), uint32(i)
		if 'A' <= c && c <= 'Z' {
			entry += uint32(classes.caseBit)
		}
		switch {
		case c == fold.SymbolFlag:
			entry |= 1 << 16
		case c >= utf8.RuneSelf:
			entry |= 1 << 8
		case isWord(c):
			entry |= 1 << 8
			classes.word[c&15] |= 1 << (c >> 4)
		case isSymbol(c):
			entry |= 1 << 16
			classes.symbol[c&15] |= 1 << (c >> 4)
		}
		classes.table[i] = entry
	}
	return classes
}

// classifyGo folds the ASCII capitals of 64 bytes of buf for each block, and fills
// the blocks in. It returns the number of symbols.
func classifyGo(buf []byte, blocks []block, classes *byteClasses) (symbols int) {
	for b := range blocks {
		var masks block
		for at := 0; at < blockBytes; at += 8 {
			var flags uint32
			eight := (*[8]byte)(buf[b*blockBytes+at:])
			for i, c := range eight {
				entry := classes.table[c]
				eight[i] = byte(entry)
				flags |= entry >> 8 << i
			}
			masks.word |= uint64(flags&0xFF) << at
			masks.symbol |= uint64(flags>>8) << at
		}
		blocks[b] = masks
		symbols += bits.OnesCount64(masks.symbol)
	}
	return symbols
}

// findSpansGo lists the runs of word bits and, a byte each, the symbols, and notes in
// each block how many come before. An apostrophe between word bytes is part of the
// word. The last block must be empty, and both lists need slack items to spare.
func findSpansGo(buf []byte, blocks []block, words, symbols []span) {
	// Starts and ends alternate, so the edges in order are the words.
	edges := unsafe.Slice(&words[0].Start, 2*len(words))
	var edgeCount, symbolCount int
	var carry uint64
	for b := range blocks {
		this, base := &blocks[b], uint32(b*blockBytes)
		if this.edgesBefore, this.symbolsBefore = uint32(edgeCount), uint32(symbolCount); b == len(blocks)-1 {
			return
		}
		word, symbol := this.word, this.symbol
		for m := symbol & (word<<1 | carry) & (word>>1 | blocks[b+1].word<<63); m != 0; m &= m - 1 {
			if buf[base+uint32(bits.TrailingZeros64(m))] == '\'' {
				word, symbol = word|m&-m, symbol&^(m&-m)
			}
		}
		for ; symbol != 0; symbol &= symbol - 1 {
			at := base + uint32(bits.TrailingZeros64(symbol))
			symbols[symbolCount] = span{Start: at, End: at + 1}
			symbolCount++
		}
		edgeCount += listBits(edges[edgeCount:], word^(word<<1|carry), base)
		carry = word >> 63
	}
}

// listBits writes base plus the place of each set bit, and returns their number. It
// writes eight at a time, which spares most mispredicted branches.
func listBits(dst []uint32, m uint64, base uint32) int {
	n := bits.OnesCount64(m)
	next := func() uint32 {
		at := base + uint32(bits.TrailingZeros64(m))
		m &= m - 1
		return at
	}
	for i := 0; i < n; i += 8 {
		d := (*[8]uint32)(dst[i:])
		d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = next(), next(), next(), next(), next(), next(), next(), next()
	}
	return n
}

// slack is how many items past its last a kernel may write. Whole vectors cost no
// more than single items, and spare the branches that would count them.
const slack = 32
