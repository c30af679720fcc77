package mysqlconn

import (
	"context"
	"encoding/binary"
	"iter"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// Statement is a prepared statement of one Conn. It must return no rows.
type Statement uint32

// maxUnanswered keeps the replies that we have yet to read within any socket's buffer.
const maxUnanswered = 64

// Prepare has the server parse a statement, which lasts until Forget or Close.
func (c *Conn) Prepare(ctx context.Context, sql []byte) (Statement, error) {
	defer c.link.failWith(ctx)()
	if err := c.Send(mysql.COM_STMT_PREPARE, sql); err != nil {
		return 0, err
	}
	defer c.idle.Store(true)
	reply, err := c.whole()
	if err != nil {
		return 0, err
	}
	const countsEnd = 9 // after the marker, the id, and the numbers of columns and of parameters
	if len(reply) < countsEnd {
		return 0, c.broken(mysql.ErrMalformPacket)
	}
	s := Statement(binary.LittleEndian.Uint32(reply[1:]))
	for range int(binary.LittleEndian.Uint16(reply[5:])) + int(binary.LittleEndian.Uint16(reply[7:])) {
		if _, err := c.whole(); err != nil {
			return 0, err
		}
	}
	return s, nil
}

// Forget frees a statement on the server, which does not answer.
func (c *Conn) Forget(s Statement) error {
	defer c.idle.Store(true)
	return c.Send(mysql.COM_STMT_CLOSE, binary.LittleEndian.AppendUint32(nil, uint32(s)))
}

// Execute runs a statement once for each block of parameters, without waiting for
// one run before it sends the next, and returns the first error. Runs that were
// already sent follow one that fails, so autocommit must be off: a deadlock ends
// the transaction, and each of them would then commit by itself.
func (c *Conn) Execute(ctx context.Context, s Statement, blocks iter.Seq[[]byte]) (err error) {
	defer c.link.failWith(ctx)()
	// No cursor, and one iteration.
	head := append(binary.LittleEndian.AppendUint32([]byte{mysql.COM_STMT_EXECUTE}, uint32(s)), 0, 1, 0, 0, 0)
	unanswered := 0
	awaitUntil := func(left int) {
		for ; unanswered > left && c.link.life.Err() == nil; unanswered-- {
			if failed := (&reply{conn: c}).read(); err == nil {
				err = failed
			}
		}
	}
	c.idle.Store(false)
	for params := range blocks {
		if failed := c.wire.sendParts(head, params); failed != nil {
			return c.broken(failed)
		}
		unanswered++
		if awaitUntil(maxUnanswered); err != nil {
			break
		}
	}
	if awaitUntil(0); unanswered > 0 {
		return c.broken(context.Cause(c.link.life))
	}
	c.idle.Store(true)
	return err
}
