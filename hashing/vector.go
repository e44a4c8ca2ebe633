package hashing

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/portable"
	"github.com/sluice/sluice/internal/scratch"
)

const (
	// bitmapBits is the largest table for which presence is kept in a bitmap.
	bitmapBits = 24
	// chunk bounds how far ahead of the distinct buckets memory is reserved.
	chunk = 4096
)

// A vector gathers one document's terms into buckets, in order of first appearance.
type vector struct {
	out    []document.Feature // the caller's slice
	base   int                // where this document's features start in out
	merged int                // and where the terms start that may still repeat a bucket
	placement
	runs   []run // that wait to be placed
	queued int   // the hashes in them
	tf     TF
	share  float32
	parts  []int // where in out each field's features start

	useBitmap bool
	seen      []uint32 // a bit for each bucket; all clear between documents
	slots     []slot   // otherwise, an open-addressed index of out
	counts    []uint32 // and how often each feature was repeated
	repeats   []repeat
	cancelled bool // terms of opposite signs may have left a 0
}

// A repeat is a term whose bucket already has the feature at index.
type repeat struct {
	index uint32
	value float32
}

type slot struct {
	key   uint32 // the bucket plus one, or 0 if the slot is free
	index uint32
}

func (v *vector) configure(c *Config) {
	v.placement, v.tf, v.share = placementOf(c), c.TF, c.FieldShare
	v.useBitmap = c.TF == TFPresence && c.Bits <= bitmapBits
	if words := max(1<<c.Bits/32, 1); v.useBitmap && len(v.seen) < words {
		v.seen = make([]uint32, words)
	}
}

func (v *vector) begin(dst []document.Feature) {
	v.out, v.base, v.merged, v.parts = dst, len(dst), len(dst), v.parts[:0]
	v.slots, v.counts, v.cancelled = v.slots[:0], v.counts[:0], false
}

// startPart says that the terms which follow are of another field.
func (v *vector) startPart() {
	v.merge()
	v.parts = append(v.parts, len(v.out))
}

// queue takes terms whose hashes must stay as they are until the next call of place.
func (v *vector) queue(hashes []uint64, salt uint64, weight float32) {
	for {
		some := min(len(hashes), chunk-v.queued)
		// Filled in place: a copy of the whole would wait for its fields to be stored.
		v.runs = append(v.runs, run{})
		r := &v.runs[len(v.runs)-1]
		r.hashes, r.salt, r.weight = hashes[:some], salt, weight
		if v.queued += some; some == len(hashes) {
			return
		}
		v.place()
		hashes = hashes[some:]
	}
}

// place turns the queued hashes into terms. On a short text, one call for all of
// them costs much less than one for each kind.
func (v *vector) place() {
	if len(v.runs) == 0 {
		return
	}
	n := len(v.out)
	v.out = slices.Grow(v.out, v.queued+slack)
	v.out = v.out[:n+placeAll(v.out[n:cap(v.out)], v.runs, v.placement)]
	v.runs, v.queued = v.runs[:0], 0
	if len(v.out)-v.merged >= chunk {
		v.merge()
	}
}

// merge leaves each bucket once.
func (v *vector) merge() {
	switch terms := v.out[v.merged:]; {
	case len(terms) == 0:
	case v.useBitmap:
		v.out = slices.Grow(v.out, slack)
		v.out = v.out[:v.merged+keepUnseen(v.out[v.merged:], v.seen)]
	default:
		v.addUp(terms)
	}
	v.merged = len(v.out)
}

// A run is the hashes of terms of one kind and weight.
type run struct {
	hashes []uint64
	salt   uint64
	weight float32
}

// A placement turns hashes into features.
type placement struct {
	signMask uint32
	shift    uint32 // from a placed hash to its bucket
}

func placementOf(c *Config) placement {
	return placement{uint32(count(c.Signed)) * signBit, uint32(64 - c.Bits)}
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
		n += count(hash != noTerm)
	}
	return n
}

// keepUnseenGo moves to the front the terms whose buckets are not yet in seen, marks
// those, and returns their number. terms needs slack items to spare.
func keepUnseenGo(terms []document.Feature, seen []uint32) int {
	n := 0
	for _, term := range terms {
		terms[n] = term
		word, bit := &seen[term.Bucket/32], uint32(1)<<(term.Bucket%32)
		n += count(*word&bit == 0)
		*word |= bit
	}
	return n
}

