package model

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRanksAreSortedWhateverTheirSpread(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for count := 1; count < 300; count++ {
		ranks := make([]uint64, count)
		for _, shift := range []int{0, 8, 10, 16, 60} {
			for i := range ranks {
				ranks[i] = random.Uint64() >> shift
			}
			want := slices.Sorted(slices.Values(ranks))
			if sortRanks(ranks); !slices.Equal(ranks, want) {
				t.Fatalf("got %v, want %v", ranks, want)
			}
		}
	}
}
