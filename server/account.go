package server

import (
	"net"
	"sync"
	"time"
)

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
