package weights

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/base/branchless"
)

// Whatever layouts the table and its rows pass through, they hold what a plain matrix would.
func TestWeightsAgreeWithAMatrix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const buckets, most = 1 << 10, 200
		w := Matrix{table: newTable(10), arena: newArena(), stride: strideFor(3), maxWords: math.MaxInt64}
		w.arena.live = rapid.SampledFrom([]int64{0, 1 << 30}).Draw(t, "words in use")
		matrix, labels := map[uint32]*[most]float32{}, 3
		for range rapid.IntRange(1, 400).Draw(t, "updates") {
			if labels < most && rapid.IntRange(0, 20).Draw(t, "grow") == 0 {
				labels = rapid.IntRange(labels, most).Draw(t, "labels")
				w.rewrite(strideFor(labels), rapid.SampledFrom([]func([]Step) []Step{nil, slices.Clone[[]Step]}).Draw(t, "change"))
			}
			bucket := rapid.Uint32Range(0, buckets-1).Draw(t, "bucket")
			if matrix[bucket] == nil {
				matrix[bucket] = new([most]float32)
			}
			var steps []Step
			for _, k := range rapid.SliceOfN(rapid.IntRange(0, labels-1), 1, 6).Draw(t, "steps") {
				steps = append(steps, Step{uint32(k), float32(k%7 - 3)})
				matrix[bucket][k] += float32(k%7-3) * 0.5
			}
			w.reserve(1)
			w.add(&w.slots[w.place(bucket, true)], steps, 0.5)
		}

		var s Sample
		var z Logits
		var want [most]float32
		for bucket := range uint32(buckets) {
			s.Entries = append(s.Entries, Entry{w.find(bucket), float32(bucket%3 + 1)})
			for k := 0; matrix[bucket] != nil && k < labels; k++ {
				want[k] += matrix[bucket][k] * float32(bucket%3+1)
			}
		}
		w.Dot(&s, &z)
		for k := range labels {
			if z.Values[k] != want[k] || w.used != len(matrix) {
				t.Fatalf("label %d sums to %v, want %v; %d buckets, want %d", k, z.Values[k], want[k], w.used, len(matrix))
			}
		}
	})
}

func TestCountsAreHalvedBeforeTheyOverflow(t *testing.T) {
	w, s := New(8, 1<<20, true), new(Sample)
	w.Weigh(s, []document.Feature{{Bucket: 1, Value: 1}}, nil, 0, Count)
	w.Documents, w.slots[w.find(1)].df = maxDocuments-1, maxDocuments/8
	if w.CountDocument(s); w.Documents != maxDocuments/2 || w.DocumentsAt(w.Find(1)) != maxDocuments/16 {
		t.Errorf("the bucket is in %d of %d documents", w.DocumentsAt(w.Find(1)), w.Documents)
	}
}

func TestBlendingTouchesOnlyItsTwoLabels(t *testing.T) {
	w := New(8, 1<<20, true)
	for range 3 {
		w.AddLabel()
	}
	differs, alike := w.place(1, true), w.place(2, true)
	w.Add(differs, []Step{{0, 4}, {2, 7}}, 1)
	w.Add(alike, []Step{{0, 1}, {1, 1}}, 1)
	w.slots[differs].squares, w.slots[alike].squares = 8, 8
	w.Blend(0, 1, 0.25, 0.5)
	if row := w.Row(new(Sample), differs); !slices.Equal(row, []float32{3, 1, 7}) || w.slots[differs].squares != 4 || w.slots[alike].squares != 8 {
		t.Errorf("weights %v, accumulators %v and %v", row, w.slots[differs].squares, w.slots[alike].squares)
	}
}

func TestChosenBucketsDoNotCrowdTheTable(t *testing.T) {
	const n = 4096
	table := New(20, 0, true)
	table.scatter = 0x9E3779B1
	table.reserve(n)
	for i := range uint32(n) {
		table.place(i%4<<18|i/4, true) // by their low bits, these would make one run
	}
	run := 0
	for _, s := range table.slots[:table.blank()] {
		if run = (run + 1) * branchless.One(s.key != 0); run > n/16 {
			t.Fatalf("%d slots in a row are taken", run)
		}
	}
}

func TestOnlyABusyTableGivesEachBucketItsSlotEarly(t *testing.T) {
	const bits, used = 14, 1000
	w := New(bits, 1<<20, true)
	w.reserve(used)
	w.slots[w.place(77, true)].df = 5
	if w.blank() != 1<<(bits-2) {
		t.Fatalf("a quiet table has %d slots", w.blank())
	}
	w.countDocument(3<<bits, 0)
	if w.reserve(1); w.blank() != 1<<bits || w.slots[77].df != 5 {
		t.Errorf("a busy table has %d slots, and bucket 77 has %d documents", w.blank(), w.slots[77].df)
	}
}
