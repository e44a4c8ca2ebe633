package corpus

import "github.com/sluice/sluice/document"

// A perBucket holds a number for each bucket: in a map while few are in use, so that
// two short texts cost little whatever the table's size, and in a slice from then on.
type perBucket[T uint32 | float32] struct {
	buckets int
	few     map[uint32]T
	all     []T
}

func (b *perBucket[T]) get(bucket uint32) T {
	if b.all != nil {
		return b.all[bucket]
	}
	return b.few[bucket]
}

func (b *perBucket[T]) add(bucket uint32, n T) {
	if b.all != nil {
		b.all[bucket] += n
	} else {
		b.addToFew(bucket, n)
	}
}

// countEach adds 1 to each feature's bucket.
func (b *perBucket[T]) countEach(features []document.Feature) {
	for ; b.all == nil && len(features) > 0; features = features[1:] {
		b.addToFew(features[0].Bucket, 1)
	}
	all := b.all
	for _, f := range features {
		all[f.Bucket]++
	}
}

func (b *perBucket[T]) addToFew(bucket uint32, n T) {
	if b.few == nil {
		b.few = map[uint32]T{}
	}
	if b.few[bucket] += n; len(b.few) > b.buckets/256 {
		b.all = make([]T, b.buckets)
		for bucket, n := range b.few {
			b.all[bucket] = n
		}
		b.few = nil
	}
}

// each visits the buckets in use, in no particular order.
func (b *perBucket[T]) each(visit func(bucket uint32, n T)) {
	for bucket, n := range b.few {
		visit(bucket, n)
	}
	for bucket, n := range b.all {
		if n != 0 {
			visit(uint32(bucket), n)
		}
	}
}
