package tables

import (
	"context"
	"fmt"
	"slices"

	"syncer/internal/mysqlconn"
	"syncer/schema"
	"syncer/schema/statement"
)

// Temporary tries DDL in a database of the origin, for a target that is not MySQL. A
// temporary table is in no binlog, and no other session sees it. It can have neither
// partitions nor FULLTEXT indexes, so those are taken to stay as they are.
type Temporary struct{ Database }

const temporary = "_syncer_scratch"

// errNotPartitioned refuses the management of partitions, which changes no column.
const errNotPartitioned = 1505

// TryAlter returns the definition that the clauses of an ALTER TABLE make of def.
func (t Temporary) TryAlter(ctx context.Context, def *schema.Table, clauses string, in statement.Session) (*schema.Table, error) {
	bare := *def
	bare.ForeignKeys, bare.Partitioning, bare.Options = nil, "", nil
	bare.Indexes = slices.DeleteFunc(slices.Clone(def.Indexes), func(x schema.Index) bool { return x.Class == "FULLTEXT" })
	after, err := t.try(ctx, def, func(s *session) error {
		if err := s.execIn(ctx, statement.Session{}.ForSteps(), "CREATE TEMPORARY TABLE "+s.quote(temporary)+" "+bare.Body()); err != nil {
			return err
		}
		return s.execIn(ctx, in, "ALTER TABLE "+s.quote(temporary)+" "+clauses)
	})
	if mysqlconn.Code(err) == errNotPartitioned {
		return def, nil
	} else if err != nil {
		return nil, err
	}
	after.Partitioning, after.Options = def.Partitioning, def.Options
	for _, x := range def.Indexes {
		if x.Class == "FULLTEXT" && !slices.ContainsFunc(x.Columns, func(name string) bool { return after.Column(name) == nil }) {
			after.Indexes = append(after.Indexes, x)
		}
	}
	return after, nil
}

// TryCreate returns the definition of a table that is created with the given body.
func (t Temporary) TryCreate(ctx context.Context, name, body string, in statement.Session) (*schema.Table, error) {
	return t.try(ctx, &schema.Table{Name: name}, func(s *session) error {
		return s.execIn(ctx, in, "CREATE TEMPORARY TABLE "+s.quote(temporary)+" "+body)
	})
}

func (t Temporary) try(ctx context.Context, before *schema.Table, build func(*session) error) (after *schema.Table, err error) {
	err = t.with(ctx, func(s *session) error {
		if err = build(s); err == nil {
			after, err = s.describe(ctx, temporary)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("try it on a temporary table in database %s: %w", t.Name, err)
	}
	after = after.Renamed(scratch)
	nameChecks(after, before)
	after.Name = before.Name
	return after, nil
}
