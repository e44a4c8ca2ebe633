package store

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/storage/state"
	"github.com/sluice/sluice/model"
)

// openVersions are those that are being scored. They use only memory that live models
// leave free, and give it back when it is wanted, the longest unused first.
type openVersions struct {
	byKey sync.Map // of *openVersion, by versionKey
	bytes atomic.Int64
	// clock moves on whenever another version is used than the last.
	clock atomic.Int64
	// reading lets one be read at a time, since it is counted only once it is whole.
	reading sync.Mutex
	swept   int64 // the clock at the last sweep
}

type openVersion struct {
	model *model.Model
	used  atomic.Int64
}

type versionKey struct {
	handle *handle
	file   state.File
}

func (o *openVersions) use(key versionKey) *model.Model {
	value, ok := o.byKey.Load(key)
	if !ok {
		return nil
	}
	v := value.(*openVersion)
	if v.used.Load() != o.clock.Load() {
		v.used.Store(o.clock.Add(1))
	}
	return v.model
}

func (o *openVersions) close(key any) {
	if value, ok := o.byKey.LoadAndDelete(key); ok {
		o.bytes.Add(-value.(*openVersion).model.MemoryBytes())
	}
}

// closeDropped closes a model's versions that it no longer has. Each is as large as the model.
func (o *openVersions) closeDropped(h *handle, before, now []state.Version) {
	for _, v := range before {
		if key := (versionKey{h, v.File}); o.has(key) && !slices.ContainsFunc(now, func(kept state.Version) bool { return kept.File == v.File }) {
			o.close(key)
		}
	}
}

func (o *openVersions) has(key versionKey) bool {
	_, ok := o.byKey.Load(key)
	return ok
}

// shrinkTo closes versions until they hold at most so many bytes.
func (o *openVersions) shrinkTo(bytes int64) {
	for o.bytes.Load() > max(bytes, 0) {
		var oldest any
		var at int64
		for key, value := range o.byKey.Range {
			if used := value.(*openVersion).used.Load(); oldest == nil || used < at {
				oldest, at = key, used
			}
		}
		if oldest == nil {
			return
		}
		o.close(oldest)
	}
}

// sweep closes the versions that nobody has used since its last call.
func (o *openVersions) sweep() {
	for key, value := range o.byKey.Range {
		if value.(*openVersion).used.Load() <= o.swept {
			o.close(key)
		}
	}
	o.swept = o.clock.Add(1)
}

// openVersion returns a version's model, which its callers share.
func (h *handle) openVersion(v state.Version) (*model.Model, error) {
	o, key := &h.store.openVersions, versionKey{h, v.File}
	if m := o.use(key); m != nil {
		return m, nil
	}
	o.reading.Lock()
	defer o.reading.Unlock()
	if m := o.use(key); m != nil {
		return m, nil
	}
	m, err := h.readVersion(v)
	if err != nil {
		return nil, err
	}
	o.shrinkTo(h.store.budget.spare() - m.MemoryBytes())
	opened := &openVersion{model: m}
	opened.used.Store(o.clock.Add(1))
	o.bytes.Add(m.MemoryBytes())
	o.byKey.Store(key, opened)
	return m, nil
}
