package store

import (
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/document/fill"
	"github.com/sluice/sluice/internal/storage/entry"
	"github.com/sluice/sluice/internal/storage/journal"
	"github.com/sluice/sluice/internal/storage/state"
	"github.com/sluice/sluice/model"
)

// A LearnRequest is a batch of examples for one model.
type LearnRequest struct {
	Model string
	Rows  *document.Batch
	// Producer names the sender, so that what it sends again is not learned twice.
	Producer string
	// Sequence is the number of the first example, from 1 for each model and producer.
	Sequence uint64
	// Offsets takes the place of Sequence where numbers have gaps: one for each
	// example, strictly ascending.
	Offsets []uint64
	// Predict asks for each example's score from before it was learned.
	Predict bool
	// Yield leaves a core to others while the examples are hashed and applied.
	Yield bool

	// details are those of examples that were found in the history.
	details entry.Details
}

// A LearnStream applies requests in order, and none after one that fails.
// Requests for one model overlap; a request for another waits for those before.
type LearnStream struct {
	store  *Store
	stream *journal.Stream
	last   *Pending
	err    error

	// A resumable stream may leave its rows out of the journal, and unwritten says that it has.
	resumable, unwritten bool
}

// NewLearnStream returns a stream, which needs no closing.
func (s *Store) NewLearnStream() *LearnStream {
	return &LearnStream{store: s, stream: journal.NewStream()}
}

// Submit checks a request, fills in its mail and vectors in place, hashes it and
// queues it. It blocks while the queue is full. Only one goroutine at a time may
// call it.
func (ls *LearnStream) Submit(ctx context.Context, request LearnRequest) (*Pending, error) {
	if ls.err != nil {
		return nil, ls.err
	}
	p := newPending(ls.stream, entry.Learn, request.details)
	defer func() {
		if p.done == nil { // it failed or panicked before it was queued
			p.release()
		}
	}()
	if ls.err = ls.submit(ctx, &request, p); ls.err != nil {
		return nil, ls.err
	}
	if p.handle != nil {
		ls.last = p
	}
	return p, nil
}

func (ls *LearnStream) submit(ctx context.Context, request *LearnRequest, p *Pending) (err error) {
	s, w, x := ls.store, p.work, &p.work.Entry.Examples
	if err := s.checkRequest(request, w); err != nil {
		return err
	}
	var v *view
	if p.handle, v, err = ls.locate(ctx, request.Model); err != nil {
		return err
	}
	if v.model != nil {
		if err := s.budget.allowGrowth(p.handle.bytes.Load()); err != nil {
			return err
		}
		// A replica may not have heard yet that the model keeps a history.
		if w.Entry.Time == 0 && (s.shared != nil || p.handle.history.Load() != nil) {
			w.Entry.Time = s.options.now().UnixMilli()
		}
	} else if request.details != (entry.Details{}) {
		return state.ErrNoModel(request.Model)
	}
	// This comes before the journal, so that recovery needs no decoder or encoder.
	if err := fill.Rows(ctx, x.Rows, x.Refused, s.vectors(v.embedding)); err != nil {
		return err
	}
	x.Rows, x.Embedding = withoutRefused(x.Rows, x.Refused, s.options.Limits.LabelBytes), entry.Embedding(v.embedding)
	if v.model == nil {
		if err := s.planCreation(request.Model, p); err != nil || p.done != nil {
			return err
		}
	}
	if p.reserved, err = s.budget.reserve(ctx, w.memoryBytes()); err != nil {
		return err
	}
	// A history is made again from the journal, so it needs the rows there.
	if w.unwritten = ls.resumable && v.model != nil && p.handle.history.Load() == nil; !w.unwritten {
		if w.payload, err = w.Entry.Append(slices.Grow(w.payload, min(w.size, x.Rows.Size())+8*x.Rows.Len()+64)); err != nil {
			return err
		}
	}
	if v.model != nil {
		s.cores.run(w.yield, func(cores int) {
			began := time.Now()
			if cores = w.Features.Hash(v.model, x.Rows, cores); !w.unwritten { // or no replay will hash them
				w.hashing = time.Since(began) * time.Duration(cores)
			}
		})
	}
	// Two models have two journals, and neither knows of a failure in the other.
	if ls.last != nil && ls.last.handle != p.handle || ls.stream.Broken() {
		if err := ls.drain(ctx); err != nil {
			return err
		}
	}
	if !p.handle.journalFits() {
		if err := ls.drain(ctx); err != nil { // so that the snapshot covers them, and the model's size is known
			return err
		}
		if err := p.handle.makeJournalRoom(p.reserved); err != nil {
			return err
		}
	}
	// A version must not stand in the journal behind rows that a replay would lack.
	if v.model != nil && !ls.unwritten {
		p.handle.autoTagIfDue()
	}
	ls.unwritten = ls.unwritten || w.unwritten
	p.send()
	return nil
}

