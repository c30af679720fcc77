package testbed

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A Proxy stands between a client and a server, and fails as networks do.
type Proxy struct {
	server   string
	listener net.Listener

	mu      sync.Mutex
	changed *sync.Cond // Signalled when mode changes or a link closes.
	mode    proxyMode
	delay   time.Duration
	links   map[*link]struct{}

	// commitLost is armed by DropCommitReply, and taken by the first link to carry a COMMIT.
	commitLost atomic.Pointer[chan struct{}]
}

type proxyMode int

const (
	forwarding proxyMode = iota
	stalled
	blackholed
	refusing
)

// A link is one client's connection and ours to the server.
type link struct {
	client, server net.Conn
	closed, dead   bool                          // Guarded by Proxy.mu. A dead link has lost bytes, so it never recovers.
	muted          atomic.Pointer[chan struct{}] // Set once the server's replies are being dropped.
}

// StartProxy returns a proxy on loopback that forwards to server. The caller must Close it.
func StartProxy(ctx context.Context, server *MySQL) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{server: server.Addr(), listener: listener, links: map[*link]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(ctx, client)
		}
	}()
	return p, nil
}

// Addr returns the proxy's host:port.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// DSN is MySQL.DSN by way of the proxy.
func (p *Proxy) DSN(database string) string { return rootDSN(p.Addr(), database) }

// Cut closes every open connection. New ones are served as before.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		p.closeLocked(l)
	}
}

// Reap closes the connections that Blackhole has silenced, as keepalives would in the end.
func (p *Proxy) Reap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if l.dead {
			p.closeLocked(l)
		}
	}
}

// Refuse closes every open connection, and every new one until Restore.
func (p *Proxy) Refuse() {
	p.set(refusing)
	p.Cut()
}

// Stall holds all bytes back until Restore, losing none.
func (p *Proxy) Stall() { p.set(stalled) }

// Blackhole silences every open connection for good, and those opened before
// Restore. Neither end hears anything more, not even that the other has closed.
func (p *Proxy) Blackhole() { p.set(blackholed) }

// Restore ends Refuse, Stall or Blackhole.
func (p *Proxy) Restore() { p.set(forwarding) }

// DropCommitReply lets the next request that ends in COMMIT run to its end, and
// closes that connection in place of the reply; then the channel is closed.
// It cannot see into TLS.
func (p *Proxy) DropCommitReply() <-chan struct{} {
	lost := make(chan struct{})
	p.commitLost.Store(&lost)
	return lost
}

// Close stops the proxy and closes its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Refuse()
}

func (p *Proxy) set(mode proxyMode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode = mode
	for l := range p.links {
		l.dead = l.dead || mode == blackholed
	}
	p.changed.Broadcast()
}

func (p *Proxy) closeLocked(l *link) {
	l.closed = true
	delete(p.links, l)
	_, _ = l.client.Close(), l.server.Close()
	p.changed.Broadcast()
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.server)
	if err != nil {
		_ = client.Close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &link{client: client, server: delayed(server, p.delay), dead: p.mode == blackholed}
	p.links[l] = struct{}{}
	if p.mode == refusing {
		p.closeLocked(l)
		return
	}
	go p.pump(l, client, func(request []byte) error { return p.forwardRequest(l, request) })
	go func() {
		p.pump(l, server, l.forwardReply)
		if lost := l.muted.Load(); lost != nil {
			close(*lost)
		}
	}()
}

// pump carries one direction of a link until either end fails.
func (p *Proxy) pump(l *link, from net.Conn, forward func([]byte) error) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		alive := p.admit(l)
		if err == nil && alive {
			err = forward(buffer[:n])
		}
		if err == nil {
			continue
		}
		if alive {
			p.mu.Lock()
			p.closeLocked(l)
			p.mu.Unlock()
		}
		return
	}
}

// admit waits out a stall, and reports whether the link still carries anything.
func (p *Proxy) admit(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.mode == stalled && !l.closed {
		p.changed.Wait()
	}
	return !l.dead
}

// quitPacket is COM_QUIT. The server hangs up on it once it has answered all that came before.
var quitPacket = []byte{1, 0, 0, 0, 1}

func (p *Proxy) forwardRequest(l *link, request []byte) error {
	if bytes.HasSuffix(bytes.TrimRight(request, "; \n"), []byte("COMMIT")) {
		if lost := p.commitLost.Swap(nil); lost != nil {
			l.muted.Store(lost)
			request = append(request, quitPacket...)
		}
	}
	_, err := l.server.Write(request)
	return err
}

func (l *link) forwardReply(reply []byte) error {
	if l.muted.Load() != nil {
		return nil
	}
	_, err := l.client.Write(reply)
	return err
}
