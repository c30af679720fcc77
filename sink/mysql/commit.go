package mysql

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/loopguard"
	"syncer/sink"
)

// commit is one try at a batch's transaction.
type commit struct {
	lane   *Lane
	batch  *sink.Batch
	script script
	// careful reads every key before writing it, and narrows a refusal down to its row.
	careful bool

	doubts    []sink.Doubt
	surprised bool // a row stood where none was expected
}

// Dual writes take the same rows in another order, so a deadlock is no reason to end the flow.
const errDeadlock, deadlockTries = 1213, 10

// Commit implements sink.Lane. It first tries the batch in as few round trips as
// it can; if the server refuses a statement, it starts over with care.
func (l *Lane) Commit(ctx context.Context, batch *sink.Batch) (sink.Receipt, error) {
	if batch.Reshaped {
		clear(l.writers)
	}
	c, err := l.try(ctx, batch, l.wary)
	for tries := 1; !c.careful && needsCare(err) || mysqlconn.Code(err) == errDeadlock && tries < deadlockTries; tries++ {
		careful := c.careful || needsCare(err)
		if _, err = l.conn.Exec(ctx, []byte("ROLLBACK")); err != nil {
			break
		}
		c, err = l.try(ctx, batch, careful)
	}
	if err == nil {
		_, err = l.conn.Exec(ctx, []byte("COMMIT"))
	}
	if err != nil {
		l.conn.Close()
		return sink.Receipt{}, l.wrap("write to", err)
	}
	l.number, l.wary = l.number+1, c.surprised
	return sink.Receipt{Number: l.number, Doubts: c.doubts}, nil
}

func needsCare(err error) bool { return refused(err) || errors.Is(err, errRowMissing) }

// refused reports whether the server turned a statement down for good. It has then
// undone that statement alone, and the connection is still usable.
func refused(err error) bool { return mysqlconn.Code(err) != 0 && !fault.IsTransient(err) }

// try does all of the batch's transaction but COMMIT.
func (l *Lane) try(ctx context.Context, batch *sink.Batch, careful bool) (*commit, error) {
	c := &commit{lane: l, batch: batch, careful: careful, doubts: slices.Clip(batch.Doubts), script: script{conn: l.conn, sql: l.buffer[:0]}}
	defer func() {
		if l.buffer = c.script.sql; cap(l.buffer) > 2*packetBytes {
			l.buffer = nil
		}
	}()
	checkpoint, err := json.Marshal(batch.Checkpoint)
	if err != nil {
		return c, err
	}
	c.script.sql = loopguard.AppendMarker(append(c.script.sql, "BEGIN;"...), l.row, l.epoch, l.number+1, string(checkpoint))
	for _, g := range batch.Groups {
		if err := c.write(ctx, g); err != nil {
			return c, err
		}
	}
	if err := c.storeNotes(ctx); err != nil {
		return c, err
	}
	if err := c.storeDoubts(ctx); err != nil {
		return c, err
	}
	return c, c.script.send(ctx)
}

func (c *commit) storeNotes(ctx context.Context) error {
	for name, record := range c.batch.Notes {
		if record == nil {
			c.script.addf("DELETE FROM _syncer.notes WHERE %s AND name=%s", c.lane.row, mysqlconn.QuoteText(name))
		} else {
			c.script.addf("INSERT INTO _syncer.notes (pipeline, db, name, record) VALUES (%s,%s,%s) ON DUPLICATE KEY UPDATE record=VALUES(record)",
				c.lane.values, mysqlconn.QuoteText(name), mysqlconn.QuoteText(string(record)))
		}
		if err := c.script.spill(ctx); err != nil {
			return err
		}
	}
	return nil
}
