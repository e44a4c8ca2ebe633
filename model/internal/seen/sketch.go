package seen

import (
	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/codec"
	"github.com/sluice/sluice/internal/base/memory"
	"github.com/sluice/sluice/internal/base/portable"
)

// A Mark is what a document is recognized by. Either part may be zero, for none.
type Mark struct {
	Fingerprint uint64
	Sketch      Sketch
}

// A Sketch has a hash for each band of a MinHash (Broder, 1997). Texts that share a part J
// of their features agree in a band with the chance J^bandBins.
type Sketch [bands]uint64

const (
	bands, bandBins = 4, 4
	// sketched features from a text's middle stand for a long one.
	sketched = 96
)

// Set needs the features in the order in which they were hashed. Without any, it clears the sketch.
func (s *Sketch) Set(features []document.Feature) {
	n := min(len(features), sketched)
	features = features[(len(features)-n)/2:][:n]
	var greatest bins
	fillBins(&greatest, features)
	for band := range s {
		b := (*[bandBins]uint32)(greatest[band*bandBins:])
		s[band] = portable.Mix((uint64(b[0])<<32|uint64(b[1]))*0x9e3779b97f4a7c15 + (uint64(b[2])<<32 | uint64(b[3])))
	}
}

type bins [bands * bandBins]uint32

// fillBinsGo finds the greatest of the buckets that end in each bin's number.
func fillBinsGo(greatest *bins, features []document.Feature) {
	for _, f := range features {
		bin := &greatest[f.Bucket%uint32(len(greatest))]
		*bin = max(*bin, f.Bucket)
	}
}

// Sketches remembers the bands of recent texts. A new band overwrites whichever was in its place.
type Sketches struct {
	// A band's last bits give its place, and its first ones are kept there.
	tags  []uint32
	added uint64
}

const (
	firstTags, mostTags = 256, 1 << 19
	tagsPerText         = 4 * bands
)

func (t *Sketches) place(band uint64) *uint32 { return &t.tags[band&uint64(len(t.tags)-1)] }

func tagOf(band uint64) uint32 { return uint32(band >> 32) }

// Expect starts fetching the memory that a sketch will need.
func (t *Sketches) Expect(s *Sketch) {
	for i := 0; i < len(s) && len(t.tags) > 0; i++ {
		memory.Fetch(t.place(s[i]))
	}
}

// Share returns the share of a sketch's bands that earlier texts had.
func (t *Sketches) Share(s *Sketch) float64 {
	if len(t.tags) == 0 {
		return 0
	}
	var found, all int
	for _, band := range s {
		filled := branchless.One(band != 0)
		found, all = found+filled&branchless.One(*t.place(band) == tagOf(band)), all+filled
	}
	return float64(found) / float64(max(all, 1))
}

// Add remembers a sketch, and returns its Share from before.
func (t *Sketches) Add(s *Sketch) float64 {
	if s[0]|s[1]|s[2]|s[3] == 0 {
		return 0
	}
	share := t.Share(s)
	if len(t.tags) == 0 {
		t.tags = make([]uint32, firstTags)
	} else if len(t.tags) < mostTags && t.added > uint64(len(t.tags)/tagsPerText) {
		// Each tag is at its place in one of the halves.
		t.tags = append(append(memory.Table[uint32](2 * len(t.tags))[:0], t.tags...), t.tags...)
	}
	for _, band := range s {
		if band != 0 {
			*t.place(band) = tagOf(band)
		}
	}
	t.added += uint64(branchless.One(share < 1))
	return share
}

// Bytes returns how much memory the sketches hold.
func (t *Sketches) Bytes() int64 { return 4 * int64(len(t.tags)) }

// Transfer saves or loads the sketches.
func (t *Sketches) Transfer(c *codec.Codec) {
	c.Uint64(&t.added)
	n := c.Count(len(t.tags), mostTags)
	if c.Check(n&(n-1) == 0, "its sketches are out of range"); c.Reading() && c.Claim(4*n) {
		t.tags = make([]uint32, n)
	}
	c.Words(t.tags)
}
