package mysql

import (
	"context"
	"slices"

	"syncer/change"
	"syncer/internal/mysqlrow"
	"syncer/sink"
)

// steps are the statements that a group's writes come to, in the order they run.
type steps struct {
	deletes          []change.Row // keys
	upserts, inserts []*sink.Write
}

// write applies one group, deletes first.
func (c *commit) write(ctx context.Context, g *sink.Group) error {
	w, err := c.lane.writer(ctx, g.Destination)
	if err != nil {
		return err
	}
	writes := g.Sorted()
	found, err := c.lookUp(ctx, w, writes)
	if err != nil {
		return err
	}
	if err := c.keep(ctx, w, writes, found); err != nil {
		return err
	}
	steps := c.decide(g, w, writes, found)
	for keys := range slices.Chunk(steps.deletes, mysqlrow.MaxKeys) {
		c.script.next()
		c.script.sql = w.appendDelete(c.script.sql, keys)
		if err := c.script.spill(ctx); err != nil {
			return err
		}
	}
	if c.careful {
		return c.putCarefully(ctx, g, w, steps, found)
	}
	if err := c.put(ctx, w, steps.upserts, true); err != nil {
		return err
	}
	return c.put(ctx, w, steps.inserts, false)
}

// looksFirst reports whether a write depends on the row that the target has. An
// insert need not look: if a row is there after all, the server refuses it.
func (c *commit) looksFirst(write *sink.Write) bool {
	return c.careful || write.Rule != sink.Blind && !write.Inserts()
}

// lookUp locks and returns the target's rows for the writes that depend on them, by their keys' bytes.
func (c *commit) lookUp(ctx context.Context, w *writer, writes []*sink.Write) (map[string]change.Row, error) {
	var keys []change.Row
	for _, write := range writes {
		if c.looksFirst(write) {
			keys = append(keys, write.Key)
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	if err := c.script.send(ctx); err != nil {
		return nil, err
	}
	rows, err := mysqlrow.Lookup(ctx, c.lane.conn, w.Source, keys, true)
	if err != nil {
		return nil, w.refusal(nil, err)
	}
	found := make(map[string]change.Row, len(rows))
	for _, row := range rows {
		found[string(w.Shape.AppendKey(nil, row))] = row
	}
	return found, nil
}

func (c *commit) decide(g *sink.Group, w *writer, writes []*sink.Write, found map[string]change.Row) (s steps) {
	for _, write := range writes {
		there := found[string(write.Key)]
		if write.Rule != sink.Blind {
			ours, doubt := write.Judge(there)
			if doubt {
				c.doubts = append(c.doubts, sink.Doubt{Table: g.Table.Name, Shard: g.Shard, Key: write.Key})
			}
			if c.surprised = c.surprised || write.Inserts() && there != nil; !ours {
				continue
			}
		}
		known := c.careful || write.Rule != sink.Blind
		switch {
		case known && there == nil && write.Row == nil:
		case known && there == nil:
			s.inserts = append(s.inserts, write)
		case write.Row == nil:
			s.deletes = append(s.deletes, write.Key)
		case w.hasSecondaryUnique:
			// An upsert would overwrite another row that holds the unique value.
			s.deletes, s.inserts = append(s.deletes, write.Key), append(s.inserts, write)
		default:
			s.upserts = append(s.upserts, write)
		}
	}
	return s
}

// put adds the statements that insert or upsert rows to the script.
func (c *commit) put(ctx context.Context, w *writer, writes []*sink.Write, upsert bool) error {
	for len(writes) > 0 {
		if err := c.script.reserve(ctx, len(writes[0].Row)); err != nil {
			return err
		}
		c.script.next()
		var n int
		c.script.sql, n = w.appendPut(c.script.sql, writes, upsert)
		writes = writes[n:]
	}
	return c.script.spill(ctx)
}
