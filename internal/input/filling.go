package input

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/sluice/sluice/internal/input/columns"
	"github.com/sluice/sluice/internal/input/shuffle"
)

// A filling is one reading of the files into a spool.
type filling struct {
	*Spooled
	opts SpoolOptions
	// large is set if the files are better read again than held in order.
	large bool

	finder *columns.LeakFinder
	// times is set while the rows keep their order for its sake.
	times *timeline
	// timeFell says that the rows should have been shuffled after all.
	timeFell bool
	// misplaced says that the rows should have been held after all, and not only their extents.
	misplaced bool
	// These spare the parsers work, once the first rows have been seen.
	needsKeys, needsExtents, shuffles atomic.Bool
}

func (f *filling) fill(ctx context.Context) error {
	r := f.reader
	f.rows = shuffle.New(false, f.opts.memoryBytes)
	f.needsKeys.Store(f.opts.Shuffle || f.opts.Fingerprint)
	f.needsExtents.Store(f.large && f.opts.Shuffle && !f.opts.held && mayMap(r.files))
	for i := range r.files {
		r.files[i].Frozen = f.large
	}
	r.identify = f.identify
	for first := true; ; first = false {
		p, err := r.next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if first {
			f.begin(p.Batch)
		}
		if f.misplaced = f.mapped != nil && len(p.Extents) == 0; f.misplaced {
			return nil
		}
		if err := f.add(p); err != nil {
			return err
		}
		p.Release()
	}
	if f.times != nil {
		f.RisingTime = f.times.risen()
		// What cannot be read again stays in order, as a stream does.
		f.timeFell = f.RisingTime == "" && f.opts.Reread
	}
	warning, err := f.rows.Finish(ctx)
	r.warn(warning)
	return err
}

func (f *filling) identify(p *parsed) {
	if f.opts.Visit != nil {
		f.opts.Visit(&p.Batch.Batch)
	}
	if f.needsKeys.Load() {
		p.Keys = shuffle.ContentKeys(p.Keys, &p.Batch.Batch)
	}
	if f.needsExtents.Load() && len(p.skipped) == 0 {
		findExtents(p.Batch)
	}
	if f.large && !f.shuffles.Load() {
		p.digest = digestOf(p.Batch)
	}
}

// begin decides by the first rows how all are held.
func (f *filling) begin(first *Batch) {
	if plan := f.reader.firstPlan(); plan != nil && f.opts.Reread {
		f.finder = plan.NewLeakFinder()
	}
	if f.opts.Shuffle && f.opts.KeepTime {
		f.times = newTimeline(&first.Batch)
	}
	if f.opts.Shuffle && f.times == nil {
		f.rows = shuffle.New(true, f.opts.memoryBytes)
		f.shuffles.Store(true)
		f.mapped = newMapped(f.reader, first)
	} else if f.large && first.Verbatim != "" {
		f.again = new(rereading)
		f.needsKeys.Store(f.opts.AllFingerprints)
	}
	f.needsExtents.Store(f.mapped != nil)
}

func (f *filling) add(p parsed) error {
	if f.finder != nil {
		f.finder.Add(&p.Batch.Batch)
	}
	if f.times != nil {
		f.times.follow(&p.Batch.Batch)
	}
	if f.again != nil {
		f.again.add(p)
		return nil
	}
	if len(p.Keys) == 0 {
		p.Keys = append(p.Keys, make([]uint64, p.Len())...)
	}
	if f.mapped == nil {
		p.Extents = p.Extents[:0]
	}
	return f.rows.Add(p.Batch)
}

func (f *filling) leaks() []string {
	if f.finder == nil || f.misplaced {
		return nil
	}
	return f.finder.Leaks(false)
}
