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
	script *script
	// careful reads every key before writing it, and narrows a refusal down to its row.
	careful bool

	doubts    []sink.Doubt
	surprised bool // a row stood where none was expected
}

// Dual writes take the same rows in another order, so a deadlock is no reason to end the flow.
const errDeadlock, deadlockTries = 1213, 10

// Commit implements sink.Lane.
func (l *Lane) Commit(ctx context.Context, batch *sink.Batch) (sink.Receipt, error) {
	c, err := l.commit(ctx, batch)
	if err != nil {
		l.Close()
		return sink.Receipt{}, l.wrap("write to", err)
	}
	if !batch.Copying {
		l.closeLoaders()
	}
	l.number, l.wary = l.number+1, c.surprised
	return sink.Receipt{Number: l.number, Doubts: c.doubts}, nil
}

// commit first tries the batch in as few round trips as it can; if the server
// refuses a statement, it starts over with care.
func (l *Lane) commit(ctx context.Context, batch *sink.Batch) (*commit, error) {
	leave, err := l.gate.enter(ctx, batch)
	if err != nil {
		return nil, err
	}
	defer leave()
	parts, err := l.partsOf(ctx, batch)
	if err == nil && batch.Copying {
		parts, err = l.load(ctx, parts)
	}
	if err != nil {
		return nil, err
	}
	c, err := l.try(ctx, batch, parts, l.wary)
	for tries := 1; !c.careful && needsCare(err) || mysqlconn.Code(err) == errDeadlock && tries < deadlockTries; tries++ {
		careful := c.careful || needsCare(err)
		if err = l.end(ctx, "ROLLBACK"); err != nil {
			break
		}
		c, err = l.try(ctx, batch, parts, careful)
	}
	if err != nil {
		return nil, err
	}
	return c, l.end(ctx, "COMMIT")
}

func (l *Lane) partsOf(ctx context.Context, batch *sink.Batch) ([]part, error) {
	if batch.Reshaped {
		clear(l.writers)
	}
	parts := make([]part, len(batch.Groups))
	for i, g := range batch.Groups {
		w, err := l.writer(ctx, g.Destination)
		if err != nil {
			return nil, err
		}
		parts[i] = part{w, g, g.Sorted()}
	}
	return parts, nil
}

func needsCare(err error) bool { return refused(err) || errors.Is(err, errRowMissing) }

// refused reports whether the server turned a statement down for good. It has then
// undone that statement alone, and the connection is still usable.
func refused(err error) bool { return mysqlconn.Code(err) != 0 && !fault.IsTransient(err) }

// try does all of the batch's transaction but COMMIT.
func (l *Lane) try(ctx context.Context, batch *sink.Batch, parts []part, careful bool) (*commit, error) {
	c := &commit{lane: l, batch: batch, careful: careful, doubts: slices.Clip(batch.Doubts), script: l.begin()}
	defer c.script.release()
	checkpoint, err := json.Marshal(batch.Checkpoint)
	if err != nil {
		return c, err
	}
	c.script.sql = loopguard.AppendMarker(c.script.sql, l.row, l.epoch, l.number+1, string(checkpoint))
	for _, p := range parts {
		if err := c.write(ctx, p); err != nil {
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
