package client

import (
	"context"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/wire"
)

// An express is a stream that one scoring caller at a time drives on its own
// goroutine, while the lane is idle. That saves two hand-offs between goroutines,
// which would be a good share of a round trip.
type express struct {
	mu     sync.Mutex
	stream grpc.ClientStream
	cancel context.CancelFunc
	frame  wire.Frame
}

// tryExpress scores a part on the express stream, and reports whether it did.
// Every kind of trouble is left to the lane, which knows how to deal with it.
func (l *lane) tryExpress(ctx context.Context, p *part, answer *document.Receipt) bool {
	e := &l.express
	if !e.mu.TryLock() {
		return false
	}
	defer e.mu.Unlock()
	l.mu.Lock()
	busy := len(l.queue) > 0
	l.mu.Unlock()
	if busy || ctx.Err() != nil || e.stream == nil && !l.openExpress(ctx) {
		return false
	}
	stop := func() bool { return true }
	if ctx.Done() != nil {
		stop = context.AfterFunc(ctx, e.cancel)
	}
	e.frame = wire.Frame{Data: l.appendHeader(p.data, "", 0)}
	ok := exchange(e.stream, &e.frame, &e.frame) == nil && l.decode(answer, &e.frame) == nil && l.check(answer, len(p.ends)) == nil
	if !stop() || !ok {
		e.cancel()
		e.stream = nil
	}
	if !ok {
		*answer = document.Receipt{}
	}
	return ok
}

func (l *lane) openExpress(ctx context.Context) bool {
	streamCtx, cancel := context.WithCancel(l.ctx)
	stop := context.AfterFunc(ctx, cancel)
	stream, _, err := l.open(streamCtx, l.client, l.home)
	if !stop() || err != nil {
		cancel()
		return false
	}
	e := &l.express
	e.stream, e.cancel = stream, cancel
	retire := time.AfterFunc(streamAge, func() {
		defer cancel()
		e.mu.Lock()
		current := e.stream == stream
		if current {
			e.stream = nil
		}
		e.mu.Unlock()
		if current && stream.CloseSend() == nil {
			_ = stream.RecvMsg(new(wire.Frame)) // the server's goodbye, so that it counts a clean end
		}
	})
	context.AfterFunc(streamCtx, func() { retire.Stop() })
	return true
}
