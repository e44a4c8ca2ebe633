package dense

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestKernelsHaveTheBitsOfPlainGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 150).Draw(t, "n")
		vector := func(least float32) []float32 {
			return rapid.SliceOfN(rapid.Float32Range(least, 100), n, n).Draw(t, "vector")
		}
		a, b, positive := vector(-100), vector(-100), vector(1e-15)
		if got, want := Dot(a, b), dotGo(a, b, new([lanes]float32)); got != want {
			t.Errorf("Dot gives %v, want %v", got, want)
		}
		for name, twins := range map[string][2]func(v []float32){
			"AddScaled":   {func(v []float32) { AddScaled(v, b, 0.3) }, func(v []float32) { addScaledGo(v, b, 0.3) }},
			"AddTerms":    {func(v []float32) { AddTerms(v, []Term{{b, 0.3}, {a, -7}}) }, func(v []float32) { addScaledGo(v, b, 0.3); addScaledGo(v, a, -7) }},
			"Scale":       {func(v []float32) { Scale(v, 0.3) }, func(v []float32) { clear(v); addScaledGo(v, a, 0.3) }},
			"Standardize": {func(v []float32) { Standardize(v, a, b, positive, 6, 0.3) }, func(v []float32) { standardizeGo(v, a, b, positive, 6, 0.3) }},
		} {
			got, want := slices.Clone(a), slices.Clone(a)
			twins[0](got)
			if twins[1](want); !slices.Equal(got, want) {
				t.Errorf("%s gives %v, want %v", name, got, want)
			}
		}
	})
}
