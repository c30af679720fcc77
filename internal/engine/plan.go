package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/route"
	"syncer/transform"
	"syncer/verify"
)

// plan takes source rows of one shape to their place in the target.
type plan struct {
	table     *table
	in, out   *change.Table
	transform *transform.Plan // nil if rows pass unchanged
	router    *route.Router   // nil for a broadcast table
	// guarded says that changes to one row of the target may arrive out of order.
	guarded bool
}

// everyShard is the shard of a broadcast table's rows.
const everyShard = verify.EveryShard

// placed is a row as the target holds it. Row is nil if the target has no such row.
type placed struct {
	key, row change.Row
	shard    int
}

// planFor returns the plan for a shape that a window has read, or that the stream has brought to it.
func (f *Flow) planFor(in *change.Table) (*plan, error) { return f.planBy((*table).bind, in) }

func (f *Flow) planBy(bind func(*table, *change.Table) (*plan, error), in *change.Table) (*plan, error) {
	if p := f.plans[in]; p != nil {
		return p, nil
	}
	t := f.table(in.Name)
	p, err := bind(t, in)
	if err != nil {
		return nil, err
	}
	if p.out = t.intern(p.out); len(t.shapes) > 1 && len(t.origins) == 1 && t.link == nil {
		return nil, fault.Problem{Where: "table " + t.name, What: "its columns changed without a statement in the binlog",
			Fix: fmt.Sprintf("make the same change to the target's shards, then `syncer recopy %s %s`", f.cfg.Pipeline.Name, t.name)}
	}
	p.guarded = t.merged() || t.link != nil && respellable(p.out, t.note.Schema.Target)
	f.plans[in] = p
	return p, nil
}

// bind makes a new plan for rows of the origin. It needs nothing that the monitor guards.
func (t *table) bind(in *change.Table) (*plan, error) { return t.bindWith(t.fromOrigin, in) }

// bindStreamed is bind for rows of the stream, which may have passed other pipelines.
func (t *table) bindStreamed(in *change.Table) (*plan, error) { return t.bindWith(t.transform, in) }

func (t *table) bindWith(by *transform.Transform, in *change.Table) (p *plan, err error) {
	if len(in.Key) == 0 {
		return nil, keyless(t.name)
	}
	p = &plan{table: t, in: in, out: in}
	if by != nil {
		if p.transform, err = by.Bind(in); err != nil {
			return nil, err
		}
		p.out = p.transform.Table
	}
	if !t.layout.Broadcast() {
		p.router, err = t.layout.Bind(p.out)
	}
	return p, err
}

func keyless(table string) error {
	return fault.Problem{Where: "table " + table, What: "it has neither a primary key nor a unique key of NOT NULL columns",
		Fix: "add one, then copy the table again with `syncer recopy PIPELINE`"}
}

func (t *table) intern(shape *change.Table) *change.Table {
	text := signature(shape)
	if t.shapes[text] == nil {
		t.shapes[text] = shape
	}
	return t.shapes[text]
}

// signature is equal for shapes whose rows are spelled alike.
func signature(shape *change.Table) string {
	var text strings.Builder
	for _, c := range shape.Columns {
		fmt.Fprintf(&text, "%q %d %s,", strings.ToLower(c.Name), c.Kind, c.Charset)
	}
	fmt.Fprint(&text, shape.Key)
	return text.String()
}

// place transforms and routes a row, which may be nil. What it makes is appended to scratch.
func (p *plan) place(scratch *change.Row, row change.Row) (at placed, err error) {
	if row == nil {
		return at, nil
	}
	if p.transform != nil {
		start := len(*scratch)
		out, keep, err := p.transform.Apply(*scratch, row)
		if err != nil || !keep {
			return at, err
		}
		*scratch, row = out, out[start:]
	}
	at.shard = everyShard
	if p.router != nil {
		if at.shard, err = p.router.Shard(row); err != nil {
			return placed{}, err
		}
		if numbers := p.table.numbers; numbers != nil {
			var moves bool
			if at.shard, moves = slices.BinarySearch(numbers, at.shard); !moves {
				return placed{}, errors.New("it belongs in another shard, which both stores share")
			}
		}
	}
	start := len(*scratch)
	*scratch = p.out.AppendKey(*scratch, row)
	at.key, at.row = (*scratch)[start:], row
	return at, nil
}

// misfit explains why a source row has no place in the target.
func (f *Flow) misfit(p *plan, row change.Row, when string, cause error) error {
	problem := fault.Problem{
		Where: fmt.Sprintf("table %s, row %s", p.table.name, p.in.DescribeKey(p.in.AppendKey(nil, row))),
		What:  cause.Error(),
		Fix:   "correct or delete the row in the source",
	}
	errors.As(cause, &problem) // A route or a transform says more.
	problem.Where += ", " + when
	problem.Fix += fmt.Sprintf("; then `syncer recopy %s %s`", f.cfg.Pipeline.Name, p.table.name)
	return problem
}
