package weights

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/sluice/sluice/document"
)

func normals(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func TestRowKernelsGiveTheirTwinsBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for labels := 3; labels < 300; labels += 1 + labels/8 {
		w := Matrix{table: newTable(8), arena: newArena(), stride: strideFor(labels)}
		for i := range w.slots {
			if class := []uint32{0, 1, denseClass, denseClass}[random.IntN(4)]; class != 0 {
				w.newRow(&w.slots[i], class)
				for k, weight := range normals(random, w.words(class)) {
					w.row(&w.slots[i])[k] = math.Float32bits(weight)
				}
			}
			w.slots[i].key |= random.Uint32() & (inUse | bucketMask)
		}
		var sample []Entry
		for _, value := range normals(random, 1+random.IntN(40)) {
			sample = append(sample, Entry{random.Uint32N(uint32(len(w.slots))), value})
		}
		rows, twinRows := make([]sampleRow, len(sample)), make([]sampleRow, len(sample))
		dense := listRows(rows, sample, &w)
		if dense != listRowsGo(twinRows, sample, w.slots) || !slices.EqualFunc(rows, twinRows, func(a, b sampleRow) bool { a.pointer = 0; return a == b }) {
			t.Fatalf("%d labels: rows %v, want %v", labels, rows, twinRows)
		}

		got, want := make([]float32, max(w.stride, lanes)), make([]float32, w.stride)
		sumRows(got[:w.stride], &w.arena, rows[:dense], sample)
		sumRowsGo(want, &w.arena, rows[:dense], sample)
		if !slices.Equal(got[:w.stride], want) {
			t.Fatalf("%d labels: sums %v, want %v", labels, got, want)
		}

		var denseEntries []Entry
		for _, r := range rows[:dense] {
			denseEntries = append(denseEntries, sample[r.entry])
		}
		if dense > 0 && (!addEntries(got[:w.stride], denseEntries, &w) || !addEntriesGo(want, denseEntries, &w) || !slices.Equal(got[:w.stride], want)) {
			t.Fatalf("%d labels: sums of unlisted entries %v, want %v", labels, got, want)
		}
		if allDense := dense == len(sample); addEntries(got[:w.stride], sample, &w) != allDense || addEntriesGo(want, sample, &w) != allDense {
			t.Fatalf("%d labels: %d of %d rows are dense, and a kernel disagrees", labels, dense, len(sample))
		}

		gradient, rates := make([]float32, w.stride+lanes)[:w.stride], normals(random, len(sample))
		for _, size := range normals(random, 3) {
			gradient[random.IntN(labels)] = size
		}
		twin := arena{pages: [][]uint32{slices.Clone(w.arena.pages[0])}}
		addRows(gradient, &w.arena, rows[:dense], rates)
		addRowsGo(gradient, &twin, rows[:dense], rates)
		if !slices.Equal(w.arena.pages[0], twin.pages[0]) {
			t.Fatalf("%d labels: the steps differ", labels)
		}
	}
}

func TestSoftmaxKernelsGiveTheirTwinsBits(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for labels := 1; labels < 300; labels += 1 + labels/8 {
		got := normals(random, wholeLanes(labels))
		got[random.IntN(labels)] = slices.Max(got[:labels]) // a tie
		want := slices.Clone(got)
		best, first, second := rank(got, labels, 0.7)
		if k, a, b := rankGo(want, labels, 0.7); best != k || first != a || second != b || !slices.Equal(got, want) {
			t.Fatalf("%d labels: %d leads with %v to %v, want %d with %v to %v", labels, best, first, second, k, a, b)
		}
		scale := float32(math.Exp(2 * random.NormFloat64()))
		sum := exponentials(got, got, first, scale)
		if sum != exponentialsGo(want, want, first, scale) || !slices.Equal(got, want) {
			t.Fatalf("%d labels: exponentials %v, want %v", labels, got, want)
		}
		s := &slope{uint32(random.IntN(labels)), 0.3, float32(1 / sum), 0.01}
		if descend(got, s) != descendGo(want, s) || !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
			t.Fatalf("%d labels: gradient %v, want %v", labels, got, want)
		}
	}
}

func TestExp2(t *testing.T) {
	for x := float32(100); x > -100; x -= 0.013 {
		if got, want := float64(exp2(x)), math.Exp2(float64(x)); math.Abs(got/want-1) > 5e-7 {
			t.Fatalf("2^%v = %v, want %v", x, got, want)
		}
	}
}

