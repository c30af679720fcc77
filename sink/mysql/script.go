package mysql

import (
	"context"
	"fmt"

	"syncer/internal/mysqlconn"
)

// packetBytes is how much SQL goes to the server in one round trip.
const packetBytes = 1 << 20

// script gathers the statements of a transaction into few round trips. It begins
// with BEGIN and the marker, and fails if the marker matched no row.
type script struct {
	conn   *mysqlconn.Conn
	sql    []byte
	marked bool // the marker is known to have matched
}

// next starts a statement, which the caller appends to sql.
func (s *script) next() {
	if len(s.sql) > 0 {
		s.sql = append(s.sql, ';')
	}
}

func (s *script) addf(statement string, args ...any) {
	s.next()
	s.sql = fmt.Appendf(s.sql, statement, args...)
}

// spill sends the statements if there are enough of them.
func (s *script) spill(ctx context.Context) error { return s.reserve(ctx, 0) }

// reserve sends the statements unless there is room for that many more bytes, so
// that a large row has a packet to itself.
func (s *script) reserve(ctx context.Context, bytes int) error {
	if len(s.sql)+bytes < min(packetBytes, s.conn.MaxPacket()/4) {
		return nil
	}
	return s.send(ctx)
}

func (s *script) send(ctx context.Context) error {
	if len(s.sql) == 0 {
		return nil
	}
	results, err := s.conn.Exec(ctx, s.sql)
	s.sql = s.sql[:0]
	if !s.marked && len(results) > 1 {
		if results[1].Affected != 1 {
			return errFenced
		}
		s.marked = true
	}
	return err
}
