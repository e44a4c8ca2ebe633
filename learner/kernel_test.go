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
