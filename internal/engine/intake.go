package engine

import (
	"context"
	"fmt"
	"slices"

	"syncer/change"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/loopguard"
	"syncer/position"
	"syncer/source"
)

// follow feeds the sequencer from one source.
func (f *Flow) follow(ctx context.Context, s *stream.Stream) error {
	shards := []source.Shard{loopguard.Lanes}
	for _, t := range f.tables.All {
		for _, o := range t.OriginsOn(s) {
			shards = append(shards, o.Shard)
		}
	}
	var from position.Set
	f.do(func() { from = s.Seen().Clone() })
	err := s.Follow(ctx, shards, from, func(block change.Block) error { return f.deliver(ctx, s, block) })
	if !fault.IsTransient(err) {
		// A pipeline stops at the faulty transaction, with all before it in the target.
		if err := f.lanes.Flush(ctx); err != nil {
			return err
		}
	}
	return err
}

func (f *Flow) deliver(ctx context.Context, s *stream.Stream, block change.Block) error {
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
			err = f.broadcasts.InPortions(txns[:n], func(some []change.Transaction) error { return f.seq.Admit(ctx, s, some) })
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

// missed handles a transaction whose rows the stream never saw: any table on its
// server may have changed.
func (f *Flow) missed(ctx context.Context, s *stream.Stream, txn *change.Transaction) error {
	var tables []*table.Table
	f.do(func() {
		for _, t := range f.tables.All {
			if t.Copies[s] != nil && t.Follows(s, txn.GTID) {
				tables = append(tables, t)
			}
		}
	})
	if len(tables) == 0 {
		return f.seq.Admit(ctx, s, []change.Transaction{*txn})
	}
	return f.tables.CopyAgain(ctx, tables, fmt.Sprintf("XA transaction %s was prepared before the stream began", txn.GTID))
}
