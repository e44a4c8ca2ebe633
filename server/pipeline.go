package server

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"

	"github.com/sluice/sluice/internal/wire"
)

// pipelineBytes bounds the requests that one stream has taken but not answered.
const pipelineBytes = 4 << 20

// A stage begins a request, in the stream's order, and returns the rest of the
// work, which may overlap with other requests'. It owns the request from then on.
type stage func(ctx context.Context, r *request) (rest func() (wire.Frame, error), err error)

// A pipeline works on several requests of one stream at a time, and answers them
// in order. The handler's own goroutine only sends, so that it can end the
// stream while another is still waiting to receive.
type pipeline struct {
	call   *call
	stream grpc.ServerStream
	begin  stage
	depth  int64
	// inline lets a small request skip the pipeline when that is empty.
	inline bool
	// waits says that requests finish in order, and that the rest of one is mostly waiting.
	waits bool

	room    *semaphore.Weighted
	replies chan *reply
	waiting chan *reply // if it waits
	unsent  atomic.Int32

	// taking is held from a request's arrival until its reply has a place in line.
	taking sync.Mutex
	ended  bool
}

type reply struct {
	rest   func() (wire.Frame, error)
	ready  chan struct{}
	weight int64
	frame  wire.Frame
	err    error
}

func (p *pipeline) run() error {
	ctx, cancel := context.WithCancel(p.stream.Context())
	defer cancel()
	p.call, p.room, p.replies = callOf(ctx), semaphore.NewWeighted(pipelineBytes), make(chan *reply, p.depth+1)
	if p.waits {
		// One goroutine for them all costs a stream of single examples much less than one each.
		p.waiting = make(chan *reply, p.depth)
		go func() {
			for r := range p.waiting {
				p.completeInLine(r)
			}
		}()
	}
	context.AfterFunc(ctx, func() { p.end(context.Cause(ctx)) })
	go func() { p.end(p.receive(ctx)) }()

	for r := range p.replies {
		<-r.ready
		if r.err != nil {
			go p.discard()
			if errors.Is(r.err, io.EOF) {
				return nil
			}
			return r.err
		}
		if err := p.send(&r.frame); err != nil {
			go p.discard()
			return err
		}
		p.unsent.Add(-1)
		p.room.Release(r.weight)
	}
	return nil
}

// end puts the stream's last word in line, behind the replies that are due.
func (p *pipeline) end(err error) {
	p.taking.Lock()
	defer p.taking.Unlock()
	if !p.ended {
		p.ended = true
		last := &reply{ready: make(chan struct{}), err: err}
		close(last.ready)
		p.replies <- last
		close(p.replies)
		if p.waits {
			close(p.waiting)
		}
	}
}

// discard frees the replies that will never be sent.
func (p *pipeline) discard() {
	for r := range p.replies {
		<-r.ready
		p.call.account.charge(-int64(cap(r.frame.Data)))
	}
}

func (p *pipeline) receive(ctx context.Context) error {
	var frame wire.Frame
	for {
		if err := p.stream.RecvMsg(&frame); err != nil {
			return err
		}
		r := p.call.take(frame)
		if err := p.take(ctx, &r); err != nil {
			return err
		}
	}
}

func (p *pipeline) take(ctx context.Context, r *request) (err error) {
	p.taking.Lock()
	defer p.taking.Unlock()
	defer p.call.server.recoverInto(&err)
	size := int64(len(r.frame.Data))
	inline := p.inline && size <= smallBytes && p.unsent.Load() == 0
	weight := min(max(size, pipelineBytes/p.depth+1), pipelineBytes/2)
	if ctx.Err() != nil || !inline && p.room.Acquire(ctx, weight) != nil {
		r.release()
		return context.Cause(ctx)
	}
	rest, err := p.begin(ctx, r)
	if err != nil {
		return err
	}
	next := &reply{rest: rest, weight: weight}
	if inline {
		if p.complete(next); next.err != nil {
			return next.err
		}
		return p.send(&next.frame)
	}
	next.ready = make(chan struct{})
	p.unsent.Add(1)
	p.replies <- next
	if p.waits {
		p.waiting <- next
	} else {
		go p.completeInLine(next)
	}
	return nil
}

func (p *pipeline) completeInLine(r *reply) {
	defer close(r.ready)
	p.complete(r)
}

// complete does the rest of a request's work. The request's memory is then free,
// so a client that never reads holds nothing but its own replies.
func (p *pipeline) complete(r *reply) {
	defer p.call.server.recoverInto(&r.err)
	r.frame, r.err = r.rest()
	p.call.account.charge(int64(cap(r.frame.Data)))
}

func (p *pipeline) send(frame *wire.Frame) error {
	defer frame.Release()
	defer p.call.account.charge(-int64(cap(frame.Data)))
	return p.stream.SendMsg(frame)
}

// recoverInto does for a handler's goroutines what the recovery interceptor does
// for the handler.
func (s *Server) recoverInto(err *error) {
	if value := recover(); value != nil {
		*err = s.panicked(value)
	}
}
