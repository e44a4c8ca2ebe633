package hashing

import (
	"math"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/branchless"
)

// A run is the hashes of terms of one kind and weight.
type run struct {
	hashes []uint64
	salt   uint64
	weight float32
	source source // for addWords alone
}

// A placement turns hashes into features.
type placement struct {
	signMask uint32
	shift    uint32 // from a placed hash to its bucket
}

func placementOf(c *Config) placement {
	return placement{uint32(branchless.One(c.Signed)) * signBit, uint32(64 - c.Bits)}
}

func (p placement) feature(placed uint64, weight float32) document.Feature {
	return document.Feature{Bucket: uint32(placed >> (p.shift & 63)), Value: math.Float32frombits(math.Float32bits(weight) ^ uint32(placed)&p.signMask)}
}

// placeAllGo makes a feature of each hash but noTerm, and returns their number. There
// is at least one run, and terms needs slack items to spare.
func placeAllGo(terms []document.Feature, runs []run, p placement) int {
	n := 0
	for i := range runs {
		n += p.placeRun(terms[n:], runs[i].hashes, runs[i].salt, runs[i].weight)
	}
	return n
}

// placeRun would run out of registers inside another loop.
//
//go:noinline
func (p placement) placeRun(terms []document.Feature, hashes []uint64, salt uint64, weight float32) int {
	n := 0
	for _, hash := range hashes {
		terms[n] = p.feature(place(hash, salt), weight)
		n += branchless.One(hash != noTerm)
	}
	return n
}
