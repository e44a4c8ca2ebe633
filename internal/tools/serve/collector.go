package serve

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Most of the heap is weights, which hold no pointers, so collecting often is cheap.
	leastGrowthPercent = 30
	// But each collection has a fixed cost, which on a small heap was a fifth of a small call's.
	leastGrowthBytes = 16 << 20
	// Go scales its smallest heap by the percentage, too.
	mostGrowthPercent = 400
)

// growthPercent returns how far a heap may grow before its next collection.
func growthPercent(live uint64) int {
	return int(min(max(100*leastGrowthBytes/max(live, 1)/10*10, leastGrowthPercent), mostGrowthPercent))
}

// paceCollector sets the garbage collector's pace, now and after each collection.
func paceCollector(previous int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := growthPercent(live[0].Value.Uint64())
	if percent != previous { // it stops the world
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), paceCollector, percent)
}
