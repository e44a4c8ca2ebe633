package learner

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKernelsGiveTheirTwinsBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for labels := 3; labels < 300; labels += 1 + labels/8 {
		stride := strideFor(labels)
		var a arena
		var rows []scaledRow
		for range random.IntN(40) {
			address := a.take(denseClass, stride)
			for k := range stride {
				a.at(address, stride)[k] = math.Float32bits(float32(random.NormFloat64()))
			}
			rows = append(rows, scaledRow{address, float32(random.NormFloat64())})
		}
		got, want := make([]float32, max(stride, lanes)), make([]float32, max(stride, lanes))
		sumRows(got[:stride], a.pages, rows)
		sumRowsGo(want[:stride], a.pages, rows)
		if !slices.Equal(got, want) {
			t.Fatalf("%d labels: sums %v, want %v", labels, got, want)
		}

		scale := float32(math.Exp(2 * random.NormFloat64()))
		want[0] = -math.MaxFloat32
		logits := slices.Clone(want)
		first, second := topTwo(logits)
		if a, b := topTwoGo(logits); first != a || second != b {
			t.Fatalf("%d labels: the top two are %v and %v, want %v and %v", labels, first, second, a, b)
		}
		if exponentials(got, logits, scale) != exponentialsGo(want, logits, scale) || !slices.Equal(got, want) {
			t.Fatalf("%d labels: exponentials %v, want %v", labels, got, want)
		}
	}
}

func TestExp2(t *testing.T) {
	for x := float32(0); x > -100; x -= 0.013 {
		if got, want := float64(exp2(x)), math.Exp2(float64(x)); math.Abs(got/want-1) > 5e-7 {
			t.Fatalf("2^%v = %v, want %v", x, got, want)
		}
	}
}

func TestSlotKernelsGiveTheirTwinsBits(t *testing.T) {
	random, factors := rand.New(rand.NewPCG(3, 4)), new(factorTable)
	factors.build(Default().Weighting, maxDocuments-1)
	for n := 0; n <= 200; n += lanes {
		slots, entries := make([]slot, 300), make([]entry, n)
		for i := range slots {
			slots[i] = slot{random.Uint32(), random.Uint32N(1 << random.IntN(30)), random.Float32(), math.Float32bits(float32(random.NormFloat64()))}
		}
		for i, at := range random.Perm(len(slots))[:n] {
			entries[i] = entry{uint32(at), float32(random.NormFloat64())}
		}
		twinSlots, twinEntries := slices.Clone(slots), slices.Clone(entries)

		var got, want weighed
		counted, refMask := random.Uint32N(2), -random.Uint32N(2)
		weigh(entries, slots, factors, counted, refMask, &got)
		weighGo(twinEntries, slots, factors, counted, refMask, &want)
		scaleValues(entries, 0.3)
		scaleValuesGo(twinEntries, 0.3)
		if got != want || !slices.Equal(entries, twinEntries) {
			t.Fatalf("%d entries: weighed %v, want %v", n, got, want)
		}

		a := &adaptation{random.Float32(), 0.003, -0.7}
		for _, rates := range [][]float32{nil, make([]float32, n+1)} {
			twinRates := slices.Clone(rates)
			adapt(entries, slots, a, rates)
			adaptGo(entries, twinSlots, a, twinRates)
			if !slices.Equal(slots, twinSlots) || !slices.Equal(rates, twinRates) {
				t.Fatalf("%d entries: the steps differ", n)
			}
		}
	}
}
