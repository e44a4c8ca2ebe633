//go:build !amd64 || purego

package hashing

import "github.com/sluice/sluice/document"

func classify(buf []byte, blocks []block, classes *byteClasses) (symbols int) {
	return classifyGo(buf, blocks, classes)
}

func copyASCII(dst []byte, text string) bool { return copyASCIIGo(dst, text) }

func markBytes(buf []byte, all []marks) { markBytesGo(buf, all) }

func findSpans(buf []byte, blocks []block, words, symbols []span) {
	findSpansGo(buf, blocks, words, symbols)
}

func hashSimple(hashes []uint64, hard []uint32, buf []byte, spans []span, pt *part) int {
	return hashByBytes(hashes, hard, buf, spans, pt)
}

func hashStarts(hashes []uint64, buf []byte, spans []span) { hashStartsGo(hashes, buf, spans) }

func longerThan(dst []uint32, spans []span, size uint32) int { return longerThanGo(dst, spans, size) }

func placeAll(terms []document.Feature, runs []run, p placement) int {
	return placeAllGo(terms, runs, p)
}

func keepUnseen(terms []document.Feature, seen []uint32) int { return keepUnseenGo(terms, seen) }

func placeShort(terms []document.Feature, values []document.Value, r *plainRows) int {
	return placeShortGo(terms, values, r)
}
