package hashing

import (
	"math/bits"
	"unicode/utf8"

	"github.com/sluice/sluice/hashing/internal/fold"
)

const blockBytes = 64

// A block has a bit for each of 64 bytes of folded text.
type block struct {
	word   uint64 // the byte is part of a word
	symbol uint64 // the byte is ASCII punctuation or a fold.SymbolFlag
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

// classifyGo folds the ASCII capitals of 64 bytes of buf for each block, fills the
// blocks in, and reports whether all those bytes are ASCII.
func classifyGo(buf []byte, blocks []block, classes *byteClasses) (ascii bool) {
	var all uint32
	for b := range blocks {
		var masks block
		for at := 0; at < blockBytes; at += 8 {
			var flags uint32
			eight := (*[8]byte)(buf[b*blockBytes+at:])
			for i, c := range eight {
				entry := classes.table[c]
				eight[i] = byte(entry)
				all |= entry
				flags |= entry >> 8 << i
			}
			masks.word |= uint64(flags&0xFF) << at
			masks.symbol |= uint64(flags>>8) << at
		}
		blocks[b] = masks
	}
	return all&utf8.RuneSelf == 0
}

// findWordsGo writes the runs of word bits to words, and returns their number. The
// last bit must be clear, and words needs room for 32 to a block and spanSlack more.
func findWordsGo(blocks []block, words []span) int {
	var starts, ends int
	var carry uint64
	for b, masks := range blocks {
		base := uint32(b * blockBytes)
		before := masks.word<<1 | carry
		carry = masks.word >> 63
		for m := masks.word &^ before; m != 0; m &= m - 1 {
			words[starts].Start = base + uint32(bits.TrailingZeros64(m))
			starts++
		}
		for m := before &^ masks.word; m != 0; m &= m - 1 {
			words[ends].End = base + uint32(bits.TrailingZeros64(m))
			ends++
		}
	}
	return ends
}

// spanSlack is how far past its last word findWords may write.
const spanSlack = 16