// addUp adds the unmerged terms to their buckets' features.
func (v *vector) addUp(terms []document.Feature) {
	n := v.merged - v.base
	most := n + len(terms)
	if len(v.slots) < 2*most {
		v.reindex(most)
	}
	// Terms that repeat a bucket are set aside, so that nothing here depends on which do.
	features, repeats, r := v.out[v.base:], scratch.Resize(v.repeats, len(terms)), 0
	slots := v.slots
	for _, term := range terms {
		s := findSlot(slots, term.Bucket)
		isNew := count(s.key == 0)
		i := s.index + uint32(n&-isNew)
		*s = slot{term.Bucket + 1, i}
		features[n], repeats[r] = term, repeat{i, term.Value}
		n, r = n+isNew, r+1-isNew
	}
	v.out, v.repeats = v.out[:v.base+n], repeats
	if v.tf == TFPresence {
		return
	}
	for _, again := range repeats[:r] {
		sum := features[again.index].Value + again.value
		features[again.index].Value, v.cancelled = sum, v.cancelled || sum == 0
	}
	if v.tf == TFSublinear {
		v.counts = append(v.counts, make([]uint32, n-len(v.counts))...)
		for _, again := range repeats[:r] {
			v.counts[again.index]++
		}
	}
}

// findSlot returns the bucket's slot, or the free one where it belongs.
func findSlot(slots []slot, bucket uint32) *slot {
	for i := int(bucket); ; i++ {
		// One test for both cases, since only their union is predictable.
		if s := &slots[i&(len(slots)-1)]; uint64(s.key)*uint64(s.key^(bucket+1)) == 0 {
			return s
		}
	}
}

// reindex makes room in the slots for so many features.
func (v *vector) reindex(features int) {
	v.slots = scratch.Resize(v.slots, 4<<bits.Len(uint(features)))
	clear(v.slots)
	for i, feature := range v.out[v.base:v.merged] {
		*findSlot(v.slots, feature.Bucket) = slot{feature.Bucket + 1, uint32(i)}
	}
}

func (v *vector) finish() []document.Feature {
	v.merge()
	out := v.out
	features := out[v.base:]
	if v.useBitmap {
		forget(v.seen, features)
	}
	if v.tf == TFSublinear {
		for i, repeats := range v.counts {
			if n := float64(repeats + 1); repeats > 0 {
				features[i].Value *= float32((1 + portable.Log(n)) / n)
			}
		}
	}
	if len(v.parts) > 0 && v.share > 0 {
		v.balance()
	}
	if v.cancelled {
		out = out[:v.base+len(slices.DeleteFunc(features, func(f document.Feature) bool { return f.Value == 0 }))]
	}
	v.out = nil
	return out
}

// forget clears the words of seen, whose length is a power of two, that features have marked.
func forget(seen []uint32, features []document.Feature) {
	mask := uint(len(seen) - 1)
	_ = seen[mask]
	for len(features) > 4 {
		a, b, c, d := features[0].Bucket, features[1].Bucket, features[2].Bucket, features[3].Bucket
		seen[uint(a/32)&mask], seen[uint(b/32)&mask], seen[uint(c/32)&mask], seen[uint(d/32)&mask] = 0, 0, 0, 0
		features = features[4:]
	}
	// The last few are cleared whatever their number, which spares a mispredicted branch.
	if last := len(features) - 1; last >= 0 {
		a, b, c, d := features[0].Bucket, features[last/2].Bucket, features[(last+1)/2].Bucket, features[last].Bucket
		seen[uint(a/32)&mask], seen[uint(b/32)&mask], seen[uint(c/32)&mask], seen[uint(d/32)&mask] = 0, 0, 0, 0
	}
}

// balance scales up the fields that are small beside the largest part. Together
// they are never raised above it.
func (v *vector) balance() {
	largest, fields := squaredLength(v.out[v.base:v.parts[0]]), 0
	v.startPart()
	for i, end := range v.parts[1:] {
		largest = max(largest, squaredLength(v.out[v.parts[i]:end]))
		fields += count(end > v.parts[i])
	}
	floor := largest * min(float64(v.share), 1/float64(max(fields, 1)))
	for i, end := range v.parts[1:] {
		part := v.out[v.parts[i]:end]
		if size := squaredLength(part); 0 < size && size < floor {
			scale := float32(math.Sqrt(floor / size))
			for j := range part {
				part[j].Value *= scale
			}
		}
	}
}

func squaredLength(features []document.Feature) (sum float64) {
	for _, f := range features {
		sum += float64(float64(f.Value) * float64(f.Value))
	}
	return sum
}
