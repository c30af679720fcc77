package engine

import (
	"context"
	"maps"
	"slices"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/position"
	"syncer/schema/statement"
)

// alteration is a transaction of one stream that has SQL text, and so may alter tables.
type alteration struct {
	flow   *Flow
	stream *stream.Stream
	txn    *change.Transaction
}

// run carries out the text, and then sequences the transaction.
//
// Invariant: a statement is in a table's note before any shard is altered for it,
// and in the checkpoint only after all are. So a crash resumes the roll, and lag
// and Wait count the statement until it is done.
func (a alteration) run(ctx context.Context) error {
	f, s, txn := a.flow, a.stream, a.txn
	f.cfg.Counters.Statements.Add(int64(len(txn.Statements)))
	if err := a.askBeforeSweep(ctx); err != nil {
		return err
	}
	events, err := a.events(ctx)
	if err != nil {
		return err
	}
	if len(events) == 0 {
		return f.seq.Admit(ctx, s, []change.Transaction{*txn})
	}
	if err := a.awaitDecided(ctx); err != nil {
		return err
	}
	if err := f.seq.Freeze(ctx); err != nil {
		return err
	}
	// On any error the flow ends frozen, with all before the statement in the target.
	if err := f.lanes.Flush(ctx); err != nil {
		return err
	}
	outcomes := map[*table.Table]ddl.Outcome{}
	for _, e := range events {
		earlier, ok := outcomes[e.table]
		if !ok {
			earlier.Record = e.table.Schema()
		}
		outcome, err := e.table.DDL.Follow(ctx, earlier.Record, e.Event)
		if err != nil {
			return f.held(e.ID, statementPlace(e.table, e.ID, e.text), err)
		}
		outcome.Reshaped, outcome.Recopy = outcome.Reshaped || earlier.Reshaped, outcome.Recopy || earlier.Recopy
		outcomes[e.table] = outcome
	}
	if err := a.carryOut(ctx, outcomes); err != nil {
		return err
	}
	f.do(func() { err = f.seq.Thaw(s, txn) })
	return err
}

// carryOut stores what a statement comes to, and alters the target or ends the flow for a new copy.
func (a alteration) carryOut(ctx context.Context, outcomes map[*table.Table]ddl.Outcome) error {
	f, s, g := a.flow, a.stream, a.txn.GTID
	var stale []*table.Table
	for t, outcome := range outcomes {
		if outcome.Recopy || f.needsRebuilding(outcome.Record) {
			stale = append(stale, t)
		} else if len(outcome.Record.Rolls) > 0 {
			t.Altering.Lock()
			defer t.Altering.Unlock()
		}
	}
	f.do(func() {
		for t, outcome := range outcomes {
			followed := map[int]position.GTID{}
			maps.Copy(followed, t.Note.Followed)
			followed[s.ID()] = g
			t.Note.Followed, t.Note.Stale = followed, t.Note.Stale || slices.Contains(stale, t)
			if slices.Contains(stale, t) {
				t.Note.Unasked = f.decision(g.String()) != ddl.Apply
			}
			if t.SaveSchema(outcome.Record); outcome.Reshaped {
				f.seq.Reshaped(t)
			}
		}
	})
	if len(stale) > 0 {
		return f.tables.CopyAgain(ctx, stale, "of the statement in transaction "+g.String())
	}
	for t := range outcomes {
		if err := f.roll(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// askBeforeSweep holds a statement that has emptied a table, if a copy that nobody
// asked for has taken it in. No window closes before the stream has passed the
// statement, so the target still has the rows.
func (a alteration) askBeforeSweep(ctx context.Context) error {
	f, s, txn := a.flow, a.stream, a.txn
	var unasked []*table.Table
	f.do(func() {
		for _, t := range f.tables.All {
			if t.Note.Unasked && t.Link == nil && !t.Follows(s, txn.GTID) {
				unasked = append(unasked, t)
			}
		}
	})
	id := txn.GTID.String()
	for _, t := range unasked {
		for _, text := range txn.Statements {
			if !t.DDL.Empties(ddl.Event{Effects: statement.Read(text), Shards: t.ShardsOn(s), FoldsCase: true}) {
				continue
			}
			if f.decision(id) != ddl.Apply {
				if err := a.awaitDecided(ctx); err != nil {
					return err
				}
				return f.held(id, statementPlace(t, id, text), &ddl.Held{
					Cause: "it removes rows without logging them, and a new copy that began by itself would remove them from the target too",
					Apply: "lets that copy go on, so first save any of the target's rows that you need",
				})
			}
			f.do(func() {
				t.Note.Unasked = false
				t.SaveSchema(t.Note.Schema)
			})
			if err := f.lanes.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitDecided returns once no other stream has yet to reach the statement that was decided.
// The streams race after a restart. Were another to be held first, its decision would replace
// this one before it took effect, and the two could go on asking in turn.
func (a alteration) awaitDecided(ctx context.Context) error {
	f, s := a.flow, a.stream
	var decided position.GTID
	if decided.UnmarshalText([]byte(f.cfg.Orders.Statement.ID)) != nil {
		return nil //nolint:nilerr // The decision is not about a transaction.
	}
	for _, other := range f.streams {
		var passed bool
		f.do(func() { passed = other.Seen().Has(decided) })
		if other == s || passed {
			continue
		}
		now, err := other.Observe(ctx)
		if err == nil && now.Executed.Has(decided) {
			err = f.when(ctx, func() bool { return other.Seen().Has(decided) }, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
