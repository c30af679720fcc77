package e2e

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// links carries the traffic between members, and can cut one off from the rest.
type links struct {
	mu       sync.Mutex
	isolated string
	open     map[net.Conn][2]string // the caller and the callee of each connection
}

// front returns an address that leads to the member listening at address.
func (l *links) front(t *testing.T, id, address string) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if member, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
					defer member.Close()
					l.carry(conn, member, id)
				}
			}()
		}
	}()
	return listener.Addr().String()
}

func (l *links) carry(from, to net.Conn, callee string) {
	// A connection opens with a kind, a length, and the caller's ID and cluster.
	opening := make([]byte, 2, 2+255)
	if _, err := io.ReadFull(from, opening); err != nil {
		return
	}
	opening = opening[:2+int(opening[1])]
	if _, err := io.ReadFull(from, opening[2:]); err != nil {
		return
	}
	caller, _, _ := strings.Cut(string(opening[2:]), " ")
	ends := [2]string{caller, callee}
	l.mu.Lock()
	l.open[from] = ends
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, from)
	}()

	_, _ = link{l, ends, to}.Write(opening)
	go func() {
		_, _ = io.Copy(link{l, ends, from}, to)
		from.Close()
	}()
	_, _ = io.Copy(link{l, ends, to}, from)
}

// link loses what is written while either end is isolated.
type link struct {
	*links
	ends [2]string
	to   net.Conn
}

func (k link) Write(data []byte) (int, error) {
	k.mu.Lock()
	lost := k.touches(k.ends)
	k.mu.Unlock()
	if lost {
		return len(data), nil
	}
	return k.to.Write(data)
}

func (l *links) touches(ends [2]string) bool { return ends[0] == l.isolated || ends[1] == l.isolated }

func (l *links) isolate(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isolated = id
}

// heal also closes the connections that have lost bytes.
func (l *links) heal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn, ends := range l.open {
		if l.touches(ends) {
			conn.Close()
		}
	}
	l.isolated = ""
}
