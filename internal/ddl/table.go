package ddl

import (
	"context"
	"errors"
	"strings"

	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
	"syncer/transform"
)

// Table is the fixed facts of a pipeline's table. It is for one goroutine at a time.
type Table struct {
	Name      string
	Origins   []statement.Name // its source shards
	Transform *transform.Transform
	Layout    *route.Layout // in the target
	Indexing  schema.Indexing
	Oracle    Oracle
	// Appends says that the target keeps what it was given, so that no change of columns harms it.
	Appends bool

	// tried remembers the last trial, since every source shard brings the same one.
	tried struct {
		question string
		answer   *schema.Table
	}
}

// Oracle answers what only a server can. Errors that can pass are marked transient.
type Oracle interface {
	Trials
	// Describe returns the present definition of a source shard, or nil if it does not exist.
	Describe(ctx context.Context, shard int) (*schema.Table, error)
	// Targets returns the present definitions of the target's shards.
	Targets(ctx context.Context) ([]*schema.Table, error)
}

// Trials runs DDL on an empty table to see what it does.
type Trials interface {
	// TryAlter returns what the clauses of an ALTER TABLE make of a definition.
	TryAlter(ctx context.Context, def *schema.Table, clauses string, in statement.Session) (*schema.Table, error)
	// TryCreate returns what the body of a CREATE TABLE defines.
	TryCreate(ctx context.Context, name, body string, in statement.Session) (*schema.Table, error)
}

// Decision is a person's answer to a Held.
type Decision uint8

// The decisions.
const (
	Undecided Decision = iota
	Apply
	Skip
)

// Held is the error that asks for a Decision. Its fields are phrases for people.
type Held struct {
	Cause string // what the statement does
	Apply string // what applying it will do
	Skip  string // what skipping it will do; empty if it cannot be skipped
}

func (h *Held) Error() string { return h.Cause }

const copiesAgain = "copies the table again, which makes its rows in the target those of the source"

// output returns what the target needs to hold the rows of a source definition.
func (t *Table) output(def *schema.Table) (*schema.Table, error) {
	if def.Key() == nil {
		return nil, errors.New("it has neither a primary key nor a unique key of NOT NULL columns")
	}
	for _, key := range def.ForeignKeys {
		if key.Cascades {
			return nil, errCascades
		}
	}
	out, err := t.Transform.Define(def)
	if err == nil {
		out, err = t.Indexing.Apply(out)
	}
	if err == nil && !t.Layout.Broadcast() {
		_, err = t.Layout.Bind(out.Shape(t.Name))
	}
	return out, err
}

var errCascades = errors.New("it has a cascading foreign key, whose changes to rows are not in the binlog")

func (t *Table) merged() bool { return len(t.Origins) > 1 }

// outputs returns the target definitions of the source shards that exist, and
// whether they all admit the same rows.
func (t *Table) outputs(r *Record) (outs []*schema.Table, agree bool, err error) {
	agree = true
	for _, def := range r.present() {
		out, err := t.output(def)
		if err != nil {
			return nil, false, err
		}
		outs = append(outs, out)
		agree = agree && out.SameRows(outs[0])
	}
	return outs, agree, nil
}

// consent returns the decision on a change of the table's columns.
func (t *Table) consent(d Decision) Decision {
	if t.Appends {
		return Apply
	}
	return d
}

// settle returns whether the harms of a change are to be applied, or asks.
func (r *Record) settle(c schema.Change, v schema.Verdict, d Decision) (apply bool, err error) {
	apply = true
	var open []string
	for _, harm := range v.Harms {
		if earlier, known := r.Pending.Decided[harm]; known {
			apply = apply && earlier
		} else if !r.Pending.Replaced {
			open = append(open, harm)
		}
	}
	if len(open) == 0 {
		return apply, nil
	}
	if _, sparable := c.Spare(); d == Undecided || d == Skip && !sparable {
		held := &Held{Cause: "it " + strings.Join(open, " and "), Apply: "makes that change in the target"}
		if v.Inexact {
			held.Apply += " and " + copiesAgain
		}
		if sparable {
			held.Skip = "leaves those columns as they are in the target, and makes any other change"
		}
		return false, held
	}
	for _, harm := range open {
		r.Pending.Decided[harm] = d == Apply
	}
	return apply && d == Apply, nil
}
