// Package place takes source rows through a table's transform and route, to the
// row, key and shard that they have in the target. It does no I/O.
package place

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

// EveryShard is the shard of a broadcast table's rows.
const EveryShard = verify.EveryShard

// Target is where a pipeline puts the rows of one table.
type Target struct {
	Pipeline string
	Layout   *route.Layout
	// Moving lists the layout's shards that the source store does not have too, and
	// which alone are counted. It is nil if that is all of them.
	Moving []int
}

// Plan places source rows of one shape, for one goroutine at a time.
type Plan struct {
	In, Out   *change.Table
	Transform *transform.Plan // nil if rows pass unchanged

	target Target
	router *route.Router // nil for a broadcast table
}

// Placed is a row as the target holds it. Row is nil if the target has no such row.
type Placed struct {
	Key, Row change.Row
	Shard    int
}

// Bind makes the plan for rows of a shape. The transform may be nil.
func (t Target) Bind(by *transform.Transform, in *change.Table) (p *Plan, err error) {
	if len(in.Key) == 0 {
		return nil, Keyless(in.Name)
	}
	p = &Plan{In: in, Out: in, target: t}
	if by != nil {
		if p.Transform, err = by.Bind(in); err != nil {
			return nil, err
		}
		p.Out = p.Transform.Table
	}
	if !t.Layout.Broadcast() {
		p.router, err = t.Layout.Bind(p.Out)
	}
	return p, err
}

// Keyless explains that a table's rows cannot be told apart.
func Keyless(table string) error {
	return fault.Problem{Where: "table " + table, What: "it has neither a primary key nor a unique key of NOT NULL columns",
		Fix: "add one, then copy the table again with `syncer recopy PIPELINE`"}
}

// Signature is equal for shapes whose rows are spelled alike.
func Signature(shape *change.Table) string {
	var text strings.Builder
	for _, c := range shape.Columns {
		fmt.Fprintf(&text, "%q %d %s,", strings.ToLower(c.Name), c.Kind, c.Charset)
	}
	fmt.Fprint(&text, shape.Key)
	return text.String()
}

// Place transforms and routes a row, which may be nil. What it makes is appended to scratch.
func (p *Plan) Place(scratch *change.Row, row change.Row) (at Placed, err error) {
	if row == nil {
		return at, nil
	}
	if p.Transform != nil {
		start := len(*scratch)
		out, keep, err := p.Transform.Apply(*scratch, row)
		if err != nil || !keep {
			return at, err
		}
		*scratch, row = out, out[start:]
	}
	if at.Shard, err = p.shard(row); err != nil {
		return Placed{}, err
	}
	start := len(*scratch)
	*scratch = p.Out.AppendKey(*scratch, row)
	at.Key, at.Row = (*scratch)[start:], row
	return at, nil
}

func (p *Plan) shard(row change.Row) (int, error) {
	if p.router == nil {
		return EveryShard, nil
	}
	shard, err := p.router.Shard(row)
	if err != nil || p.target.Moving == nil {
		return shard, err
	}
	shard, moves := slices.BinarySearch(p.target.Moving, shard)
	if !moves {
		return 0, errors.New("it belongs in another shard, which both stores share")
	}
	return shard, nil
}

// Misfit explains why Place has failed for a row, which was met then or there.
func (p *Plan) Misfit(row change.Row, when string, cause error) error {
	problem := fault.Problem{
		Where: fmt.Sprintf("table %s, row %s", p.In.Name, p.In.DescribeKey(p.In.AppendKey(nil, row))),
		What:  cause.Error(),
		Fix:   "correct or delete the row in the source",
	}
	errors.As(cause, &problem) // A route or a transform says more.
	problem.Where += ", " + when
	problem.Fix += fmt.Sprintf("; then `syncer recopy %s %s`", p.target.Pipeline, p.In.Name)
	return problem
}
