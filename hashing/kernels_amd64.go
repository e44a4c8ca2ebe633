//go:build !purego

package hashing

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/hashing/internal/disguise"
)

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI2
)

func classify(buf []byte, blocks []block, classes *byteClasses) (symbols int) {
	if hasAVX2 {
		return classifyAVX2(buf, blocks, classes)
	}
	return classifyGo(buf, blocks, classes)
}

func copyASCII(dst []byte, text string) bool {
	// The kernel reads past the text's end too, which must not take it to another page.
	const page = 4096
	if end := uintptr(unsafe.Pointer(unsafe.StringData(text))) + uintptr(len(text)); hasAVX2 && text != "" && (end-1)%page < page-copySlack {
		return copyASCIIAVX2(&dst[:len(text)+copySlack][0], text)
	}
	return copyASCIIGo(dst, text)
}

func markBytes(buf []byte, all []marks) {
	if hasAVX2 {
		markBytesAVX2(buf, all, &digitRows)
	} else {
		markBytesGo(buf, all)
	}
}

// digitRows has each of disguise.Digits, and of rareDigits, at its low four bits. No other byte equals its row.
var digitRows = func() (rows [2][16]byte) {
	for i, digits := range []string{disguise.Digits, rareDigits} {
		for _, c := range []byte(digits) {
			rows[i][c&15] = c
		}
	}
	return rows
}()

func findSpans(buf []byte, blocks []block, words, symbols []span) {
	switch {
	case hasAVX512:
		findSpansAVX512(buf, blocks, words, symbols)
	case hasAVX2:
		findSpansAVX2(buf, blocks, words, symbols)
	default:
		findSpansGo(buf, blocks, words, symbols)
	}
}

// bitPlaces lists the set bits of each byte.
//
//nolint:unused // the assembly reads it
var bitPlaces = func() (places [256][8]uint8) {
	for set := range places {
		list := places[set][:0]
		for m := uint8(set); m != 0; m &= m - 1 {
			list = append(list, uint8(bits.TrailingZeros8(m)))
		}
	}
	return places
}()

func hashSimple(hashes []uint64, hard []uint32, buf []byte, spans []span, pt *part) int {
	if hasAVX512 {
		return hashSimpleAVX512(hashes, hard, buf, spans, pt)
	}
	return hashByBytes(hashes, hard, buf, spans, pt)
}

func hashStarts(hashes []uint64, buf []byte, spans []span) {
	if hasAVX2 {
		hashStartsAVX2(hashes, buf, spans)
	} else {
		hashStartsGo(hashes, buf, spans)
	}
}

func longerThan(dst []uint32, spans []span, size uint32) int {
	if hasAVX2 {
		return longerThanAVX2(dst, spans, size)
	}
	return longerThanGo(dst, spans, size)
}

func placeAll(terms []document.Feature, runs []run, p placement) int {
	switch {
	case hasAVX512:
		return placeAllAVX512(terms, runs, p)
	case hasAVX2:
		return placeAllAVX2(terms, runs, p)
	}
	return placeAllGo(terms, runs, p)
}

// keepOrders has, for each set of four terms with the first in the highest bit, the
// order of words that brings those terms to the front.
//
//nolint:unused // the assembly reads it
var keepOrders = func() (orders [16][8]uint32) {
	for set := range orders {
		order := orders[set][:0]
		for term := range uint32(4) {
			if set&(8>>term) != 0 {
				order = append(order, 2*term, 2*term+1)
			}
		}
	}
	return orders
}()

// placeOrders has, for each set of four terms with the first in the lowest bit, the order
// of words that brings the others to the front and swaps their halves.
//
//nolint:unused // the assembly reads it
var placeOrders = func() (orders [16][8]uint32) {
	for set := range orders {
		order := orders[set][:0]
		for term := range uint32(4) {
			if set&(1<<term) == 0 {
				order = append(order, 2*term+1, 2*term)
			}
		}
	}
	return orders
}()

func keepUnseen(terms []document.Feature, seen []uint32) int {
	if hasAVX2 {
		return keepUnseenAVX2(terms, seen)
	}
	return keepUnseenGo(terms, seen)
}

func placeShort(terms []document.Feature, values []document.Value, r *plainRows) int {
	if hasAVX2 {
		return placeShortBMI2(terms, values, r)
	}
	return placeShortGo(terms, values, r)
}

//go:noescape
func placeShortBMI2(terms []document.Feature, values []document.Value, r *plainRows) int

//go:noescape
func classifyAVX2(buf []byte, blocks []block, classes *byteClasses) (symbols int)

//go:noescape
func copyASCIIAVX2(dst *byte, text string) bool

//go:noescape
func markBytesAVX2(buf []byte, all []marks, rows *[2][16]byte)

//go:noescape
func findSpansAVX2(buf []byte, blocks []block, words, symbols []span)

//go:noescape
func hashStartsAVX2(hashes []uint64, buf []byte, spans []span)

//go:noescape
func longerThanAVX2(dst []uint32, spans []span, size uint32) int

//go:noescape
func placeAllAVX2(terms []document.Feature, runs []run, p placement) int

//go:noescape
func findSpansAVX512(buf []byte, blocks []block, words, symbols []span)

//go:noescape
func hashSimpleAVX512(hashes []uint64, hard []uint32, buf []byte, spans []span, pt *part) int

//go:noescape
func placeAllAVX512(terms []document.Feature, runs []run, p placement) int

//go:noescape
func keepUnseenAVX2(terms []document.Feature, seen []uint32) int
