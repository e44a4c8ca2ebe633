//go:build !purego

package hashing

import (
	"golang.org/x/sys/cpu"

	"github.com/sluice/sluice/document"
)

var (
	hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
	// VBMI2 is not used. It rules out the early CPUs that slow their clock for AVX-512.
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI2
)

func classify(buf []byte, blocks []block, classes *byteClasses) bool {
	if hasAVX2 {
		return classifyAVX2(buf, blocks, classes)
	}
	return classifyGo(buf, blocks, classes)
}

func findWords(blocks []block, words []span) int {
	if hasAVX2 {
		return findWordsBMI(blocks, words)
	}
	return findWordsGo(blocks, words)
}

func hashShort(hashes []uint64, long []uint32, buf []byte, spans []span) int {
	if hasAVX512 {
		return hashShortAVX512(hashes[:len(spans)], long, buf, spans)
	}
	return hashShortGo(hashes, long, buf, spans)
}

func addUnseen(out []document.Feature, hashes []uint64, seen []uint32, p *placement) int {
	if hasAVX2 {
		return addUnseenBMI(out[:len(hashes)], hashes, seen, p)
	}
	return addUnseenGo(out, hashes, seen, p)
}

//go:noescape
func hashShortAVX512(hashes []uint64, long []uint32, buf []byte, spans []span) int

//go:noescape
func addUnseenBMI(out []document.Feature, hashes []uint64, seen []uint32, p *placement) int

//go:noescape
func classifyAVX2(buf []byte, blocks []block, classes *byteClasses) (ascii bool)

//go:noescape
func findWordsBMI(blocks []block, words []span) int
