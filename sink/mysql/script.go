package mysql

import (
	"context"
	"fmt"

	"syncer/sink"
)

// packetBytes is how much SQL goes to the server in one round trip.
const packetBytes = 1 << 20

// script gathers the statements of a transaction into few round trips. The first turns
// autocommit off and the second is the marker; the script fails if that matched no row.
type script struct {
	*session
	sql    []byte
	marked bool // the marker is known to have matched
}

// release leaves the script's memory to the session's next, unless a large row has swollen it.
func (s *script) release() {
	if s.buffer = s.sql; cap(s.buffer) > 2*packetBytes {
		s.buffer = nil
	}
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

// put inserts or upserts rows. It may leave the last statements unsent.
func (s *script) put(ctx context.Context, w *writer, writes []*sink.Write, upsert bool) error {
	writes, err := s.putBulk(ctx, w, writes, upsert)
	if err != nil {
		return err
	}
	for len(writes) > 0 {
		if err := s.reserve(ctx, len(writes[0].Row)); err != nil {
			return err
		}
		s.next()
		var n int
		s.sql, n = w.appendPut(s.sql, writes, upsert)
		writes = writes[n:]
	}
	return s.spill(ctx)
}
