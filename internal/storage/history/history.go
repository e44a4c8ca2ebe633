// Package history keeps what a model has learned, so that it can be learned again:
// without some examples, with other labels, or by other settings.
//
// A history is one log of numbered events, each an example or a change. The live model
// and each version have a line through it: a base model, and the spans of events that
// lead from there to that model. The log lies in segments, which never change, and a tail.
//
// A history is a part of a model's state. It knows files only by number, and every
// moment comes from a journal entry, in milliseconds since 1970.
package history

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/model"
)

// A File numbers a base model or a segment. 0 is none.
type File = uint64

// Files reads what a history refers to.
type Files interface {
	Open(File) (io.ReadCloser, error)
}

// A Keeper numbers a new file, and has it written before the history is next used.
type Keeper interface {
	KeepModel(*model.Model) File
	KeepSegment(write func(io.Writer) error) File
}

// A History is not safe for concurrent use, but see Clone.
type History struct {
	settings Settings
	segments []segment
	// tail describes the events that are in no segment yet, and pending holds them.
	tail    segment
	pending []byte

	live line
	// checkpoints lie on the live line.
	checkpoints checkpoints
	// versions has no line for one that knows none of the log's events.
	versions map[string]line
	// challenger is nil unless one follows the live line.
	challenger *challenger
	// now is the last entry's moment. It can go back, so that a clock that was once ahead does not age all that follows.
	now int64
	// pausedUntil is when a Pause ends.
	pausedUntil int64
	// erasures counts the times that examples were taken out.
	erasures uint64
	// shape is replaced whenever the log, the live line or the challenger changes, other than by growing.
	shape *byte

	scratch document.Batch
}

// A segment describes a stretch of the log. Its sizes are from before compression,
// whose result may differ between nodes.
type segment struct {
	file File
	// end is the number of the first event after it.
	end             uint64
	examples, bytes uint64
	oldest          int64
}

// Start returns the history of a model from now on.
func Start(m *model.Model, settings Settings, now int64, keeper Keeper) *History {
	h := &History{settings: settings, versions: map[string]line{}, now: now}
	h.Restart(m, keeper)
	return h
}

// Restart makes a model that came from elsewhere the live line's base.
func (h *History) Restart(m *model.Model, keeper Keeper) {
	h.follow(line{base: keeper.KeepModel(m), passed: m.Examples()})
}

func (h *History) follow(l line) {
	l.spans = append(slices.Clip(l.spans), span{h.tail.end, math.MaxUint64})
	h.checkpoints = slices.DeleteFunc(slices.Clone(h.checkpoints), func(c checkpoint) bool {
		return l.base != h.live.base || !slices.Equal(l.spans.within(0, c.at), h.live.spans.within(0, c.at))
	})
	h.live, h.challenger, h.shape = l, nil, new(byte)
}

// Mark notes that a version is the live model, less its last few examples.
func (h *History) Mark(version string, less uint64) {
	l := h.live
	l.spans = l.spans.within(0, h.tail.end-less)
	h.versions[version] = l
}

// Unmark notes that a version is gone.
func (h *History) Unmark(version string) { delete(h.versions, version) }

// Returning comes before a rollback, which may drop the very version. The function that it
// returns notes the rollback, to m. Later events stay in the log, for the version that undoes it.
// h may be nil.
func (h *History) Returning(version string) func(m *model.Model, keeper Keeper) {
	if h == nil {
		return func(*model.Model, Keeper) {}
	}
	l := h.versions[version]
	return func(m *model.Model, keeper Keeper) {
		if l.base == 0 {
			h.Restart(m, keeper)
			return
		}
		h.follow(l)
		h.Changed(Change{Rules: m.Rules()}, 0)
	}
}

// Learned adds the rows of a batch that m has learned: those from one on, but for the rejected.
// A time of 0 stands for the last known.
func (h *History) Learned(m *model.Model, rows *document.Batch, from int, rejected []document.Rejection, source Source) {
	for _, rejection := range rejected {
		h.addRows(m, rows, from, rejection.Index, source)
		from = rejection.Index + 1
	}
	h.addRows(m, rows, from, rows.Len(), source)
}

