package client

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc"

	"github.com/sluice/sluice/document"
	"github.com/sluice/sluice/internal/wire"
)

// streamAge is how often an open stream is reviewed. It closes if it is idle, or
// away from its own server, which may be back.
const streamAge = 10 * time.Second

var errStreamEnded = document.Errorf(document.Unavailable, "the server closed the stream")

// run drives the lane until its queue is empty or it has failed.
func (l *lane) run() {
	var down outage
	from, missing := l.home, 0
	for l.hasWork() {
		server, answered, err := l.session(from)
		if answered {
			down, missing = outage{}, 0
		}
		if l.ctx.Err() != nil {
			l.fail(context.Cause(l.ctx))
			return
		}
		if from = l.home; err == nil || l.adapt(err) {
			continue
		}
		from = server + 1
		// Another replica may serve the model, or be further along.
		if document.CodeOf(err) == document.NotFound && missing+1 < len(l.client.conns) {
			missing++
		} else if !down.wait(l.ctx, l.client, err) && l.ctx.Err() == nil {
			l.fail(err)
			return
		}
	}
}

func (l *lane) hasWork() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = len(l.queue) > 0
	return l.running
}

// adapt rewinds after a failed stream, and reports whether it also removed the cause.
func (l *lane) adapt(err error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if wire.IsTooLarge(err) {
		return l.shrink(err)
	}
	code := document.CodeOf(err)
	l.rewind(code != 0 && code != document.Unavailable)
	// The model no longer knows this producer, as after it was deleted. If no
	// example's fate is open, nothing is lost by starting another.
	lost := code == document.OutcomeUnknown || code == document.SequenceGap
	if lost && l.shared && l.sequence > 1 && !slices.ContainsFunc(l.queue, func(p *part) bool { return p.doubtful }) {
		l.newProducer()
		return true
	}
	l.cause = err
	return false
}

// session runs one stream. It returns no error if it closed the stream itself,
// with nothing in flight.
func (l *lane) session(from int) (server int, answered bool, err error) {
	ctx, cancel := context.WithCancel(l.ctx)
	defer cancel()
	stream, server, err := l.open(ctx, l.client, from)
	if err != nil {
		return server, false, err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer cancel()
		answered, err = l.receive(stream)
	}()
	closed := l.send(stream, ended, server != l.home)
	<-ended
	l.mu.Lock()
	defer l.mu.Unlock()
	if errors.Is(err, io.EOF) {
		if err = errStreamEnded; len(l.flights) == 0 && closed {
			err = nil
		}
	}
	return server, answered, err
}

func (l *lane) receive(stream grpc.ClientStream) (answered bool, err error) {
	var answer document.Receipt
	var frame wire.Frame
	for {
		if err := stream.RecvMsg(&frame); err != nil {
			return answered, wire.FromStatus(err)
		}
		if err := l.decode(&answer, &frame); err != nil {
			return answered, err
		}
		if err := l.deliver(&answer); err != nil {
			return answered, err
		}
		answered = true
	}
}

// send sends requests until the stream has ended, or until it closes the stream.
// The server then answers what it has received before it closes its own side.
func (l *lane) send(stream grpc.ClientStream, ended <-chan struct{}, away bool) (closed bool) {
	review := time.NewTicker(streamAge)
	defer review.Stop()
	var frame wire.Frame
	for used := false; ; {
		if frame.Data = l.pack(frame.Data[:0]); len(frame.Data) > 0 {
			if stream.SendMsg(&frame) != nil {
				return false
			}
			used = true
			continue
		}
		closing := l.isFinished()
		if !closing {
			select {
			case <-ended:
				return false
			case <-l.wake:
			case <-review.C:
				closing, used = away || !used, false
			}
		}
		if closing {
			return stream.CloseSend() == nil
		}
	}
}

func (l *lane) isFinished() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.finished && len(l.queue) == 0
}
