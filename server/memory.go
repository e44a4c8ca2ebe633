package server

import (
	"log/slog"
	"math"
	"net"
	"runtime"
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
	workBytes            int64
	batchWork, largeWork *semaphore.Weighted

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
	work := min(reserve/32, int64(runtime.GOMAXPROCS(0))*(4<<20))
	l := &ledger{
		memory: memory, reserve: reserve, largestRequest: int64(largestRequest), mostElements: int(reserve / 2 / elementBytes), log: log,
		workBytes: work, batchWork: semaphore.NewWeighted(work), largeWork: semaphore.NewWeighted(work),
		accounts: map[*account]struct{}{},
	}
	l.leaveToModels(0)
	return l
}

func (l *ledger) work(requestBytes int64) *semaphore.Weighted {
	if requestBytes > uncountedBytes {
		return l.largeWork
	}
	return l.batchWork
}

// leaveToModels sets the bound, given what the store holds. It is half of what
// is free, because a message is copied once on its way in or out.
func (l *ledger) leaveToModels(bytes int64) { l.room.Store(max(l.memory-bytes, l.reserve) / 2) }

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

// An account is a connection that knows how much memory it has caused. The
// methods of a nil account do nothing.
type account struct {
	net.Conn
	ledger *ledger

	mu         sync.Mutex
	unread     int64 // read from the socket, for requests that are not yet done
	unwritten  int64 // handed to gRPC, but not yet to the socket
	working    int64
	heavySince time.Time
	closed     bool
}

// change applies f to the account's balances, and the difference to the ledger.
func (a *account) change(f func()) {
	if a == nil {
		return
	}
	a.mu.Lock()
	if a.closed {
		a.mu.Unlock()
		return
	}
	before := a.total()
	f()
	if a.unread < heavyBytes {
		a.heavySince = time.Time{}
	} else if a.heavySince.IsZero() {
		a.heavySince = time.Now()
	}
	difference := a.total() - before
	a.mu.Unlock()
	if difference != 0 {
		a.ledger.add(difference)
	}
}

func (a *account) total() int64 { return a.unread + a.unwritten + a.working }

func (a *account) standing() (bytes int64, heavySince time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.total(), a.heavySince
}

func (a *account) charge(bytes int64) { a.change(func() { a.working += bytes }) }
func (a *account) queued(bytes int)   { a.change(func() { a.unwritten += int64(bytes) }) }

// consumed credits a finished request. The allowance for framing and headers is
// generous, so that errors wear off and do not add up over a long connection.
func (a *account) consumed(bytes int) {
	a.change(func() { a.unread = max(a.unread-int64(bytes+bytes/128+256), 0) })
}

// settle clears the account of an HTTP connection between requests.
func (a *account) settle() { a.change(func() { a.unread, a.unwritten = 0, 0 }) }

func (a *account) writeOff() {
	a.change(func() { a.unread, a.unwritten, a.working, a.closed = 0, 0, 0, true })
}

func (a *account) Read(p []byte) (int, error) {
	n, err := a.Conn.Read(p)
	a.change(func() { a.unread += int64(n) })
	return n, err
}

func (a *account) Write(p []byte) (int, error) {
	n, err := a.Conn.Write(p)
	a.change(func() { a.unwritten = max(a.unwritten-int64(n), 0) })
	return n, err
}

func (a *account) Close() error {
	a.ledger.mu.Lock()
	delete(a.ledger.accounts, a)
	a.ledger.mu.Unlock()
	a.writeOff()
	return a.Conn.Close()
}

// LocalAddr carries the account to handlers, since both gRPC and net/http pass
// the address along and neither passes the connection.
func (a *account) LocalAddr() net.Addr { return accountAddr{a.Conn.LocalAddr(), a} }

type accountAddr struct {
	net.Addr
	account *account
}

func accountOf(addr net.Addr) *account {
	carrier, _ := addr.(accountAddr)
	return carrier.account
}

type accountedListener struct {
	net.Listener
	ledger *ledger
}

func (l accountedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	a := &account{Conn: conn, ledger: l.ledger}
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	l.ledger.accounts[a] = struct{}{}
	return a, nil
}
