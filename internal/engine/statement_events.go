package engine

import (
	"context"
	"fmt"
	"slices"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/internal/engine/table"
	"syncer/schema/statement"
)

// event is a statement that concerns a table.
type event struct {
	ddl.Event
	table *table.Table
	text  change.Statement
}

func (a alteration) events(ctx context.Context) ([]event, error) {
	f, s, txn := a.flow, a.stream, a.txn
	if f.chain != nil {
		return a.revision(ctx)
	}
	var events []event
	for _, text := range txn.Statements {
		// Case is ignored at first, so that the server is asked only about statements that may matter.
		e := ddl.Event{ID: txn.GTID.String(), Effects: statement.Read(text), FoldsCase: true}
		tables := a.concerned(e)
		if len(tables) == 0 {
			continue
		}
		locale, err := s.Locale(ctx, text.TimeZone, text.Started)
		if err != nil {
			return nil, err
		}
		e.Session = statement.Session{Mode: text.SQLMode, Offset: locale.Offset, Time: text.Started, ImplicitTimestamps: text.ImplicitTimestamps}
		e.FixedZone, e.FoldsCase, e.Decision = locale.FixedZone, locale.FoldsCase, f.decision(e.ID)
		for _, t := range a.concerned(e) {
			e.Shards = t.ShardsOn(s)
			events = append(events, event{e, t, text})
		}
	}
	return events, nil
}

// concerned returns the tables that have yet to take notice of an event.
func (a alteration) concerned(e ddl.Event) []*table.Table {
	f, s, g := a.flow, a.stream, a.txn.GTID
	if len(e.Effects) == 0 {
		return nil
	}
	tables := slices.DeleteFunc(slices.Clone(f.tables.All), func(t *table.Table) bool {
		e.Shards = t.ShardsOn(s)
		return !t.DDL.Concerns(e)
	})
	f.do(func() {
		tables = slices.DeleteFunc(tables, func(t *table.Table) bool { return t.Noticed(s, g) })
	})
	return tables
}

// revision returns the event that a record of a topic stands for, unless its table has
// taken notice of it. If the feeder began a new copy, it ends the flow for one too.
func (a alteration) revision(ctx context.Context) ([]event, error) {
	f, s, txn := a.flow, a.stream, a.txn
	r := f.chain.Revision(txn.GTID)
	t := f.tables.Named(r.Table)
	var noticed bool
	if f.do(func() { noticed = t.Noticed(s, txn.GTID) }); noticed {
		return nil, nil
	}
	if r.Change == nil {
		return nil, f.tables.CopyAgain(ctx, []*table.Table{t}, fmt.Sprintf("pipeline %s has begun a new copy of %s", t.Link.Feeder, t.Name))
	}
	id := txn.GTID.String()
	locale, err := s.Locale(ctx, r.Session.Offset, r.Session.Time)
	e := ddl.Event{ID: id, Revision: r.Change, Session: r.Session, FixedZone: locale.FixedZone, Decision: f.decision(id)}
	return []event{{e, t, txn.Statements[0]}}, err
}

func statementPlace(t *table.Table, transaction string, text change.Statement) string {
	return fmt.Sprintf("table %s, transaction %s, statement `%s`", t.Name, transaction, statement.Summary(text))
}
