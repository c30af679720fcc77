package mysqlconn

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
	"syncer/internal/fault"
)

// Dial opens a connection for the data path. It is closed when ctx ends.
func (e Endpoint) Dial(ctx context.Context) (*Conn, error) {
	c, err := e.open(ctx)
	if err != nil {
		return nil, err
	}
	stop := c.link.failWith(ctx)
	go func() {
		defer stop()
		e.watch(c.link)
	}()
	return c, nil
}

// open returns a connection that nothing watches and that outlives ctx.
func (e Endpoint) open(ctx context.Context) (c *Conn, err error) {
	err = e.connect(ctx, func(ctx context.Context, password string, security *tls.Config) error {
		c, err = e.startSession(ctx, password, security)
		if err != nil && e.login.plaintextFallback && strings.Contains(err.Error(), "does not support TLS") {
			c, err = e.startSession(ctx, password, nil)
		}
		return err
	})
	return c, err
}

// connect runs either driver's login under the endpoint's timeout, and explains its failure.
func (e Endpoint) connect(ctx context.Context, logIn func(context.Context, string, *tls.Config) error) error {
	limited, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	password, security, err := e.login.load(e.address)
	if err == nil {
		err = logIn(limited, password, security)
	}
	const pluginNotLoaded = 1524
	dialing, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case limited.Err() != nil:
		err = fault.Transient(fmt.Errorf("no answer within %s", e.timeout))
	case dialing != nil && dialing.Op == "dial":
		err = fault.Transient(dialing.Err) // without the address once more
	case Code(err) == pluginNotLoaded:
		// MySQL picks a plugin at random for an account that does not exist, so as not to give that away.
		err = fmt.Errorf("%w: the account does not exist, or needs IDENTIFIED WITH caching_sha2_password", err)
	}
	return fmt.Errorf("connect to %s: %w", e.Addr(), Classify(err))
}

func (e Endpoint) startSession(ctx context.Context, password string, security *tls.Config) (*Conn, error) {
	l, err := newLink(ctx, e.address)
	if err != nil {
		return nil, err
	}
	defer l.failWith(ctx)()
	transport, err := e.handshake(ctx, l, password, security)
	if err != nil {
		_ = l.Close()
		return nil, err
	}
	l.loggedIn.Store(true)
	c := &Conn{link: l, wire: newWire(transport), addr: e.Addr()}
	start := setUp(l.session) + "; SET character_set_results = binary; SELECT @@max_allowed_packet"
	err = c.run([]byte(start), nil, func(row change.Row) (err error) {
		c.maxPacket, err = strconv.Atoi(string(row.Value(0)))
		return err
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// handshake has go-mysql log in, and returns the link or the TLS connection over it.
func (e Endpoint) handshake(ctx context.Context, l *link, password string, security *tls.Config) (_ net.Conn, err error) {
	// go-mysql indexes into the greeting unchecked, and the port may be another service's.
	defer func() {
		if recover() != nil {
			err = errors.New("the greeting is not a MySQL server's")
		}
	}()
	guard := &passwordGuard{Conn: l}
	if password != "" && e.address.network != "unix" && !e.login.cleartextPasswords {
		guard.secret = password + "\x00"
	}
	dial := func(context.Context, string, string) (net.Conn, error) { return guard, nil }
	cl, err := client.ConnectWithDialer(ctx, e.address.network, e.address.place, e.login.user, password, "", dial, func(c *client.Conn) error {
		c.BufferSize = 1024 // serves the handshake only
		c.SetTLSConfig(security)
		c.SetAttributes(map[string]string{"program_name": "syncer"})
		c.UnsetCapability(mysql.CLIENT_QUERY_ATTRIBUTES)
		return errors.Join(
			c.SetCapability(mysql.CLIENT_FOUND_ROWS),
			c.SetCapability(mysql.CLIENT_MULTI_STATEMENTS),
			c.SetCapability(mysql.CLIENT_MULTI_RESULTS),
		)
	})
	switch {
	case guard.tripped:
		return nil, errors.New("the server asks for the password in clear text; use TLS, and add allowCleartextPasswords=true to the DSN")
	case err != nil:
		return nil, err
	}
	guard.secret = ""
	return cl.Conn.Conn, nil
}

// passwordGuard keeps a password off an unencrypted network. go-mysql would send
// it to any server that asks, as a packet of its own.
type passwordGuard struct {
	net.Conn
	secret  string // that packet's payload; empty if there is nothing to guard
	tripped bool
}

func (g *passwordGuard) Write(p []byte) (int, error) {
	if g.secret != "" && len(p) > headerSize && string(p[headerSize:]) == g.secret {
		g.tripped = true
		return 0, net.ErrClosed
	}
	return g.Conn.Write(p)
}
