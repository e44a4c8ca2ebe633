// Package memo remembers the results of a slow, pure function of short strings.
package memo

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

const (
	slots  = 1 << 17
	probes = 4
)

// An entry fills one cache line. Its strings lie in its own text if they fit.
type entry struct {
	key, value string
	text       [32]byte
}

func newEntry(key, value string) *entry {
	e := new(entry)
	both := append(append(e.text[:0], key...), value...)
	text := unsafe.String(unsafe.SliceData(both), len(both))
	e.key, e.value = text[:len(key)], text[len(key):]
	return e
}

// A Func is a function with a bounded memory. It is safe for concurrent use, and
// takes no memory before its first call.
type Func struct {
	compute func(string) string
	entries atomic.Pointer[[slots]atomic.Pointer[entry]]
}

// New returns compute with a memory.
func New(compute func(string) string) *Func { return &Func{compute: compute} }

// Get returns compute(key). The key may alias a buffer.
func (f *Func) Get(key string) string { return f.GetHashed(key, xxhash.Sum64String(key)) }

// Prefetch reads the entries that these hashes lead to, so that the cache misses overlap.
func (f *Func) Prefetch(hashes []uint64) {
	entries := f.entries.Load()
	if entries == nil {
		return
	}
	read := 0
	for _, hash := range hashes {
		if e := entries[hash%slots].Load(); e != nil {
			read += len(e.key)
		}
	}
	runtime.KeepAlive(read)
}

// GetHashed is Get for a caller that has a hash of the key. The hash only says where
// to look, so keys that collide are still told apart.
func (f *Func) GetHashed(key string, hash uint64) string {
	entries := f.entries.Load()
	if entries == nil {
		entries = new([slots]atomic.Pointer[entry])
		f.entries.Store(entries)
	}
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
	e := newEntry(key, f.compute(key))
	slot.Store(e)
	return e.value
}
