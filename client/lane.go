package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/sluice/sluice/document"
)

const (
	// backlogBytes bounds a lane's unanswered parts. Callers wait beyond it.
	backlogBytes = 8 << 20
	// The most requests in flight. While the window is full, calls pile up and
	// then leave as one batch, so plain calls get a narrow one.
	sharedWindow = 4
	streamWindow = 32
)

// A lane is an ordered queue of parts, which it sends down one stream after
// another until each is answered. A refusal of a whole request ends the lane.
// This file has the queue; session.go has the goroutines that drive it.
type lane struct {
	route
	client  *Client
	ctx     context.Context
	home    int  // the server to use while it is up
	shared  bool // by plain calls, which are not ordered among themselves
	backlog *semaphore.Weighted
	wake    chan struct{}
	express express

	mu       sync.Mutex
	queue    []*part
	next     int      // index in queue of the first part with items to send
	flights  []flight // requests on the present stream that await an answer
	producer string
	sequence uint64 // of the first unanswered item
	running  bool
	finished bool // no more parts will come
	cause    error
	err      error

	// What the lane has found out about the server's size limits.
	maxBytes, maxItems int
	accepted           int // bytes in the largest request that was answered
	careful            int // items to send one request at a time
}

type flight struct{ items, bytes int }

func newLane(ctx context.Context, c *Client, r route, home int) *lane {
	l := &lane{
		route: r, client: c, ctx: ctx, home: home,
		backlog: semaphore.NewWeighted(backlogBytes), wake: make(chan struct{}, 1),
		maxBytes: partBytes, maxItems: partItems, accepted: partBytes,
	}
	l.newProducer()
	return l
}

func (l *lane) newProducer() {
	if l.learn {
		l.producer, l.sequence = rand.Text(), 1
	}
}

func (l *lane) enqueue(ctx context.Context, p *part) error {
	p.lane = l
	if len(p.ends) == 0 {
		p.done <- struct{}{}
		return nil
	}
	if l.backlog.Acquire(ctx, p.weight) != nil {
		return l.abandon(ctx, p)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		l.backlog.Release(p.weight)
		return l.err
	}
	l.queue = append(l.queue, p)
	if !l.running {
		l.running = true
		go l.run()
	}
	l.signal()
	return nil
}

func (l *lane) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// abandon lets go of parts whose caller's context has ended, and returns that
// caller's error. A part that has been sent stays, since later sequence numbers
// build on it.
func (l *lane) abandon(ctx context.Context, parts ...*part) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = slices.DeleteFunc(l.queue, func(p *part) bool {
		drop := !p.started && slices.Contains(parts, p)
		if drop {
			l.backlog.Release(p.weight)
		}
		return drop
	})
	if l.cause != nil {
		return fmt.Errorf("%w, while waiting for a server: %s", ctx.Err(), l.cause.Error())
	}
	return ctx.Err()
}

// finish lets the stream close as soon as the queue is empty.
func (l *lane) finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished = true
	l.signal()
}

// pack appends the next request to dst, or nothing if it is not time for one.
func (l *lane) pack(dst []byte) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.next == len(l.queue) || len(l.flights) >= streamWindow || l.shared && len(l.flights) >= sharedWindow {
		return dst
	}
	// gRPC answers an oversized request by dropping the responses that are due
	// before it, so one of untried size waits for them.
	first := l.queue[l.next]
	if len(l.flights) > 0 && (l.careful > 0 || first.ends[first.sent]-first.start(first.sent) > 2*l.accepted) {
		return dst
	}
	items := 0
	for l.next < len(l.queue) {
		p := l.queue[l.next]
		start := p.start(p.sent)
		fit, _ := slices.BinarySearch(p.ends[p.sent:], start+l.maxBytes-len(dst)+1)
		if fit = min(fit, l.maxItems-items); fit == 0 && items > 0 {
			break
		}
		fit = max(fit, 1)
		p.sent, p.started, items = p.sent+fit, true, items+fit
		dst = append(dst, p.data[start:p.ends[p.sent-1]]...)
		if p.sent < len(p.ends) {
			break
		}
		l.next++
	}
	sequence := l.sequence
	for _, f := range l.flights {
		sequence += uint64(f.items)
	}
	l.flights = append(l.flights, flight{items, len(dst)})
	return l.appendHeader(dst, l.producer, sequence)
}

// deliver shares out the answer to the oldest request among its parts.
func (l *lane) deliver(answer *document.Receipt) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var f flight
	if len(l.flights) > 0 {
		f = l.flights[0]
	}
	if err := l.check(answer, f.items); err != nil || f.items == 0 {
		return err
	}
	l.flights = slices.Delete(l.flights, 0, 1)
	l.sequence += uint64(f.items)
	l.accepted, l.careful, l.cause = max(l.accepted, f.bytes), max(l.careful-f.items, 0), nil
	complete := 0
	for at := 0; at < f.items; {
		p := l.queue[complete]
		n := min(f.items-at, len(p.ends)-p.answered)
		addRange(&p.result, answer, at, at+n)
		at, p.answered = at+n, p.answered+n
		if p.answered == len(p.ends) {
			complete++
			l.settle(p, nil)
		}
	}
	l.queue, l.next = slices.Delete(l.queue, 0, complete), l.next-complete
	if l.next < len(l.queue) || l.finished {
		l.signal()
	}
	return nil
}

func (l *lane) settle(p *part, err error) {
	l.backlog.Release(p.weight)
	p.err = err
	p.done <- struct{}{}
}

// rewind takes back all that was in flight on a stream that has ended. Unless
// the server refused it, it may have been applied.
func (l *lane) rewind(refused bool) {
	for _, p := range l.queue {
		p.doubtful = p.doubtful || !refused && p.sent > p.answered
		p.sent = p.answered
	}
	l.next, l.flights = 0, l.flights[:0]
}

// shrink adapts to a request that was too large, and reports whether it could.
func (l *lane) shrink(cause error) bool {
	switch {
	case len(l.flights) == 0:
		return false
	case len(l.flights) > 1:
		// Any of them may be the one.
		l.careful = 0
		for _, f := range l.flights {
			l.careful += f.items
		}
		l.rewind(false)
		return true
	}
	f := l.flights[0]
	l.rewind(true)
	if f.items == 1 {
		return l.queue[0].replaceOversized(l.learn, cause)
	}
	l.maxBytes, l.maxItems = min(l.maxBytes, f.bytes*3/4), f.items/2
	l.accepted, l.careful = min(l.accepted, l.maxBytes), max(l.careful, f.items)
	return true
}

// fail ends the lane and all its parts.
func (l *lane) fail(err error) {
	l.client.forget(l)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = err
	for _, p := range l.queue {
		if l.learn && p.doubtful && l.ctx.Err() == nil {
			l.settle(p, document.Errorf(document.OutcomeUnknown, "the last examples may or may not have been learned: %v", err))
		} else {
			l.settle(p, err)
		}
	}
	l.queue, l.next = nil, 0
}
