package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/storage/entry"
	"github.com/sluice/sluice/internal/storage/journal"
	"github.com/sluice/sluice/internal/storage/state"
)

// work is an entry, with the buffers that carry it to its model.
type work struct {
	state.Step
	payload []byte
	rows    *document.Batch // for an entry that has to be decoded; most are not
	// modelFile is where Step.Model was read from.
	modelFile state.File
	size      int // of the content
	hashing   time.Duration
	// unwritten says that the journal gets the entry's place but not its content, which a replay then finds lost.
	unwritten bool
	yield     bool // see LearnRequest
}

// maxPooled keeps small requests from holding a large one's buffers, outside any budget.
const maxPooled = 4 << 20

var works = sync.Pool{New: func() any { return new(work) }}

func newWork() *work { return works.Get().(*work) }

func (w *work) recycle() {
	if max(w.size, len(w.payload)) > maxPooled {
		return
	}
	if w.rows != nil {
		w.rows.Reset() // lets go of the payload
	}
	w.Features.Reset()
	w.Step, w.payload = state.Step{Features: w.Features}, w.payload[:0]
	w.modelFile, w.size, w.hashing, w.unwritten, w.yield = 0, 0, 0, false, false
	works.Put(w)
}

// encode makes the payload of an entry that has no examples. It then reads the entry
// back, since this node must act on exactly what the others will read.
func (w *work) encode() (err error) {
	if w.payload, err = w.Entry.Append(w.payload); err != nil {
		return err
	}
	if w.Entry, err = entry.Decode(w.payload, nil); err != nil {
		return state.AsRefusal(err, document.Invalid)
	}
	return nil
}

// encodeWith makes the payload of an entry whose File is what appendFile appends, with no copy of it.
func (w *work) encodeWith(appendFile func([]byte) []byte) (err error) {
	head, err := w.Entry.Append(w.payload)
	w.payload = appendFile(head)
	w.Entry.File = w.payload[len(head):]
	return err
}

// A Pending is a request on its way through the journal.
type Pending struct {
	handle   *handle
	stream   *journal.Stream
	entry    journal.Entry
	work     *work
	reserved int64
	// claimed means that it holds one of the handle's claims.
	claimed bool
	// sent means that it is among the handle's requests.
	sent bool

	done    chan struct{}
	outcome state.Outcome
}

func newPending(stream *journal.Stream, kind entry.Kind, details entry.Details) *Pending {
	p := &Pending{stream: stream, work: newWork()}
	p.work.Entry = entry.New(kind, details)
	return p
}

// request begins one that is on a stream of its own.
func (h *handle) request(kind entry.Kind, details entry.Details) *Pending {
	p := newPending(journal.NewStream(), kind, details)
	p.handle = h
	return p
}

// Wait returns once the request is durable and applied, or has failed; one or
// the other always happens. Its rows may then be reused, but not if ctx
// ended first.
func (p *Pending) Wait(ctx context.Context) (document.Receipt, error) {
	out, err := p.result(ctx)
	return out.Receipt, err
}

func (p *Pending) result(ctx context.Context) (state.Outcome, error) {
	select {
	case <-p.done:
	case <-ctx.Done():
		return state.Outcome{}, ctx.Err()
	}
	if p.outcome.Refusal != nil {
		return state.Outcome{}, p.outcome.Refusal
	}
	return p.outcome, nil
}

// send queues the request, and encodes it first unless that has been done.
func (p *Pending) send() {
	p.done = make(chan struct{})
	if len(p.work.payload) == 0 && !p.work.unwritten {
		if err := p.work.encode(); err != nil {
			p.finish(state.Outcome{Refusal: state.AsRefusal(err, document.Invalid)})
			return
		}
	}
	if p.sent = true; p.handle.requests.Add(1) < 0 {
		p.finish(state.Outcome{Refusal: document.Errorf(document.Unavailable, "not applied, because model %q was deleted while the request was on its way", p.handle.name)})
		return
	}
	p.entry = journal.Entry{Model: p.handle.name, Payload: p.work.payload, Origin: p}
	p.handle.store.journal.Append(p.stream, &p.entry)
}

// commit sends the request once the model can take it, and waits for the outcome.
func (p *Pending) commit(ctx context.Context) (state.Outcome, error) {
	// A delete leaves nothing to settle on, and is the way out of a panic.
	if p.work.Entry.Kind != entry.Delete || p.handle.view.Load().scores {
		if err := p.handle.awaitChangeable(ctx); err != nil {
			p.release()
			return state.Outcome{}, err
		}
	}
	p.send()
	return p.result(ctx)
}

// Fail is for the journal, which calls it if the entry does not reach the model.
func (p *Pending) Fail(err error) {
	var refusal *document.Error
	switch inDoubt := errors.Is(err, journal.ErrInDoubt); {
	case errors.Is(err, journal.ErrBroken):
		refusal = state.ErrAfterFailure
	case errors.Is(err, journal.ErrClosed) && !inDoubt:
		refusal = errClosed
	case !inDoubt:
		refusal = document.Errorf(document.Unavailable, "nothing was changed, because the journal cannot be written: %v. Scoring goes on; try again once that is put right", err)
	case p.work.Entry.Examples.Producer != 0:
		refusal = document.Errorf(document.Unavailable, "%v. Send it again with the same producer and numbers, and nothing will be learned twice", err)
	default:
		refusal = document.Errorf(document.OutcomeUnknown, "%v. The change may still take effect, so check the model before you send it again", err)
	}
	if refusal != state.ErrAfterFailure && refusal != errClosed {
		p.handle.store.journalFailures.Add(1)
	}
	p.finish(state.Outcome{Refusal: refusal})
}

func (p *Pending) finish(out state.Outcome) {
	if p.outcome = out; out.Refusal != nil {
		p.stream.Break()
	}
	p.release()
	close(p.done)
}

// release gives back what the request holds.
func (p *Pending) release() {
	if p.claimed {
		p.handle.claims.Add(-1)
	}
	if p.sent {
		p.handle.requests.Add(-1)
	}
	if p.reserved > 0 {
		p.handle.store.budget.release(p.reserved)
	}
	p.work.recycle()
	p.work, p.entry.Payload = nil, nil
}

// claim makes room for a model that a request may create. The caller must lower
// the handle's claims again.
func (s *Store) claim(name string) (*handle, error) {
	s.creating.Lock()
	defer s.creating.Unlock()
	limit := s.options.Limits.Models
	if s.countModels(name) >= limit {
		s.loadAll() // some may turn out to have been deleted
		if s.countModels(name) >= limit {
			return nil, document.Errorf(document.Limit, "there are already %d models, which is the limit; delete one or raise --max-models", limit)
		}
	}
	if s.budget.free() <= 0 {
		return nil, s.budget.exhausted()
	}
	if err := s.revive(name); err != nil {
		return nil, err
	}
	h := s.addHandle(name)
	if fault := h.load().fault(); fault != nil {
		return nil, fault
	}
	h.claims.Add(1)
	return h, nil
}

// countModels counts those that exist or may soon, except one.
func (s *Store) countModels(except string) (n int) {
	for h := range s.eachHandle {
		claimed := h.claims.Load() > 0 // read first, since a claim ends after its model appears
		if v := h.view.Load(); h.name != except && (claimed || v == nil || v.occupied()) {
			n++
		}
	}
	return n
}

var errReadOnly = document.Errorf(document.Forbidden, "the data folder is open for reading only")

func (s *Store) checkWritable(name string) error {
	if s.options.ReadOnly {
		return errReadOnly
	}
	return checkName("model", name)
}
