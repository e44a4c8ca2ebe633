// Package collector paces a program's garbage collector, unless GOGC does. Importing it lets
// a small heap grow further than Go would, so it is for commands and not for libraries.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// Each collection has a fixed cost. On a small heap that was a fifth of a server's
	// time on small calls, and a third of a one-off command's.
	leastBytes = 16 << 20
	// Go scales its smallest heap of 4 MiB by the percentage, too.
	mostPercent = 400
)

var leastPercent atomic.Int64

// This cannot wait for main, since other packages fill Go's smallest heap as they start.
func init() {
	if leastPercent.Store(100); os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// SetGrowth sets how far a large heap may grow between collections, from the next one on.
func SetGrowth(percent int) { leastPercent.Store(int64(percent)) }

func growthPercent(live uint64, least int) int {
	return max(int(min(100*leastBytes/max(live, 1)/10*10, mostPercent)), least)
}

// pace sets the collector's pace, now and after each collection.
func pace(previous int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := growthPercent(live[0].Value.Uint64(), int(leastPercent.Load()))
	if percent != previous { // it stops the world
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), pace, percent)
}
