package collector

import "testing"

func TestASmallHeapGrowsByBytesAndALargeOneByAShare(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 1 << 20: 400, 8 << 20: 200, 32 << 20: 50, 80 << 20: 30, 8 << 30: 30} {
		if got := growthPercent(live, 30); got != want {
			t.Errorf("a heap of %d bytes may grow by %d%%, want %d%%", live, got, want)
		}
	}
}
