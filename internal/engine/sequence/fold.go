package sequence

import (
	"slices"

	"syncer/change"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/place"
	"syncer/sink"
)

// fold puts the staged changes into the open batches of the lanes that admit them.
func (q *Sequencer) fold(cause sink.Cause, admit func(l *lane.Lane, ordinal int) bool) {
	for i := range q.staged.moves {
		m := &q.staged.moves[i]
		t := m.plan.table
		first, end := m.Shard, m.Shard+1
		if m.Shard == place.EveryShard {
			first, end = 0, len(t.Shards)
		}
		for shard := first; shard < end; shard++ {
			if !admit(t.Lane(shard), m.ordinal) {
				continue
			}
			if t.Lane(shard).Unfolded {
				q.record(m, shard, cause)
				continue
			}
			g := q.group(t, m.plan.Out, shard)
			m.foldInto(g, cause.Kind, q.mirrored(t))
			q.doubtOrder(t, g, m.Key, m.Row == nil && !m.plan.guarded)
		}
	}
}

func (m *Move) foldInto(g *sink.Group, cause sink.CauseKind, mirrored bool) {
	switch {
	case cause == sink.Copied:
		g.Copy(m.plan.guarded, m.origin, m.Key, m.Row)
	case m.plan.guarded:
		g.Merge(m.origin, m.Key, m.Before, m.Row)
	case m.Row == nil || cause == sink.Repaired:
		g.Put(m.Key, m.Row)
	case m.Before == nil:
		g.Insert(m.Key, m.Row)
	case !mirrored:
		g.Put(m.Key, m.Row)
	default:
		g.Update(m.Key, m.Before, m.Row)
	}
}

// mirrored reports whether the target holds the rows that the stream's changes replace.
// A stray write does not count against that, since its key is repaired whole.
func (q *Sequencer) mirrored(t *track) bool {
	return t.Index.Done && t.Link == nil && !q.pipeline.DualWrite
}

// group returns where to put one more write to a target shard.
func (q *Sequencer) group(t *track, shape *change.Table, shard int) *sink.Group {
	g := t.Lane(shard).Batch().Group(sink.Destination{Table: shape, Shard: shard})
	// Once a table with one source shard is copied, the target is a past state of
	// it, and a unique key has no reason to refuse a row.
	g.Patient = g.Patient || t.Merged() || t.Link != nil || !t.Index.Done || q.watched
	t.writes[shard]++
	return g
}

// record appends a move to the batch of a lane that folds nothing.
func (q *Sequencer) record(m *Move, shard int, cause sink.Cause) {
	t := m.plan.table
	r := sink.Record{Table: m.plan.Out, Shard: shard, Cause: cause,
		Definition: t.Note.Schema.Target, Merged: t.Merged() || t.Link != nil && t.Link.Scattered, Key: m.Key, Before: m.Before, Row: m.Row}
	if m.origin != sink.NoOrigin {
		r.From = &t.Origins[m.origin].Place
	}
	t.Lane(shard).Batch().Append(r)
	t.writes[shard]++
}

// doubtOrder has a key repaired if a write to it may not be its last. A delete from one
// partition can overtake the insert from another that followed it. And while the origin's
// shards are altered one by one, the writes to a key can be in groups of several shapes.
func (q *Sequencer) doubtOrder(t *track, g *sink.Group, key change.Row, deletes bool) {
	batch := t.Lane(g.Shard).Batch()
	if t.Link != nil && (deletes && t.Link.Scattered || len(t.shapes) > 1 && batch.Elsewhere(g, key)) {
		batch.Doubt(sink.Doubt{Table: t.Name, Shard: g.Shard, Key: slices.Clone(key)})
	}
}
