package engine

import (
	"context"
	"maps"
	"slices"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/position"
	"syncer/schema/statement"
)

// statements carries out the SQL text of a transaction, and then sequences it.
//
// Invariant: a statement is in a table's note before any shard is altered for it,
// and in the checkpoint only after all are. So a crash resumes the roll, and lag
// and Wait count the statement until it is done.
func (f *Flow) statements(ctx context.Context, s *stream, txn *change.Transaction) error {
	f.cfg.Counters.Statements.Add(int64(len(txn.Statements)))
	if err := f.askBeforeSweep(ctx, s, txn); err != nil {
		return err
	}
	events, err := f.eventsOf(ctx, s, txn)
	if err != nil {
		return err
	}
	if len(events) == 0 {
		return f.admit(ctx, s, []change.Transaction{*txn})
	}
	if err := f.awaitDecided(ctx, s); err != nil {
		return err
	}
	if err := f.when(ctx, func() bool { return !f.frozen }, func() { f.frozen = true }); err != nil {
		return err
	}
	// On any error the flow ends frozen, with all before the statement in the target.
	if err := f.flush(ctx); err != nil {
		return err
	}
	outcomes := map[*table]ddl.Outcome{}
	for _, e := range events {
		earlier, ok := outcomes[e.table]
		if !ok {
			earlier.Record = f.schemaOf(e.table)
		}
		outcome, err := e.table.ddl.Follow(ctx, earlier.Record, e.Event)
		if err != nil {
			return f.held(e.ID, statementPlace(e.table, e.ID, e.text), err)
		}
		outcome.Reshaped, outcome.Recopy = outcome.Reshaped || earlier.Reshaped, outcome.Recopy || earlier.Recopy
		outcomes[e.table] = outcome
	}
	if err := f.carryOut(ctx, s, txn.GTID, outcomes); err != nil {
		return err
	}
	f.do(func() {
		err = f.sequence(s, []change.Transaction{*txn})
		f.frozen = false
	})
	return err
}

// event is a statement that concerns a table.
type event struct {
	ddl.Event
	table *table
	text  change.Statement
}

func (f *Flow) eventsOf(ctx context.Context, s *stream, txn *change.Transaction) ([]event, error) {
	if f.chain != nil {
		return f.revision(ctx, s, txn)
	}
	var events []event
	for _, text := range txn.Statements {
		// Case is ignored at first, so that the server is asked only about statements that may matter.
		e := ddl.Event{ID: txn.GTID.String(), Effects: statement.Read(text), FoldsCase: true}
		tables := f.concerned(s, txn.GTID, e)
		if len(tables) == 0 {
			continue
		}
		locale, err := s.Locale(ctx, text.TimeZone, text.Started)
		if err != nil {
			return nil, err
		}
		e.Session = statement.Session{Mode: text.SQLMode, Offset: locale.Offset, Time: text.Started, ImplicitTimestamps: text.ImplicitTimestamps}
		e.FixedZone, e.FoldsCase, e.Decision = locale.FixedZone, locale.FoldsCase, f.decision(e.ID)
		for _, t := range f.concerned(s, txn.GTID, e) {
			e.Shards = t.shardsOn(s)
			events = append(events, event{e, t, text})
		}
	}
	return events, nil
}

// concerned returns the tables that have yet to take notice of an event.
func (f *Flow) concerned(s *stream, g position.GTID, e ddl.Event) []*table {
	if len(e.Effects) == 0 {
		return nil
	}
	tables := slices.DeleteFunc(slices.Clone(f.tables), func(t *table) bool {
		e.Shards = t.shardsOn(s)
		return !t.ddl.Concerns(e)
	})
	f.do(func() {
		tables = slices.DeleteFunc(tables, func(t *table) bool { return t.noticed(s, g) })
	})
	return tables
}

// noticed reports whether the table's note accounts for the statement of a transaction.
func (t *table) noticed(s *stream, g position.GTID) bool {
	return !t.follows(s, g) || t.note.Followed[s.id] == g
}

func (t *table) shardsOn(s *stream) []int {
	var shards []int
	for _, o := range t.originsOn(s) {
		shards = append(shards, o.Index)
	}
	return shards
}

// carryOut stores what a statement comes to, and alters the target or ends the flow for a new copy.
func (f *Flow) carryOut(ctx context.Context, s *stream, g position.GTID, outcomes map[*table]ddl.Outcome) error {
	var stale []*table
	for t, outcome := range outcomes {
		if outcome.Recopy || f.needsRebuilding(outcome.Record) {
			stale = append(stale, t)
		} else if len(outcome.Record.Rolls) > 0 {
			t.altering.Lock()
			defer t.altering.Unlock()
		}
	}
	f.do(func() {
		for t, outcome := range outcomes {
			followed := map[int]position.GTID{}
			maps.Copy(followed, t.note.Followed)
			followed[s.id] = g
			t.note.Followed, t.note.Stale = followed, t.note.Stale || slices.Contains(stale, t)
			if slices.Contains(stale, t) {
				t.note.Unasked = f.decision(g.String()) != ddl.Apply
			}
			if f.saveSchema(t, outcome.Record); outcome.Reshaped {
				f.reshaped(t)
			}
		}
	})
	if len(stale) > 0 {
		return f.copyAgain(ctx, stale, "of the statement in transaction "+g.String())
	}
	for t := range outcomes {
		if err := f.roll(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (f *Flow) saveSchema(t *table, record *ddl.Record) {
	t.note.Schema = record
	t.note.Revision++
	f.saveTable(t)
}

// schemaOf returns the table's present record, for use outside the monitor.
func (f *Flow) schemaOf(t *table) (record *ddl.Record) {
	f.do(func() { record = t.note.Schema })
	return record
}