// autoTagIfDue comes before examples.
func (h *handle) autoTagIfDue() {
	if now := h.store.options.now(); h.pace.autoTagDue(now) {
		if keep := h.autoVersionsThatFit(); keep > 0 {
			// Nobody waits for it: if it fails, so will the examples behind it.
			h.request(entry.AutoTag, entry.Details{Time: now.UnixMilli(), Keep: keep, Recent: keepRecent}).send()
		}
	}
}

// locate returns a name's handle, if it has one, once that can take entries.
func (ls *LearnStream) locate(ctx context.Context, name string) (*handle, *view, error) {
	h, v, err := ls.store.peek(name)
	if err == nil && v.model == nil {
		if err = ls.drain(ctx); err == nil { // an earlier request may be creating it
			ls.store.creating.Lock()
			err = ls.store.revive(name) // its producers must be told that it was deleted
			ls.store.creating.Unlock()
		}
		if err == nil {
			h, v, err = ls.store.locate(ctx, name)
		}
	}
	if err != nil || h == nil {
		return h, v, err
	}
	err = h.awaitChangeable(ctx)
	return h, h.view.Load(), err
}

// drain waits for the stream's earlier requests.
func (ls *LearnStream) drain(ctx context.Context) error {
	if ls.last == nil {
		return nil
	}
	_, err := ls.last.Wait(ctx)
	return err
}

// checkRequest refuses a request, or puts it into an entry.
func (s *Store) checkRequest(request *LearnRequest, w *work) (err error) {
	if err := s.checkWritable(request.Model); err != nil {
		return err
	}
	limits, x := &s.options.Limits, &w.Entry.Examples
	x.Rows, x.Offsets, w.Predict, w.yield = request.Rows, request.Offsets, request.Predict, request.Yield
	if request.Producer != "" {
		if len(x.Offsets) == 0 && len(request.Producer) > limits.LabelBytes {
			return limits.tooLong("the producer", request.Producer)
		}
		x.Producer, x.Sequence, x.MaxProducers = entry.Producer(request.Producer, len(x.Offsets) > 0), request.Sequence, limits.Producers
	}
	if err := x.CheckNumbers(); err != nil {
		return err
	}
	w.size, x.Refused, err = limits.checkBatch(x.Rows)
	return err
}

// withoutRefused keeps what was past a limit out of the journal. It copies the other
// rows if need be, since the caller may send the batch again.
func withoutRefused(rows *document.Batch, refused []document.Rejection, idBytes int) *document.Batch {
	if len(refused) == 0 {
		return rows
	}
	kept := new(document.Batch)
	for _, rejection := range refused {
		if kept.Len() < rejection.Index {
			kept.AppendRange(rows, kept.Len(), rejection.Index)
		}
		if row := kept.AddRow(); len(rows.ID(row)) <= idBytes {
			kept.SetID(row, rows.ID(row))
		}
	}
	kept.AppendRange(rows, kept.Len(), rows.Len())
	return kept
}

// memoryBytes estimates what examples take on their way. Their features take about
// three times the room of the text, and hashing one text far more for a moment.
func (w *work) memoryBytes() int64 {
	rows, longest := w.Entry.Examples.Rows, 0
	for row := range rows.Len() {
		longest = max(longest, len(rows.Text(row)))
	}
	return int64(4*w.size + 16*longest + 256*rows.Len() + 4096)
}

// planCreation readies examples for a model that does not exist. It finishes p
// itself if they would leave no trace.
func (s *Store) planCreation(name string, p *Pending) (err error) {
	x := &p.work.Entry.Examples
	switch {
	case p.handle == nil && x.Sequence > 1:
		return state.ErrForgotten(name)
	case s.options.NoAutoCreate && (p.handle == nil || x.Producer == 0):
		return document.Errorf(document.NotFound, "there is no model named %q, and this server creates none by itself; run `sluice create %s`", name, name)
	case s.options.NoAutoCreate:
		return nil // the state knows whether the producer was the deleted model's
	}
	settings := s.options.Limits.bound(model.Defaults())
	empty, err := model.New(settings)
	if err != nil {
		return err
	}
	// Rows that were refused are blank, and so have no label.
	if p.handle == nil && len(empty.CheckRows(nil, x.Rows, 0, x.Rows.Len())) == x.Rows.Len() {
		if x.Producer == 0 {
			p.done = make(chan struct{})
			p.finish(state.Outcome{Receipt: p.work.Teach(empty)})
			return nil
		}
		// Rejected examples use up numbers, so the name is kept even without a model.
		if s.countUnborn() >= s.options.Limits.Models {
			return document.Errorf(document.Invalid, "model %q was not created, because no example is valid; the first: %v", name, p.work.Teach(empty).Rejected[0].Err)
		}
	}
	p.work.Entry.Settings = &settings
	if p.handle, err = s.claim(name); err != nil {
		return err
	}
	p.claimed = true
	return nil
}

// countUnborn counts the names that have never had a model.
func (s *Store) countUnborn() (n int) {
	for h := range s.eachHandle {
		if h.view.Load() != nil && h.published.Load() == 0 {
			n++
		}
	}
	return n
}
