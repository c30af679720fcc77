package tables

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncer/schema"
	"syncer/schema/statement"
)

// scratch is an empty table in _syncer, on which the server shows what a statement
// does. That makes MySQL the only parser of ALTER TABLE, whatever its version.
const scratch = "scratch"

// TryAlter returns the definition that the clauses of an ALTER TABLE make of def.
func (s *Set) TryAlter(ctx context.Context, def *schema.Table, clauses string, in statement.Session) (*schema.Table, error) {
	alone := *def
	alone.ForeignKeys = nil
	return s.try(ctx, def, func(s *session) error {
		if err := s.execIn(ctx, statement.Session{}.ForSteps(), "CREATE TABLE "+s.quote(scratch)+" "+alone.Body()); err != nil {
			return err
		}
		return s.execIn(ctx, in, "ALTER TABLE "+s.quote(scratch)+" "+clauses)
	})
}

// TryCreate returns the definition of a table that is created with the given body.
func (s *Set) TryCreate(ctx context.Context, name, body string, in statement.Session) (*schema.Table, error) {
	return s.try(ctx, &schema.Table{Name: name}, func(s *session) error {
		return s.execIn(ctx, in, "CREATE TABLE "+s.quote(scratch)+" "+body)
	})
}

func (s *Set) try(ctx context.Context, before *schema.Table, build func(*session) error) (after *schema.Table, err error) {
	err = Database{"_syncer", s.Databases[0].Pool}.with(ctx, func(s *session) error {
		return s.exclusively(ctx, scratch, func() error {
			drop := "DROP TABLE IF EXISTS " + s.quote(scratch)
			if err := s.exec(ctx, drop); err != nil {
				return err
			}
			if err := build(s); err != nil {
				return err
			}
			if after, err = s.describe(ctx, scratch); err != nil {
				return err
			}
			return s.exec(ctx, drop)
		})
	})
	if err != nil {
		return nil, fmt.Errorf("try it on the empty table _syncer.%s: %w", scratch, err)
	}
	nameChecks(after, before)
	after.Name = before.Name
	return after, nil
}

// nameChecks gives new, unnamed constraints the names that the real table's have.
func nameChecks(after, before *schema.Table) {
	last := 0
	for _, c := range before.Checks {
		if number, err := strconv.Atoi(strings.TrimPrefix(c.Name, before.Name+"_chk_")); err == nil {
			last = max(last, number)
		}
	}
	for i, c := range after.Checks {
		if number, err := strconv.Atoi(strings.TrimPrefix(c.Name, scratch+"_chk_")); err == nil && !slices.Contains(before.Checks, c) {
			after.Checks[i].Name = before.Name + "_chk_" + strconv.Itoa(last+number)
		}
	}
	slices.SortFunc(after.Checks, func(a, b schema.Check) int { return strings.Compare(a.Name, b.Name) })
}
