package conformance

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A link relays TCP between a client and the server, and can lose the server's answers.
type link struct {
	net.Listener
	muted atomic.Bool

	mu      sync.Mutex
	conns   []net.Conn
	severed bool
}

func newLink(t *testing.T, server string) *link {
	l := &link{Listener: listen(t)}
	t.Cleanup(l.sever)
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			go l.relay(near, server)
		}
	}()
	return l
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func (l *link) relay(near net.Conn, server string) {
	defer near.Close()
	if !l.admit(near) {
		return
	}
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		far.Close()
	}()
	buffer := make([]byte, 64<<10)
	for lost := false; ; {
		n, err := far.Read(buffer)
		if err != nil {
			return
		}
		// Once bytes are missing, nothing after them would make sense to the client.
		if lost = lost || l.muted.Load(); !lost {
			_, _ = near.Write(buffer[:n])
		}
	}
}

func (l *link) admit(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = append(l.conns, conn)
	return !l.severed
}

// cut drops the present connections and lets new ones work.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		conn.Close()
	}
	l.muted.Store(false)
}

// sever drops all connections for good. The port stays taken, so that no other server can appear on it.
func (l *link) sever() {
	l.mu.Lock()
	l.severed = true
	l.mu.Unlock()
	l.cut()
}