func (h *History) addRows(m *model.Model, rows *document.Batch, from, to int, source Source) {
	if from >= to {
		return
	}
	h.scratch.Reset()
	h.scratch.AppendRange(rows, from, to) // which leaves out the labels and fields of other rows
	for number, label := range h.scratch.LabelNames() {
		if name, known := m.Canonical(label); known && name != label && model.LabelKey(name) != model.LabelKey(label) {
			h.scratch.RenameLabel(uint32(number), name) // an alias, which a later fold may not have
		}
	}
	h.add(record{Source: source, rows: &h.scratch})
	if h.scratch.Size() > largestSegment {
		h.scratch = document.Batch{}
	}
}

// Changed adds a change that the model has taken.
func (h *History) Changed(change Change, now int64) {
	h.add(record{Source: Source{Time: now}, change: &change})
}

func (h *History) add(r record) {
	h.now = cmp.Or(r.Time, h.now)
	r.Time = h.now
	r.first = h.tail.end
	h.pending = h.tail.append(h.pending, &r)
	h.tail.end = r.end()
	h.challenger.take(&r)
}

// Clone returns a history to read while h goes on changing.
func (h *History) Clone() *History {
	c := *h
	c.versions, c.scratch = maps.Clone(h.versions), document.Batch{}
	if h.Challenged() {
		c.challenger = new(*h.challenger) // its model is shared, and goes on learning
	}
	return &c
}

// Files lists the files that the history refers to, some of them twice. h may be nil.
func (h *History) Files() (files []File) {
	if h == nil {
		return nil
	}
	for _, l := range h.versions {
		if l.base != 0 {
			files = append(files, l.base)
		}
	}
	h.eachLiveFile(func(file *File) { files = append(files, *file) })
	return files
}

// Renumber gives the files other numbers. h must have no clone.
func (h *History) Renumber(number func(File) File) {
	for name, l := range h.versions {
		l.base = number(l.base)
		h.versions[name] = l
	}
	h.eachLiveFile(func(file *File) { *file = number(*file) })
}

// eachLiveFile visits all but the versions' bases.
func (h *History) eachLiveFile(visit func(*File)) {
	models := func(base *File, later checkpoints) {
		visit(base)
		for i := range later {
			visit(&later[i].file)
		}
	}
	for i := range h.segments {
		visit(&h.segments[i].file)
	}
	if models(&h.live.base, h.checkpoints); h.Challenged() {
		models(&h.challenger.base, h.challenger.checkpoints)
	}
}

// MemoryBytes returns about how much memory the history holds. h may be nil.
func (h *History) MemoryBytes() int64 {
	if h == nil {
		return 0
	}
	size := int64(cap(h.pending) + h.scratch.Size())
	if h.Challenged() {
		size += h.challenger.model.MemoryBytes()
	}
	return size
}

// A Report describes a history.
type Report struct {
	Settings
	// Examples counts those whose text is kept, and Bytes is their size before compression.
	Examples, Bytes uint64
	// Passed counts the model's examples that are in its base, and cannot be taken out.
	Passed uint64
	// Oldest is the moment of the oldest event, or 0.
	Oldest int64
	// Challenge is nil unless there is a challenger.
	Challenge *Challenge

	pausedUntil int64
}

// Report returns nil if h is.
func (h *History) Report() *Report {
	if h == nil {
		return nil
	}
	r := &Report{Settings: h.settings, Passed: h.live.passed, Challenge: h.challenger.report(), pausedUntil: h.pausedUntil}
	for s := range h.log {
		r.Examples, r.Bytes = r.Examples+s.examples, r.Bytes+s.bytes
		if s.bytes > 0 && (r.Oldest == 0 || s.oldest < r.Oldest) {
			r.Oldest = s.oldest
		}
	}
	return r
}

// Erasures counts the times that examples were taken out.
func (h *History) Erasures() uint64 { return h.erasures }

// log yields the segments, and then the tail.
func (h *History) log(yield func(segment) bool) {
	for _, s := range h.segments {
		if !yield(s) {
			return
		}
	}
	yield(h.tail)
}
