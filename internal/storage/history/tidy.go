package history

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/base/packed"
)

const (
	largestSegment = 4 << 20
	mostSegments   = 4096
	// Examples leave about this part of either bound at a time.
	partsOfBound = 8
	// LongestPause is how long examples may stay past the bounds for work that is done ahead.
	LongestPause = 10 * time.Minute
)

// Pause keeps examples from passing into the base, which would spoil the work that is done ahead
// for an erasure or a challenger. It ends with those, or at half as much again as the history's size.
func (h *History) Pause(now int64) { h.pausedUntil = cmp.Or(now, h.now) + LongestPause.Milliseconds() }

// Overdue reports whether examples should pass into the base at a moment.
func (r *Report) Overdue(now int64) bool {
	if left := r.pausedUntil - now; left > 0 && left < 2*LongestPause.Milliseconds() { // a longer pause came from a wrong clock
		return r.Bytes > r.MaxBytes+r.MaxBytes/2
	}
	return r.Bytes > r.MaxBytes || r.Bytes > 0 && r.Oldest+r.maxAge() <= now
}

// Tidy passes the oldest examples into the base if the history is past a bound, and makes
// a segment of the tail if that is due. After an error nothing has changed.
func (h *History) Tidy(now int64, files Files, keeper Keeper) error {
	now = cmp.Or(now, h.now)
	if r := h.Report(); r.Overdue(now) || len(h.segments) > mostSegments {
		if err := h.trim(h.leaving(r.Bytes, now), files, keeper); err != nil {
			return err
		}
	}
	h.now = now
	if t := h.tail; t.bytes >= min(largestSegment, h.settings.MaxBytes/partsOfBound) || t.bytes > 0 && now-t.oldest >= h.settings.maxAge()/partsOfBound {
		h.seal(keeper)
	}
	return nil
}

func (h *History) seal(keeper Keeper) {
	h.tail.file = keeper.KeepSegment(packed.Writing(compress(h.pending)))
	h.segments = append(h.segments, h.tail)
	h.clearTail()
}

// clearTail does not reuse the buffer, which a clone may be reading.
func (h *History) clearTail() {
	h.tail, h.pending = segment{end: h.tail.end}, make([]byte, 0, min(len(h.pending), largestSegment)*9/8)
}

// leaving returns the start of the log that goes. It ends at a checkpoint if one is near.
// Otherwise the trim reads and writes a whole model, so one for size makes room for a while.
func (h *History) leaving(bytes uint64, now int64) []segment {
	log, most, age := slices.Collect(h.log), h.settings.MaxBytes, h.settings.maxAge()
	past := func(most uint64, age int64) (n int) {
		left := bytes
		for i, s := range log {
			if left > most || s.bytes > 0 && s.oldest+age <= now || len(log)-i > mostSegments {
				n = i + 1
			}
			left -= s.bytes
		}
		return n
	}
	for n, near := past(most, age), past(most-h.settings.stride()-most/partsOfBound, age-2*age/partsOfBound); n <= near; n++ {
		if end := log[n-1].end; h.checkpoints.upTo(end).last(0).at == end {
			return log[:n]
		}
	}
	if bytes > most {
		most -= most / partsOfBound
	}
	return log[:past(most, age)]
}

// advanced returns what a base becomes by the events in the log's first segments.
func (h *History) advanced(base File, later checkpoints, leaving []segment, files Files, keeper Keeper) (checkpoint, error) {
	cut := leaving[len(leaving)-1].end
	nearest := later.upTo(cut).last(base)
	if nearest.at == cut {
		return nearest, nil
	}
	r, err := nearest.refold(files)
	if err == nil {
		err = r.advance(context.Background(), h, leaving, h.contentIn(files))
	}
	if err != nil {
		return checkpoint{}, err
	}
	return checkpoint{keeper.KeepModel(r.model), cut, r.model.Examples()}, nil
}

func (h *History) trim(leaving []segment, files Files, keeper Keeper) error {
	cut, before := leaving[len(leaving)-1].end, h.live
	gone := before.spans.within(0, cut)
	if len(gone) > 0 {
		base, err := h.advanced(before.base, h.checkpoints, leaving, files, keeper)
		if err != nil {
			return err
		}
		if c := h.challenger; c != nil {
			theirs, err := h.advanced(c.base, c.checkpoints, leaving, files, keeper)
			if err != nil {
				return err
			}
			c.base, c.passed, c.checkpoints = theirs.file, theirs.examples, c.checkpoints.after(cut)
		}
		h.live, h.checkpoints = line{base.file, base.examples, before.spans.within(cut, math.MaxUint64)}, h.checkpoints.after(cut)
	}
	for name, l := range h.versions {
		if lost := l.spans.within(0, cut); l.base == before.base && slices.Equal(lost, gone) {
			l.base, l.passed = h.live.base, h.live.passed
		} else if len(lost) > 0 {
			l.base = 0
		}
		l.spans = l.spans.within(cut, math.MaxUint64)
		if h.versions[name] = l; len(l.spans) == 0 {
			delete(h.versions, name)
		}
	}
	if len(leaving) > len(h.segments) {
		h.clearTail()
	}
	h.segments, h.shape = slices.Clone(h.segments[min(len(leaving), len(h.segments)):]), new(byte)
	return nil
}
