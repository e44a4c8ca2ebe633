// Package memo remembers the results of a slow, pure function of short strings.
package memo

import (
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

const (
	slots  = 1 << 16
	probes = 4
)

type entry struct{ key, value string }

// A Func is a function with a bounded memory. It is safe for concurrent use, and
// takes no memory before its first call.
type Func struct {
	compute func(string) string
	entries atomic.Pointer[[slots]atomic.Pointer[entry]]
}

// New returns compute with a memory.
func New(compute func(string) string) *Func { return &Func{compute: compute} }

// Get returns compute(key). The key may alias a buffer.
func (f *Func) Get(key string) string {
	entries := f.entries.Load()
	if entries == nil {
		entries = new([slots]atomic.Pointer[entry])
		f.entries.Store(entries)
	}
	hash := xxhash.Sum64String(key)
	slot := &entries[(hash+hash>>32%probes)%slots] // evicted if all are taken
	for i := range uint64(probes) {
		probe := &entries[(hash+i)%slots]
		e := probe.Load()
		if e == nil {
			slot = probe
			break
		}
		if e.key == key {
			return e.value
		}
	}
	key = strings.Clone(key)
	value := f.compute(key)
	slot.Store(&entry{key, value})
	return value
}
