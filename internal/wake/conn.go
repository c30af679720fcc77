package wake

import (
	"context"
	"net"
)

// Tie closes a connection when ctx ends, for libraries whose calls take no context.
func Tie(ctx context.Context, conn net.Conn) net.Conn {
	return tiedConn{conn, context.AfterFunc(ctx, func() { _ = conn.Close() })}
}

type tiedConn struct {
	net.Conn
	untie func() bool
}

func (c tiedConn) Close() error {
	c.untie()
	return c.Conn.Close()
}
