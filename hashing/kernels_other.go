//go:build !amd64 || purego

package hashing

import "github.com/sluice/sluice/document"

func classify(buf []byte, blocks []block, classes *byteClasses) bool {
	return classifyGo(buf, blocks, classes)
}

func findWords(blocks []block, words []span) int { return findWordsGo(blocks, words) }

func hashShort(hashes []uint64, long []uint32, buf []byte, spans []span) int {
	return hashShortGo(hashes, long, buf, spans)
}

func addUnseen(out []document.Feature, hashes []uint64, seen []uint32, p *placement) int {
	return addUnseenGo(out, hashes, seen, p)
}
