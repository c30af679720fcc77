package mysqlconn

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync/atomic"
	"syscall"
)

// writeStep bounds one write, so that a long statement on a slow network shows progress.
const writeStep = 512 << 10

// link is a socket that counts its reads and writes, for a watcher to tell a
// connection that is stuck from one that is busy or idle. TLS runs above it.
type link struct {
	net.Conn
	session string // the name of the lock that the session holds

	// A read or write is in progress while begun exceeds ended.
	begun, ended atomic.Uint64
	loggedIn     atomic.Bool

	life context.Context // done once the link is closed; its cause says why
	end  context.CancelCauseFunc
}

func newLink(ctx context.Context, to address) (*link, error) {
	var dialer net.Dialer
	socket, err := dialer.DialContext(ctx, to.network, to.place)
	if err != nil {
		return nil, err
	}
	l := &link{Conn: socket, session: "syncer-" + rand.Text()}
	l.life, l.end = context.WithCancelCause(context.Background())
	return l, nil
}

func (l *link) Read(p []byte) (int, error) {
	l.begun.Add(1)
	n, err := l.Conn.Read(p)
	l.ended.Add(1)
	return n, l.explain(err)
}

func (l *link) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		l.begun.Add(1)
		n, err = l.Conn.Write(p[written:min(len(p), written+writeStep)])
		l.ended.Add(1)
		written += n
	}
	// Under TLS 1.3 a server can refuse our certificate and hang up before we next
	// write. The read that follows in any login finds its reason, or the end.
	if !l.loggedIn.Load() && (errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)) {
		return len(p), nil
	}
	return written, l.explain(err)
}

// explain replaces the error of a closed socket with the reason it was closed.
func (l *link) explain(err error) error {
	if err != nil && l.life.Err() != nil {
		return context.Cause(l.life)
	}
	return err
}

func (l *link) Close() error {
	l.fail(net.ErrClosed)
	return nil
}

// fail closes the link. The first reason given is the one that is reported.
func (l *link) fail(reason error) {
	l.end(reason)
	_ = l.Conn.Close()
}

// failWith closes the link when ctx ends, unless stop is called first.
func (l *link) failWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { l.fail(ctx.Err()) })
}

// SyscallConn lets the pool's driver see that the server closed an idle connection.
func (l *link) SyscallConn() (syscall.RawConn, error) { return l.Conn.(syscall.Conn).SyscallConn() }
