package engine

import (
	"bytes"
	"slices"

	"syncer/change"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/place"
	"syncer/sink"
)

// stage holds the placed changes of one transaction or chunk. They enter the
// lanes only when all have found a place, so a fault never leaves half of them there.
type stage struct {
	moves   []move
	scratch change.Row
}

// move is a change to one key in one place.
type move struct {
	plan    *plan
	origin  int
	ordinal int        // of the change in its transaction
	before  change.Row // nil if the place had no such row
	place.Placed
}

// reset keeps the room that a chunk needs, but not that of a larger transaction.
func (s *stage) reset() {
	const keep = 4 << 20
	if cap(s.scratch) > keep || cap(s.moves) > 2*chunkRows {
		*s = stage{}
	}
	s.moves, s.scratch = s.moves[:0], s.scratch[:0]
}

// add stages a change. One that alters the key or the shard, or takes the row
// out of the filter, is a delete at the old place and an insert at the new.
func (s *stage) add(p *plan, origin, ordinal int, before, after change.Row) error {
	// A row that has no place never reached the target, so there is nothing to remove.
	old, _ := p.Place(&s.scratch, before)
	now, err := p.Place(&s.scratch, after)
	if err != nil {
		return err
	}
	if old.Row != nil && (now.Row == nil || now.Shard != old.Shard || !bytes.Equal(now.Key, old.Key)) {
		s.moves = append(s.moves, move{p, origin, ordinal, old.Row, place.Placed{Key: old.Key, Shard: old.Shard}})
		old.Row = nil
	}
	if now.Row != nil {
		s.moves = append(s.moves, move{p, origin, ordinal, old.Row, now})
	}
	return nil
}

// fold puts the staged changes into the open batches of the lanes that admit them.
func (f *Flow) fold(cause sink.Cause, admit func(l *lane.Lane, ordinal int) bool) {
	for i := range f.staged.moves {
		m := &f.staged.moves[i]
		t := m.plan.table
		first, end := m.Shard, m.Shard+1
		if m.Shard == place.EveryShard {
			first, end = 0, len(t.shards)
		}
		for shard := first; shard < end; shard++ {
			if !admit(f.laneOf(t, shard), m.ordinal) {
				continue
			}
			if f.laneOf(t, shard).Unfolded {
				f.record(m, shard, cause)
				continue
			}
			g := f.group(t, m.plan.Out, shard)
			m.foldInto(g, cause.Kind, f.mirrored(t))
			f.doubtOrder(t, g, m.Key, m.Row == nil && !m.plan.guarded)
		}
	}
}

func (m *move) foldInto(g *sink.Group, cause sink.CauseKind, mirrored bool) {
	switch {
	case cause == sink.Copied:
		g.Copy(m.plan.guarded, m.origin, m.Key, m.Row)
	case m.plan.guarded:
		g.Merge(m.origin, m.Key, m.before, m.Row)
	case m.Row == nil || cause == sink.Repaired:
		g.Put(m.Key, m.Row)
	case m.before == nil:
		g.Insert(m.Key, m.Row)
	case !mirrored:
		g.Put(m.Key, m.Row)
	default:
		g.Update(m.Key, m.before, m.Row)
	}
}

// mirrored reports whether the target holds the rows that the stream's changes replace.
// A stray write does not count against that, since its key is repaired whole.
func (f *Flow) mirrored(t *table) bool {
	return t.index.Done && t.link == nil && !f.cfg.Pipeline.DualWrite
}

func (f *Flow) laneOf(t *table, shard int) *lane.Lane { return f.lanes.All[t.shards[shard].Database] }

// group returns where to put one more write to a target shard.
func (f *Flow) group(t *table, shape *change.Table, shard int) *sink.Group {
	g := f.laneOf(t, shard).Batch().Group(sink.Destination{Table: shape, Shard: shard})
	// Once a table with one source shard is copied, the target is a past state of
	// it, and a unique key has no reason to refuse a row.
	g.Patient = g.Patient || t.merged() || t.link != nil || !t.index.Done || len(f.lookouts) > 0
	t.writes[shard]++
	return g
}

// record appends a move to the batch of a lane that folds nothing.
func (f *Flow) record(m *move, shard int, cause sink.Cause) {
	t := m.plan.table
	r := sink.Record{Destination: sink.Destination{Table: m.plan.Out, Shard: shard}, Cause: cause,
		Definition: t.note.Schema.Target, Merged: t.merged() || t.link != nil && t.link.Scattered, Key: m.Key, Before: m.before, Row: m.Row}
	if m.origin != sink.NoOrigin {
		r.From = &t.origins[m.origin].Place
	}
	f.laneOf(t, shard).Batch().Append(r)
	t.writes[shard]++
}

// replace stages a change whose earlier row is not known, and so may be in any shard.
func (s *stage) replace(p *plan, c *change.Change, ordinal int) error {
	now, err := p.Place(&s.scratch, c.After)
	if err != nil {
		return err
	}
	for shard := range p.table.shards {
		if now.Row == nil || now.Shard != shard && now.Shard != place.EveryShard {
			s.moves = append(s.moves, move{p, c.Shard, ordinal, nil, place.Placed{Key: c.Replaces, Shard: shard}})
		}
	}
	if now.Row != nil {
		s.moves = append(s.moves, move{p, c.Shard, ordinal, nil, now})
	}
	return nil
}

// doubtOrder has a key repaired if a write to it may not be its last. A delete from one
// partition can overtake the insert from another that followed it. And while the origin's
// shards are altered one by one, the writes to a key can be in groups of several shapes.
func (f *Flow) doubtOrder(t *table, g *sink.Group, key change.Row, deletes bool) {
	batch := f.laneOf(t, g.Shard).Batch()
	if t.link != nil && (deletes && t.link.Scattered || len(t.shapes) > 1 && batch.Elsewhere(g, key)) {
		batch.Doubt(sink.Doubt{Table: t.name, Shard: g.Shard, Key: slices.Clone(key)})
	}
}
