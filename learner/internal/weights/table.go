package weights

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/sluice/sluice/internal/base/branchless"
	"github.com/sluice/sluice/internal/base/memory"
)

// A slot holds all that one bucket needs, in a quarter of a cache line.
type slot struct {
	key     uint32  // inUse | class<<MaxBits | bucket
	df      uint32  // documents that had the bucket
	squares float32 // the sum of squared gradients, which sets the step size
	ref     uint32  // with two labels the weight's bits, otherwise the row's address
}

// MaxBits bounds the bits of a bucket.
const MaxBits = 26

const (
	inUse      = 1 << 31
	bucketMask = 1<<MaxBits - 1
	slotBytes  = int(unsafe.Sizeof(slot{}))
	firstSlots = 256
)

// A table finds a bucket's slot. It starts as a small open-addressed table, so
// that memory follows the buckets in use, and grows until each bucket has a
// slot of its own and nothing needs to be searched.
type table struct {
	// slots has mask+1 hashed slots, then the fixed ones: a blank that pads samples
	// to whole lanes, the bias, and one for each dimension of a vector.
	slots   []slot
	mask    uint32
	buckets uint32
	// A search starts at the bucket times scatter. While buckets must share slots it is
	// secret, so that nobody can choose them to crowd together. No result depends on it.
	scatter uint32
	used    int
	// arrangement changes whenever places do, and no two tables have the same.
	arrangement uint64
}

var arrangements atomic.Uint64

func newTable(bucketBits int) table {
	size := min(firstSlots, uint32(1)<<bucketBits)
	return table{slots: make([]slot, size+2), mask: size - 1, buckets: 1 << bucketBits, scatter: rand.Uint32() | 1, arrangement: arrangements.Add(1)}
}

func (t *table) blank() uint32 { return t.mask + 1 }
func (t *table) bias() uint32  { return t.mask + 2 }
func (t *table) fixed() []slot { return t.slots[t.bias():] }

// find returns the place of a bucket's slot or, failing that, of the empty slot
// that it would take. An empty slot reads as a bucket without weights.
func (t *table) find(bucket uint32) uint32 {
	slots, mask := t.slots, t.mask
	at := bucket * t.scatter & mask
	// One test for both cases, since only their union is predictable.
	for key := slots[at].key; uint64(key)*uint64(key&bucketMask^bucket) != 0; key = slots[at].key {
		at = (at + 1) & mask
	}
	return at
}

// place is find, but can claim an empty slot for the bucket. Call reserve before that.
func (t *table) place(bucket uint32, claim bool) uint32 {
	at := t.find(bucket)
	if s := &t.slots[at]; claim && s.key == 0 {
		s.key = inUse | bucket
		t.used++
	}
	return at
}

// sizeFor returns how many hashed slots hold n buckets with short searches. Long
// strides spare a busy model much fresh memory on its way up. One that has had
// several visits for each bucket takes the last stride early, to be rid of searches.
func (w *Matrix) sizeFor(n int) uint32 {
	size := w.mask + 1
	for size < w.buckets && (n > int(size/2) || size >= w.buckets/4 && w.Occurrences > 2*uint64(w.buckets)) {
		size = min(4*size, w.buckets)
	}
	return size
}

// reserve makes room for n more buckets, so that places stay valid meanwhile.
func (w *Matrix) reserve(n int) {
	if size := w.sizeFor(w.used + n); size != w.mask+1 {
		w.resize(size)
	}
}

func (t *table) resize(size uint32) {
	old, oldFixed := t.slots[:t.blank()], t.fixed()
	t.slots, t.mask = memory.Table[slot](int(size)+1+len(oldFixed)), size-1
	copy(t.fixed(), oldFixed)
	t.arrangement = arrangements.Add(1)
	if size == t.buckets {
		t.scatter = 1 // a save or load then walks the slots in order
	}
	for _, s := range old {
		if s.key != 0 {
			t.settle(s)
		}
	}
}

// settle puts in a slot that the table lacks. Where two want one place the
// commoner gets it, so that most searches end at their first step.
func (t *table) settle(s slot) {
	for at := s.key * t.scatter & t.mask; s.key != 0; at = (at + 1) & t.mask {
		if there := &t.slots[at]; there.key == 0 || there.df < s.df {
			s, *there = *there, s
		}
	}
}

// inOrder yields the buckets that more than so many documents have had, and then the
// others in use. Each part ascends, whatever the order in which they arrived.
func (t *table) inOrder(documents uint32) iter.Seq[*slot] {
	return func(yield func(*slot) bool) {
		part := max(t.buckets, 64)
		present := make([]uint64, 2*part/64)
		for _, s := range t.slots[:t.blank()] {
			at := s.key&bucketMask + part*uint32(branchless.One(s.df <= documents))
			present[at/64] |= uint64(s.key>>31) << (at % 64)
		}
		for i, word := range present {
			for ; word != 0; word &= word - 1 {
				if !yield(&t.slots[t.find(uint32(i*64+bits.TrailingZeros64(word))&(part-1))]) {
					return
				}
			}
		}
	}
}
