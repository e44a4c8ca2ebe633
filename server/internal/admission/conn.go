package admission

import (
	"net"
	"sync"
	"time"
)

// A Conn is a connection that knows how much memory it has caused. Charging a nil
// Conn does nothing.
type Conn struct {
	net.Conn
	budget *Budget

	mu         sync.Mutex
	unread     int64 // read from the socket, for requests that are not yet done
	unwritten  int64 // handed to gRPC, but not yet to the socket
	working    int64
	heavySince time.Time
	closed     bool
}

// change applies f to the connection's balances, and the difference to the budget.
func (c *Conn) change(f func()) {
	if c == nil {
		return
	}
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return
	}
	before := c.total()
	f()
	if c.unread < heavyBytes {
		c.heavySince = time.Time{}
	} else if c.heavySince.IsZero() {
		c.heavySince = time.Now()
	}
	difference := c.total() - before
	c.mu.Unlock()
	if difference != 0 {
		c.budget.add(difference)
	}
}

func (c *Conn) total() int64 { return c.unread + c.unwritten + c.working }

func (c *Conn) standing() (bytes int64, heavySince time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total(), c.heavySince
}

// Unanswered returns the bytes that have arrived for requests which are not yet done.
func (c *Conn) Unanswered() (bytes int64) {
	c.change(func() { bytes = c.unread })
	return bytes
}

// Charge adds working memory, or with a negative number gives it back.
func (c *Conn) Charge(bytes int64) { c.change(func() { c.working += bytes }) }

// Queued adds a response that is about to be written.
func (c *Conn) Queued(bytes int) { c.change(func() { c.unwritten += int64(bytes) }) }

// Consumed credits a finished request. The allowance for framing and headers is
// generous, so that errors wear off and do not add up over a long connection.
func (c *Conn) Consumed(bytes int) {
	c.change(func() { c.unread = max(c.unread-int64(bytes+bytes/128+256), 0) })
}

// Settle clears the balances of an HTTP connection between requests.
func (c *Conn) Settle() { c.change(func() { c.unread, c.unwritten = 0, 0 }) }

func (c *Conn) writeOff() {
	c.change(func() { c.unread, c.unwritten, c.working, c.closed = 0, 0, 0, true })
}

func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.change(func() { c.unread += int64(n) })
	return n, err
}

func (c *Conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.change(func() { c.unwritten = max(c.unwritten-int64(n), 0) })
	return n, err
}

// Close gives back all that the connection holds.
func (c *Conn) Close() error {
	c.budget.mu.Lock()
	delete(c.budget.conns, c)
	c.budget.mu.Unlock()
	c.writeOff()
	return c.Conn.Close()
}

// LocalAddr carries the Conn to handlers, since both gRPC and net/http pass
// the address along and neither passes the connection.
func (c *Conn) LocalAddr() net.Addr { return connAddr{c.Conn.LocalAddr(), c} }

type connAddr struct {
	net.Addr
	conn *Conn
}

// ConnOf returns the connection whose local address this is, or nil.
func ConnOf(addr net.Addr) *Conn {
	carrier, _ := addr.(connAddr)
	return carrier.conn
}

// Watch returns a listener whose connections count against the budget.
func (b *Budget) Watch(l net.Listener) net.Listener { return listener{l, b} }

type listener struct {
	net.Listener
	budget *Budget
}

func (l listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &Conn{Conn: inner, budget: l.budget}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.budget.conns[c] = struct{}{}
	return c, nil
}
