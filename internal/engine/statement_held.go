package engine

import (
	"context"
	"errors"
	"fmt"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/internal/fault"
	"syncer/position"
	"syncer/schema/statement"
)

// HeldStatement stops a pipeline until a person decides to apply or skip a statement.
type HeldStatement struct {
	ID string // what a Decision must name
	fault.Problem
}

func (f *Flow) decision(id string) ddl.Decision {
	switch order := f.cfg.Orders.Statement; {
	case order.ID != id:
		return ddl.Undecided
	case order.Apply:
		return ddl.Apply
	default:
		return ddl.Skip
	}
}

// awaitDecided returns once no other stream has yet to reach the statement that was decided.
// The streams race after a restart. Were another to be held first, its decision would replace
// this one before it took effect, and the two could go on asking in turn.
func (f *Flow) awaitDecided(ctx context.Context, s *stream) error {
	var decided position.GTID
	if decided.UnmarshalText([]byte(f.cfg.Orders.Statement.ID)) != nil {
		return nil //nolint:nilerr // The decision is not about a transaction.
	}
	for _, other := range f.streams {
		var passed bool
		f.do(func() { passed = other.seen.Has(decided) })
		if other == s || passed {
			continue
		}
		now, err := other.Observe(ctx)
		if err == nil && now.Executed.Has(decided) {
			err = f.when(ctx, func() bool { return other.seen.Has(decided) }, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// held makes a HeldStatement of an error that asks for a decision, and leaves any other alone.
func (f *Flow) held(id, where string, err error) error {
	h, ok := errors.AsType[*ddl.Held](err)
	if !ok {
		return err
	}
	command := "`syncer ddl " + f.cfg.Pipeline.Name
	skip := fmt.Sprintf("%s skip` %s", command, h.Skip)
	if h.Skip == "" {
		skip = "it cannot be skipped, since later rows would be wrong"
	}
	return &HeldStatement{id, fault.Problem{Where: where, What: h.Cause, Fix: fmt.Sprintf("%s apply` %s; %s", command, h.Apply, skip)}}
}

// askBeforeSweep holds a statement that has emptied a table, if a copy that nobody
// asked for has taken it in. No window closes before the stream has passed the
// statement, so the target still has the rows.
func (f *Flow) askBeforeSweep(ctx context.Context, s *stream, txn *change.Transaction) error {
	var unasked []*table
	f.do(func() {
		for _, t := range f.tables {
			if t.note.Unasked && t.link == nil && !t.follows(s, txn.GTID) {
				unasked = append(unasked, t)
			}
		}
	})
	id := txn.GTID.String()
	for _, t := range unasked {
		for _, text := range txn.Statements {
			if !t.ddl.Empties(ddl.Event{Effects: statement.Read(text), Shards: t.shardsOn(s), FoldsCase: true}) {
				continue
			}
			if f.decision(id) != ddl.Apply {
				if err := f.awaitDecided(ctx, s); err != nil {
					return err
				}
				return f.held(id, statementPlace(t, id, text), &ddl.Held{
					Cause: "it removes rows without logging them, and a new copy that began by itself would remove them from the target too",
					Apply: "lets that copy go on, so first save any of the target's rows that you need",
				})
			}
			f.do(func() {
				t.note.Unasked = false
				f.saveSchema(t, t.note.Schema)
			})
			if err := f.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func statementPlace(t *table, transaction string, text change.Statement) string {
	return fmt.Sprintf("table %s, transaction %s, statement `%s`", t.name, transaction, statement.Summary(text))
}
