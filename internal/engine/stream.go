package engine

import (
	"context"
	"slices"

	"syncer/change"
	"syncer/internal/engine/lag"
	"syncer/internal/engine/lane"
	"syncer/internal/fault"
	"syncer/loopguard"
	"syncer/position"
	"syncer/sink"
	"syncer/source"
)

// stream is the log of one source server, as far as the sequencer has taken it.
type stream struct {
	source.Host
	id    int // in checkpoints
	guard *loopguard.Guard

	// The monitor guards the rest.

	// seen holds the transactions that are wholly in the lanes or need not be.
	// Invariant: prepared ⊆ seen.
	seen, prepared position.Set
	// partial is the transaction of which only some pieces have come.
	partial map[position.GTID]int
	// ahead is all that any lane had at the start. Until the stream has passed it,
	// the stream is replaying: lanes skip what they have, and no window opens.
	ahead     position.Set
	replaying bool

	watch lag.Watch
}

// progress is the checkpoint of a lane that holds all that the stream has delivered.
func (s *stream) progress() position.Progress {
	return position.Progress{Done: s.seen.Minus(s.prepared), Partial: s.partial}
}

// follow feeds the sequencer from one source.
func (f *Flow) follow(ctx context.Context, s *stream) error {
	shards := []source.Shard{loopguard.Lanes}
	for _, t := range f.tables {
		for _, o := range t.originsOn(s) {
			shards = append(shards, o.Shard)
		}
	}
	var from position.Set
	f.do(func() { from = s.seen.Clone() })
	err := s.Follow(ctx, shards, from, func(block change.Block) error { return f.deliver(ctx, s, block) })
	if !fault.IsTransient(err) {
		// A pipeline stops at the faulty transaction, with all before it in the target.
		if err := f.lanes.Flush(ctx); err != nil {
			return err
		}
	}
	return err
}

func (f *Flow) deliver(ctx context.Context, s *stream, block change.Block) error {
	if block.Rotated {
		f.do(f.lanes.Moved)
	}
	for txns := block.Transactions; len(txns) > 0; {
		n := slices.IndexFunc(txns, func(txn change.Transaction) bool { return len(txn.Statements) > 0 || txn.Unseen })
		var err error
		switch {
		case n != 0:
			if n < 0 {
				n = len(txns)
			}
			err = f.broadcasts.InPortions(txns[:n], func(some []change.Transaction) error { return f.admit(ctx, s, some) })
		case txns[0].Unseen:
			n, err = 1, f.missed(ctx, s, &txns[0])
		default:
			n, err = 1, alteration{f, s, &txns[0]}.run(ctx)
		}
		if err != nil {
			return err
		}
		txns = txns[n:]
	}
	return nil
}

// admit sequences transactions as soon as the lanes have room for them.
func (f *Flow) admit(ctx context.Context, s *stream, txns []change.Transaction) error {
	var failed error
	err := f.when(ctx, func() bool { return f.hasRoom(lane.Room) }, func() { failed = f.sequence(s, txns) })
	if err != nil {
		return err
	}
	return failed
}

// sequence folds transactions into the lanes, up to the first that is at fault.
func (f *Flow) sequence(s *stream, txns []change.Transaction) error {
	var moved bool
	var carried int
	defer func() {
		if moved {
			f.lanes.Moved()
		}
		s.replaying = s.replaying && !s.seen.Contains(s.ahead)
		f.cfg.Counters.Transactions.Add(int64(len(txns)))
		f.cfg.Counters.Changes.Add(int64(carried))
	}()
	for i := range txns {
		txn := &txns[i]
		changes, skipped, echo := s.guard.Filter(txn)
		if err := f.carry(s, txn, changes, txn.Offset+skipped); err != nil {
			return err
		}
		s.pass(txn)
		moved, carried = moved || !echo, carried+len(changes)
	}
	return nil
}

// carry takes changes through transform and route into the lanes. Ordinal is that
// of the first of them in their transaction.
func (f *Flow) carry(s *stream, txn *change.Transaction, changes []change.Change, ordinal int) (err error) {
	f.staged.reset()
	var p *plan
	var shape *change.Table
	cause := sink.Cause{Kind: sink.Streamed, GTID: txn.GTID, Committed: txn.Committed}
	for i := range changes {
		c := &changes[i]
		if c.Table != shape {
			if shape = c.Table; !f.carries(s, txn.GTID, shape) {
				p = nil
			} else if p, err = f.planStreamed(shape); err != nil {
				return err
			}
		}
		if p == nil {
			continue
		}
		staged := len(f.staged.moves)
		if c.Replaces != nil {
			cause, err = sink.Cause{Kind: sink.Repaired}, f.staged.replace(p, c, ordinal+i)
		} else {
			err = f.staged.add(p, c.Shard, ordinal+i, c.Before, c.After)
		}
		if err != nil {
			return p.Misfit(c.After, "transaction "+txn.GTID.String(), err)
		}
		for _, w := range p.table.windows {
			w.touch(c, f.staged.moves[staged:])
		}
	}
	f.fold(cause, func(l *lane.Lane, ordinal int) bool {
		if s.replaying && l.Resumed()[s.id].Has(txn.GTID, ordinal) {
			return false
		}
		l.Holds(s.watch.Local(txn.Committed))
		return true
	})
	return nil
}

// carries reports whether the stream, not the copy, brings a transaction's changes to a table.
func (f *Flow) carries(s *stream, g position.GTID, shape *change.Table) bool {
	var t *table
	if p := f.plans[shape]; p != nil {
		t = p.table
	} else {
		t = f.table(shape.Name)
	}
	return t != nil && t.follows(s, g)
}

// follows reports whether a transaction was committed after the table's copy began.
func (t *table) follows(s *stream, g position.GTID) bool { return !t.note.Since[s.id].Has(g) }

// pass moves the stream's position past a transaction or a piece of one.
func (s *stream) pass(txn *change.Transaction) {
	s.watch.LastCommit = txn.Committed
	if txn.More {
		s.partial = map[position.GTID]int{txn.GTID: txn.Offset + len(txn.Changes)}
		return
	}
	s.partial = nil
	s.seen.Add(txn.GTID)
	if !txn.Stamp.IsZero() {
		s.seen.Add(txn.Stamp)
	}
	if txn.Prepared {
		s.prepared.Add(txn.GTID)
	}
	if !txn.Resolves.IsZero() {
		s.prepared.Remove(txn.Resolves)
	}
}

func (f *Flow) hasRoom(limit int) bool { return f.lanes.HasRoom(limit) && !f.frozen }