func TestSlotKernelsGiveTheirTwinsBits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	weightings := []IDF{{On: true, Root: true, Bend: 0.35}, {On: true, MinDF: 3, Bend: 0.35}, {MaxDF: 0.01}}
	for n := 1; n < 100; n++ {
		table, f := newTable(8+n%3), newFactors(weightings[random.IntN(len(weightings))])
		f.follow(maxDocuments - 1)
		table.scatter = random.Uint32() | 1
		for range 120 {
			s := &table.slots[table.place(random.Uint32N(table.buckets), true)]
			*s = slot{s.key | random.Uint32N(denseClass)<<MaxBits, random.Uint32N(1 << random.IntN(30)), random.Float32(), math.Float32bits(float32(random.NormFloat64()))}
		}
		var features []document.Feature
		for i, value := range normals(random, n) {
			features = append(features, document.Feature{Bucket: uint32(i*37+n) % table.buckets, Value: value})
		}
		twin := table
		twin.slots = slices.Clone(table.slots)
		slots, twinSlots := table.slots, twin.slots
		entries, twinEntries := make([]Entry, wholeLanes(n)), make([]Entry, wholeLanes(n))
		for mode := Read; mode <= Count; mode++ {
			got := weighing{claim: mode != Read, count: mode == Count, refMask: -random.Uint32N(2), floor: random.Uint32N(4), spare: make([]Entry, len(entries))}
			want := got
			weigh(entries, features, &table, &f, &got, features[min(n, 3):])
			weighGo(twinEntries, features, &twin, &f, &want)
			scaleValues(entries, 0.3)
			scaleValuesGo(twinEntries, 0.3)
			if !reflect.DeepEqual(got, want) || !slices.Equal(entries, twinEntries) || !slices.Equal(slots, twinSlots) || table.used != twin.used {
				t.Fatalf("%d features: weighed %v, want %v", n, got, want)
			}
		}

		// The entries of numbers may share a slot.
		entries[random.IntN(len(entries))].At = entries[random.IntN(len(entries))].At
		a := &adaptation{random.Float32(), 0.003, -0.7}
		for _, rates := range [][]float32{nil, make([]float32, len(entries)+1)} {
			twinRates := slices.Clone(rates)
			adapt(entries, slots, a, rates)
			adaptGo(entries, twinSlots, a, twinRates)
			if !slices.Equal(slots, twinSlots) || !slices.Equal(rates, twinRates) {
				t.Fatalf("%d entries: the steps differ", n)
			}
		}
	}
}

func TestRunKernelsGiveTheirTwinsBits(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, idf := range []IDF{{On: true, Root: true, Bend: 0.3}, {On: true}, {}} {
		w := New(10, 1<<20, true)
		w.SetIDF(idf)
		for range 200 {
			var run Run
			w.StartRun(&run, 4, 4*40)
			for range 4 {
				features, size := make([]document.Feature, 1+random.IntN(40)), []float32{1, 1, 1e-20}[random.IntN(3)]
				for i, value := range normals(random, len(features)) {
					features[i] = document.Feature{Bucket: random.Uint32N(1 << random.IntN(12)), Value: size * value}
				}
				twin, start, filled := w.table, run.used, w.Filled
				twin.slots = slices.Clone(w.slots)
				entries, counts := make([]Entry, len(features)+lanes), make([]uint32, len(features)+lanes)
				unseen := enterGo(&entries[0], &counts[0], features, &twin)
				if w.Enter(&run, features, nil, 0); w.Filled != filled+uint64(unseen) || !reflect.DeepEqual(w.table, twin) ||
					!slices.Equal(run.entries[start:run.used], entries) || !slices.Equal(run.counts[start:run.used], counts) {
					t.Fatalf("entries %v, want %v", run.entries[start:run.used], entries)
				}
			}
			// The features repeat buckets, so a count may pass the number of documents.
			for i := range run.counts {
				run.counts[i] = min(run.counts[i], w.Documents-4)
			}
			twin := Run{samples: slices.Clone(run.samples), entries: slices.Clone(run.entries), counts: slices.Clone(run.counts), spare: slices.Clone(run.spare)}
			weighRunGo(&twin, &w.factors)
			if w.WeighRun(&run); !slices.Equal(run.entries, twin.entries) {
				t.Fatalf("weighed %v, want %v", run.entries, twin.entries)
			}
			for i := range run.samples {
				var s Sample
				run.Open(i, &s)
				w.AppendBias(&s, 0.8)
				run.Close(i, &s, float32(2*random.IntN(2)-1), float32(math.Exp(2*random.NormFloat64())), 0.7)
			}
			twin.samples, twin.entries = slices.Clone(run.samples), run.entries
			slots, rule := slices.Clone(w.slots), &PairRule{Margin: 2, Least: 0.01, First: 0.003}
			stepRunGo(&twin, slots, rule)
			if w.StepRun(&run, rule); !slices.Equal(run.samples, twin.samples) || !slices.Equal(w.slots, slots) {
				t.Fatalf("stepped %v, want %v", run.samples, twin.samples)
			}
		}
	}
}
