package store

import (
	"fmt"
	"math"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/storage/entry"
	"github.com/sluice/sluice/internal/storage/journal"
	"github.com/sluice/sluice/internal/storage/state"
	"github.com/sluice/sluice/internal/storage/vfs"
	"github.com/sluice/sluice/model"
)

// machine is the store as its journal sees it.
type machine struct{ *Store }

// Apply implements journal.Machine.
func (m machine) Apply(e *journal.Entry) {
	if !validName(e.Model) {
		m.Stop(fmt.Errorf("entry %d of the journal names no valid model, so something other than Sluice writes to it", e.Position))
		return
	}
	h := m.addHandle(e.Model)
	h.load()
	request, _ := e.Origin.(*Pending)
	if request == nil {
		h.applyLive(e, nil)
		return
	}
	out := h.applyLive(e, request.work)
	if t := h.view.Load().trouble; t.scores { // newer nodes may have applied it
		request.Fail(fmt.Errorf("%w: %w", journal.ErrInDoubt, t.stopped))
	} else {
		request.finish(out)
	}
}

// Stop implements journal.Replica.
func (m machine) Stop(err error) {
	if m.life.Err() != nil {
		return
	}
	if m.halted.CompareAndSwap(nil, document.Errorf(document.Unavailable, "this node has stopped: %v", err)) {
		m.options.Logger.Error("this node cannot follow the journal", "error", err)
		m.failed <- err
		m.cancel()
	}
}

func (h *handle) applyLive(e *journal.Entry, w *work) state.Outcome {
	h.applying.Lock()
	defer h.applying.Unlock()
	if e.Position <= h.state.Position {
		// A replica reads its partition from before this model's snapshot. No request
		// can be waiting for so old an entry, unless the journal has lost newer ones.
		if e.Origin != nil {
			machine{h.store}.Stop(fmt.Errorf("the journal has lost entries of model %q that this node had applied", h.name))
		}
		return state.Outcome{Refusal: h.store.halted.Load()}
	}
	t := h.view.Load().trouble
	if t.stopped != nil && (!t.deletable || !isDelete(e.Payload)) {
		return state.Outcome{Refusal: t.stopped}
	}
	var out state.Outcome
	var err error
	h.store.cores.run(w != nil && w.yield, func(int) { out, err = h.apply(e, w) })
	// The entry is in the journal, so it and those behind it wait for the file that it needs.
	for logged := false; vfs.Unreadable(err) && h.store.life.Err() == nil; logged = true {
		if !logged {
			h.store.options.Logger.Error("a model's changes are waiting", "error", errUnreadable("a version", err), "model", h.name)
		}
		time.Sleep(janitorTick)
		out, err = h.apply(e, w)
	}
	if h.store.shared != nil && h.store.budget.spare() < 0 && h.files.unwrittenBytes() > h.bytes.Load() {
		// Other nodes go on making versions, and a replica cannot refuse them.
		machine{h.store}.Stop(fmt.Errorf("neither its disk nor its memory has room for the versions of model %q; free some disk", h.name))
	}
	if err != nil {
		t = h.troubleOf(err)
		t.passing = false
		out.Refusal = t.stopped
	} else if !h.state.Poisoned {
		t = trouble{}
	}
	h.publish(t)
	return out
}

func isDelete(payload []byte) bool {
	e, _ := entry.Decode(payload, new(document.Batch))
	return e.Kind == entry.Delete
}

// apply takes an entry from the journal, live or replayed. w is the work of its
// request, if that waits in this process.
func (h *handle) apply(e *journal.Entry, w *work) (out state.Outcome, err error) {
	began := time.Now()
	foreign := w == nil && h.store.shared != nil && h.view.Load() != nil
	if w == nil || len(e.Payload) == 0 && !w.unwritten {
		w = newWork()
		defer w.recycle()
		if w.size = len(e.Payload); w.size > 0 {
			if w.rows == nil {
				w.rows = new(document.Batch)
			}
			w.Entry, err = entry.Decode(e.Payload, w.rows)
		}
	}
	if err == nil {
		if foreign && refolds(w.Entry.Kind) {
			h.awaitHeadStart(w)
		}
		w.Position, w.Stream = e.Position, e.Stream
		out, err = h.advance(w)
	}
	if err != nil {
		return out, fmt.Errorf("entry %d of the journal cannot be applied: %w", e.Position, err)
	}
	if foreign && w.Entry.Kind == entry.Notice && out.Refusal == nil {
		h.heedNotice(w.Entry.Details)
	}
	now := h.store.options.now()
	h.pace.applied(now, len(e.Payload), time.Since(began)+w.hashing)
	if h.view.Load() != nil { // live, and not a replay
		h.pace.served(now, w.Entry.Kind, &out.Receipt)
	}
	return out, nil
}

func refolds(kind entry.Kind) bool { return kind == entry.Forget || kind == entry.Challenge }

// advance has the state apply an entry, and does the reading and writing for it.
func (h *handle) advance(w *work) (out state.Outcome, err error) {
	st, e := h.state, &w.Entry
	if e.Rule < model.LearningRule && e.Kind > entry.Learn && st.Model != nil && st.Saved == 0 {
		// If the older release saved the model here, its version must stay as it was.
		if m, err := h.files.read(state.File(st.Position), math.MaxInt64); err == nil {
			st.Model, st.Saved = m, state.File(st.Position)
		} else if vfs.Unreadable(err) {
			return out, err
		}
	}
	file := st.Needs(e)
	if file != 0 {
		h.reread[file] = w.Position
	}
	if file != 0 && file != w.modelFile {
		if w.Model, err = h.files.read(file, math.MaxInt64); err != nil {
			return out, err
		}
	}
	if st.History != nil {
		w.Files = replayedFiles{h, w.Position}
	}
	if e.Kind == entry.Forget {
		h.pace.forgotAt.Store(w.Position)
	}
	if refolds(e.Kind) {
		for _, file := range st.History.Files() { // a replay reads even those that were read ahead
			h.reread[state.File(file)] = w.Position
		}
	}
	if w.unwritten {
		for _, v := range st.Versions { // drift may drop one, which a replay without these rows still has
			h.reread[v.File] = max(h.reread[v.File], w.Position)
		}
	}
	if out, err = st.Apply(&w.Step); e.Kind != entry.Learn || out.Write.File != 0 || len(out.HistoryWrites) > 0 {
		for _, write := range append(out.HistoryWrites, out.Write) {
			h.files.write(write)
		}
		h.files.keepOnly(st.Files())
		out.Write.Content, out.HistoryWrites = nil, nil // lets go of the models
	}
	return out, err
}
