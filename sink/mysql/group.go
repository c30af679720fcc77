package mysql

import (
	"bytes"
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

// part is some writes of a group, in key order.
type part struct {
	*writer
	group  *sink.Group
	writes []*sink.Write
}

// write applies a part, deletes first.
func (c *commit) write(ctx context.Context, p part) error {
	g, w, writes := p.group, p.writer, p.writes
	found, err := c.lookUp(ctx, w, writes)
	if err != nil {
		return err
	}
	if err := c.keep(ctx, w, writes, found); err != nil {
		return err
	}
	if writes, err = c.patch(ctx, w, writes, found); err != nil {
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
	if err := c.script.put(ctx, w, steps.upserts, true); err != nil {
		return err
	}
	return c.script.put(ctx, w, steps.inserts, false)
}

// looksFirst reports whether a write depends on the row that the target has. An
// insert need not look: if a row is there after all, the server refuses it.
func (c *commit) looksFirst(write *sink.Write) bool {
	return c.careful || write.Rule != sink.Blind && !write.Inserts()
}

// finding is what the target's row for a key means for the write to it. The row
// itself is not held: a batch of deletes is small whatever the size of their rows.
type finding struct {
	write, doubt, keep bool
	// old is the row, if it is deleted to make way for one that a unique key may refuse.
	old change.Row
}

// lookUp locks the target's rows for the writes that depend on them, and judges those that have one.
func (c *commit) lookUp(ctx context.Context, w *writer, writes []*sink.Write) (map[*sink.Write]finding, error) {
	var looking []*sink.Write
	for _, write := range writes {
		if c.looksFirst(write) {
			looking = append(looking, write)
		}
	}
	if len(looking) == 0 {
		return nil, nil
	}
	if err := c.script.send(ctx); err != nil {
		return nil, err
	}
	found := map[*sink.Write]finding{}
	return found, c.script.lockRows(ctx, w, w.Shape, looking, func(write *sink.Write, row change.Row) error {
		var f finding
		if f.write, f.doubt = write.Judge(row); c.careful && w.hasSecondaryUnique && write.Row != nil {
			f.old = bytes.Clone(row)
		}
		f.keep = f.write && write.Unaccounted(row)
		found[write] = f
		return nil
	})
}

// lockRows passes on, in a given shape, the target's rows that have the very bytes of some write's key.
func (s *session) lockRows(ctx context.Context, w *writer, shape *change.Table, writes []*sink.Write, each func(*sink.Write, change.Row) error) error {
	src := w.Source
	src.Shape = shape
	var key change.Row
	for some := range slices.Chunk(writes, mysqlrow.MaxKeys) {
		keys, byKey := make([]change.Row, len(some)), make(map[string]*sink.Write, len(some))
		for i, write := range some {
			keys[i], byKey[string(write.Key)] = write.Key, write
		}
		err := mysqlrow.LockEach(ctx, s.conn, src, keys, func(row change.Row) error {
			if key = shape.AppendKey(key[:0], row); byKey[string(key)] == nil {
				return nil
			}
			return each(byKey[string(key)], row)
		})
		if err != nil {
			return w.refusal(nil, err)
		}
	}
	return nil
}

func (c *commit) decide(g *sink.Group, w *writer, writes []*sink.Write, found map[*sink.Write]finding) (s steps) {
	for _, write := range writes {
		f, there := found[write]
		if write.Rule != sink.Blind {
			if !there {
				f.write, f.doubt = write.Judge(nil)
			}
			if f.doubt {
				c.doubts = append(c.doubts, sink.Doubt{Table: g.Table.Name, Shard: g.Shard, Key: write.Key})
			}
		}
		// An upsert is no slower for the row that it meets, but a plain INSERT is refused.
		plainInsert := write.Inserts() && !w.mayOverwrite(write)
		c.surprised = c.surprised || plainInsert && there
		if write.Rule != sink.Blind && !f.write {
			continue
		}
		// The key was looked up in vain, or the server will refuse the row if it is there after all.
		absent := !there && (c.looksFirst(write) || plainInsert)
		switch {
		case absent && write.Row == nil:
		case absent:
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
