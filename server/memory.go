package server

import (
	"context"
	"log/slog"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// RequestReserve is the part of a server's memory that models may not take.
func RequestReserve(memory int64) int64 { return min(memory/3, 512<<20) }

const (
	// A connection that holds this much is in the middle of something large.
	heavyBytes = 2 * streamWindow
	// seniority is how long it may take over that before it counts as stalled.
	seniority = 10 * time.Second
)

// A ledger bounds the memory of requests and responses in flight.
//
// Flow control and each stream's pipeline hold back a client that sends too
// fast. But gRPC reads a whole message before a handler can see its size, so
// bytes are counted as they come off each connection. When all together pass the
// bound, the connection that holds the most is closed, and its client resends.
type ledger struct {
	memory, reserve int64
	largestRequest  int64
	mostElements    int
	log             *slog.Logger

	// Ordinary batches have turns of their own, so they never queue behind huge ones.
	batchWork, largeWork workQueue
	// bodies has room for large HTTP bodies, which are copied many times on their way.
	bodies workQueue

	room, held atomic.Int64
	shed       atomic.Uint64

	mu       sync.Mutex
	accounts map[*account]struct{}
}

func newLedger(memory int64, largestRequest int, log *slog.Logger) *ledger {
	if memory == 0 {
		memory = math.MaxInt64
	}
	reserve := RequestReserve(memory)
	l := &ledger{
		memory: memory, reserve: reserve, largestRequest: int64(largestRequest), mostElements: int(reserve / 2 / elementBytes), log: log,
		batchWork: newWorkQueue(reserve / 4), largeWork: newWorkQueue(reserve / 2), bodies: newWorkQueue(memory / 24),
		accounts: map[*account]struct{}{},
	}
	l.leaveToModels(0)
	return l
}

// A workQueue hands out working memory, in order of arrival.
type workQueue struct {
	*semaphore.Weighted
	size int64
}

func newWorkQueue(size int64) workQueue { return workQueue{semaphore.NewWeighted(size), size} }

func (l *ledger) isLarge(work int64) bool { return work > l.batchWork.size/4 }

func (l *ledger) queueFor(work int64) *workQueue {
	if l.isLarge(work) {
		return &l.largeWork
	}
	return &l.batchWork
}

func (l *ledger) largestBody() int64 { return min(l.largestRequest, l.bodies.size) }

// awaitBody holds back a large HTTP request, unread, until there is room for it.
func (l *ledger) awaitBody(r *http.Request) error {
	size := r.ContentLength
	if size < 0 {
		size = l.largestBody()
	}
	if size <= uncountedBytes || size > l.largestBody() {
		return nil // the second kind is refused unread
	}
	if err := l.bodies.Acquire(r.Context(), size); err != nil {
		return err
	}
	context.AfterFunc(r.Context(), func() { l.bodies.Release(size) })
	return nil
}

// leaveToModels sets the bound, given what the store holds. It is a third of what
// is free, because a message is copied on its way, into buffers that round up,
// but always enough for the largest request.
func (l *ledger) leaveToModels(bytes int64) { l.room.Store(max((l.memory-bytes)/3, l.reserve/8*5)) }

func (l *ledger) add(bytes int64) {
	if l.held.Add(bytes) > l.room.Load() && bytes > 0 {
		l.makeRoom()
	}
}

func (l *ledger) makeRoom() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.held.Load() > l.room.Load() {
		victim, bytes := l.heaviest()
		if victim == nil {
			return
		}
		delete(l.accounts, victim)
		victim.writeOff()
		l.shed.Add(1)
		l.log.Warn("closed a connection because requests in flight have used up --max-memory", "peer", victim.RemoteAddr().String(), "bytes", bytes)
		go victim.Conn.Close()
	}
}

// heaviest chooses the connection to close. It spares the one that has been
// receiving a large request for longest, so that one of them always gets through.
func (l *ledger) heaviest() (victim *account, most int64) {
	var senior *account
	var seniorSince time.Time
	var seniorBytes int64
	for a := range l.accounts {
		bytes, since := a.standing()
		if !since.IsZero() && time.Since(since) < seniority && bytes <= min(l.largestRequest*5/4, l.room.Load()*7/8) &&
			(senior == nil || since.Before(seniorSince)) {
			a, senior = senior, a
			bytes, seniorBytes, seniorSince = seniorBytes, bytes, since
		}
		if a != nil && bytes > most {
			victim, most = a, bytes
		}
	}
	if most < heavyBytes && senior != nil {
		return senior, seniorBytes
	}
	return victim, most
}
