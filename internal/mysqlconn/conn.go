package mysqlconn

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
)

// Conn is a connection for the data path, used by one goroutine at a time. Its
// errors are classified. It stays usable after an error that the server gave
// for a statement, and is closed by any other and when a call's context ends.
type Conn struct {
	link      *link
	wire      *wire
	addr      string
	maxPacket int
	idle      atomic.Bool // between commands, when the server expects a goodbye
}

// Result is the outcome of one statement.
type Result struct {
	Affected uint64 // rows found, whether or not the statement changed them
	Warnings uint16
}

// Exec runs statements separated by semicolons and returns a result for each.
// The server stops at the first that fails; the earlier ones' results are
// returned with its error.
func (c *Conn) Exec(ctx context.Context, sql []byte) (results []Result, err error) {
	err = c.call(ctx, sql, func(r Result) { results = append(results, r) }, nil)
	return results, err
}

// Query runs one or more statements and calls each for every row they return.
// Values are in their columns' own character sets, and a row is valid only
// during the call. Once each fails, the remaining rows are read and dropped,
// and its error is returned as it is.
func (c *Conn) Query(ctx context.Context, sql []byte, each func(change.Row) error) error {
	return c.call(ctx, sql, nil, each)
}

func (c *Conn) call(ctx context.Context, sql []byte, done func(Result), each func(change.Row) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(sql) > c.MaxPacket() {
		return fmt.Errorf("a statement of %d bytes does not fit max_allowed_packet on %s, which is %d; raise it with SET PERSIST", len(sql), c.addr, c.maxPacket)
	}
	defer c.link.failWith(ctx)()
	return c.run(sql, done, each)
}

func (c *Conn) run(sql []byte, done func(Result), each func(change.Row) error) error {
	c.idle.Store(false)
	if err := c.wire.send(mysql.COM_QUERY, sql); err != nil {
		return c.broken(err)
	}
	r := reply{conn: c, done: done, each: each}
	err := r.read()
	c.idle.Store(true)
	if r.refused != nil {
		return r.refused
	}
	return err
}

// broken closes a connection whose place in the protocol is lost.
func (c *Conn) broken(err error) error {
	err = c.link.explain(err)
	c.link.fail(err)
	return fmt.Errorf("connection to %s: %w", c.addr, Classify(err))
}

// Send starts a command whose reply the caller reads with Receive, such as a binlog dump.
func (c *Conn) Send(command byte, body []byte) error {
	c.idle.Store(false)
	if err := c.wire.send(command, body); err != nil {
		return c.broken(err)
	}
	return nil
}

// Receive returns the next payload, which is never empty and is valid until the
// next read. If it outgrows the read buffer, head is its first kilobyte and rest
// must be read to its end. An error packet is returned as an error. A binlog dump
// needs a heartbeat every second or two, or its link is taken for dead.
func (c *Conn) Receive() (head []byte, rest io.Reader, err error) {
	head, remainder, err := c.next()
	if remainder != nil {
		rest = stream{c, remainder}
	}
	return head, rest, err
}

// stream is a remainder whose errors are classified.
type stream struct {
	conn *Conn
	rest *remainder
}

func (s stream) Read(p []byte) (int, error) {
	n, err := s.rest.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.conn.broken(err)
	}
	return n, err
}

func (c *Conn) next() ([]byte, *remainder, error) {
	head, rest, err := c.wire.next()
	switch {
	case err != nil:
		return nil, nil, c.broken(err)
	case head[0] == mysql.ERR_HEADER:
		return nil, nil, c.serverError(head)
	}
	return head, rest, nil
}

// whole returns the next payload, however long.
func (c *Conn) whole() ([]byte, error) {
	payload, rest, err := c.next()
	if rest != nil {
		if payload, err = rest.appendTo(payload); err != nil {
			err = c.broken(err)
		}
	}
	return payload, err
}

func (c *Conn) serverError(payload []byte) error {
	const messageStart = 9 // after the marker, the code, '#' and the SQL state
	if len(payload) < messageStart {
		return c.broken(mysql.ErrMalformPacket)
	}
	return Classify(&mysql.MyError{
		Code:    binary.LittleEndian.Uint16(payload[1:]),
		State:   string(payload[4:messageStart]),
		Message: string(payload[messageStart:]),
	})
}

// Ready reports whether Receive can return without touching the network.
func (c *Conn) Ready() bool { return c.wire.ready() }

// SetReadBuffer enlarges the read buffer. It may be called only between commands.
func (c *Conn) SetReadBuffer(size int) {
	c.wire.in = bufio.NewReaderSize(c.wire.Conn, max(size, readBuffer))
}

// MaxPacket returns the length of the longest text that Exec and Query can send.
func (c *Conn) MaxPacket() int { return c.maxPacket - 2 }

// Close ends the connection. Any goroutine may call it, more than once.
func (c *Conn) Close() {
	if c.idle.Swap(false) {
		// Without this the server counts and logs an aborted client.
		_, _ = c.wire.Write([]byte{1, 0, 0, 0, mysql.COM_QUIT})
	}
	c.link.fail(net.ErrClosed)
}
