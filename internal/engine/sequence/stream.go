package sequence

import (
	"context"

	"syncer/change"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/stream"
	"syncer/position"
	"syncer/sink"
)

// Admit sequences transactions as soon as the lanes have room for them.
func (q *Sequencer) Admit(ctx context.Context, s *stream.Stream, txns []change.Transaction) error {
	var failed error
	err := q.monitor.When(ctx, func() bool { return q.HasRoom(lane.Room) }, func() { failed = q.sequence(s, txns) })
	if err != nil {
		return err
	}
	return failed
}

// sequence folds transactions into the lanes, up to the first that is at fault.
func (q *Sequencer) sequence(s *stream.Stream, txns []change.Transaction) error {
	var moved bool
	var carried int
	defer func() {
		if moved {
			q.lanes.Moved()
		}
		s.CheckReplay()
		q.counters.Transactions.Add(int64(len(txns)))
		q.counters.Changes.Add(int64(carried))
	}()
	for i := range txns {
		txn := &txns[i]
		changes, skipped, echo := s.Guard.Filter(txn)
		if err := q.carry(s, txn, changes, txn.Offset+skipped); err != nil {
			return err
		}
		s.Pass(txn)
		moved, carried = moved || !echo, carried+len(changes)
	}
	return nil
}

// carry takes changes through transform and route into the lanes. Ordinal is that
// of the first of them in their transaction.
func (q *Sequencer) carry(s *stream.Stream, txn *change.Transaction, changes []change.Change, ordinal int) (err error) {
	q.staged.reset()
	var p *plan
	var shape *change.Table
	cause := sink.Cause{Kind: sink.Streamed, GTID: txn.GTID, Committed: txn.Committed}
	for i := range changes {
		c := &changes[i]
		if c.Table != shape {
			if shape = c.Table; !q.carries(s, txn.GTID, shape) {
				p = nil
			} else if p, err = q.planStreamed(shape); err != nil {
				return err
			}
		}
		if p == nil {
			continue
		}
		staged := len(q.staged.moves)
		if c.Replaces != nil {
			cause, err = sink.Cause{Kind: sink.Repaired}, q.staged.replace(p, c, ordinal+i)
		} else {
			err = q.staged.add(p, c.Shard, ordinal+i, c.Before, c.After)
		}
		if err != nil {
			return p.Misfit(c.After, "transaction "+txn.GTID.String(), err)
		}
		for _, tap := range p.table.taps {
			tap.touch(c, q.staged.moves[staged:])
		}
	}
	q.fold(cause, func(l *lane.Lane, ordinal int) bool {
		if s.Replaying() && l.Resumed()[s.ID()].Has(txn.GTID, ordinal) {
			return false
		}
		l.Holds(s.Watch.Local(txn.Committed))
		return true
	})
	return nil
}

// carries reports whether the stream, not the copy, brings a transaction's changes to a table.
func (q *Sequencer) carries(s *stream.Stream, g position.GTID, shape *change.Table) bool {
	if p := q.plans[shape]; p != nil {
		return p.table.Follows(s, g)
	}
	t := q.tables.Named(shape.Name)
	return t != nil && t.Follows(s, g)
}

// Freeze keeps every row out of the lanes, once no other stream does, so that a statement can be carried out.
func (q *Sequencer) Freeze(ctx context.Context) error {
	return q.monitor.When(ctx, func() bool { return !q.frozen }, func() { q.frozen = true })
}

// Thaw sequences the transaction of that statement, ahead of all that has waited.
func (q *Sequencer) Thaw(s *stream.Stream, txn *change.Transaction) error {
	err := q.sequence(s, []change.Transaction{*txn})
	q.frozen = false
	return err
}
