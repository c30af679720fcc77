package election

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Raft and HTTP share one port. A connection opens with a kind, a length, and
// that many bytes of "caller cluster". No HTTP method begins with these kinds,
// so no browser can speak to the port.
const (
	kindRaft byte = 1
	kindHTTP byte = 2
)

// network is a member's port and its way to the others'.
type network struct {
	id         string
	advertised string
	tls        *tls.Config
	log        *slog.Logger
	listener   net.Listener
	client     *http.Client
	requests   *inbox

	mu      sync.Mutex
	cluster string // set with entries, once Raft runs
	entries *inbox
}

func listen(ctx context.Context, config Config) (*network, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen for peers: %w", err)
	}
	n := &network{id: config.ID, advertised: config.Advertise, tls: config.TLS, log: config.Log, listener: listener}
	if n.advertised == "" {
		n.advertised = listener.Addr().String()
	}
	n.requests = newInbox(n.advertised)
	n.client = &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return n.dial(ctx, address, kindHTTP, "")
		},
		IdleConnTimeout: 30 * time.Second,
	}}
	return n, nil
}

func (n *network) close() {
	n.listener.Close()
	n.client.CloseIdleConnections()
}

// serve accepts connections until the function it returns is called.
func (n *network) serve(handler http.Handler) (stop func()) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          slog.NewLogLogger(n.log.Handler(), slog.LevelDebug),
	}
	go func() { _ = server.Serve(n.requests) }() // It ends only by the Close below.
	go func() {
		for {
			conn, err := n.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(brisk)
				continue
			}
			go n.receive(conn)
		}
	}()
	return func() {
		n.listener.Close()
		ctx, cancel := context.WithTimeout(context.Background(), silence)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	}
}

func (n *network) receive(conn net.Conn) {
	if n.tls != nil {
		conn = tls.Server(conn, n.tls)
	}
	box, err := n.readOpening(conn)
	if err != nil {
		n.log.Debug("turned a connection away", "from", conn.RemoteAddr().String(), "reason", err)
		conn.Close()
		return
	}
	box.deliver(conn)
}

func (n *network) readOpening(conn net.Conn) (*inbox, error) {
	if err := conn.SetDeadline(time.Now().Add(rpcTimeout)); err != nil {
		return nil, err
	}
	var head [2]byte
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return nil, err
	}
	if head[0] != kindRaft && head[0] != kindHTTP {
		return nil, errors.New("the caller is no member")
	}
	names := make([]byte, head[1])
	if _, err := io.ReadFull(conn, names); err != nil {
		return nil, err
	}
	box := n.requests
	if head[0] == kindRaft {
		n.mu.Lock()
		defer n.mu.Unlock()
		caller, cluster, _ := strings.Cut(string(names), " ")
		if box = n.entries; box == nil || cluster != n.cluster {
			return nil, fmt.Errorf("this member has not joined the cluster of %q", caller)
		}
	}
	return box, conn.SetDeadline(time.Time{})
}

func (n *network) dial(ctx context.Context, address string, kind byte, cluster string) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, rpcTimeout)
	defer cancel()
	if n.tls != nil {
		conn, err = (&tls.Dialer{Config: n.tls}).DialContext(ctx, "tcp", address)
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	if err != nil {
		return nil, err
	}
	names := n.id + " " + cluster
	if _, err := conn.Write(append([]byte{kind, byte(len(names))}, names...)); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// admitRaft starts to accept the Raft connections of the cluster.
func (n *network) admitRaft(cluster string) *inbox {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cluster, n.entries = cluster, newInbox(n.advertised)
	return n.entries
}

// inbox is a net.Listener for one kind of connection.
type inbox struct {
	address advertisedAddress
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func newInbox(address string) *inbox {
	return &inbox{address: advertisedAddress(address), conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (b *inbox) deliver(conn net.Conn) {
	select {
	case b.conns <- conn:
	case <-b.closed:
		conn.Close()
	}
}

func (b *inbox) Accept() (net.Conn, error) {
	select {
	case conn := <-b.conns:
		return conn, nil
	case <-b.closed:
		return nil, net.ErrClosed
	}
}

func (b *inbox) Close() error {
	b.once.Do(func() { close(b.closed) })
	return nil
}

func (b *inbox) Addr() net.Addr { return b.address }

type advertisedAddress string

func (advertisedAddress) Network() string  { return "tcp" }
func (a advertisedAddress) String() string { return string(a) }
