// Package view reads both ends of one table for verification, with the origin's rows
// placed as the target should hold them. Its caller keeps a window open meanwhile.
package view

import (
	"context"
	"slices"

	"syncer/change"
	"syncer/internal/engine/place"
	"syncer/sink"
	"syncer/source"
	"syncer/verify"
)

// Shard is one shard table of either side.
type Shard struct {
	source.Place
	// Open is nil for a source shard that was dropped.
	Open func(context.Context) (source.Reader, error)
}

// View implements verify.View. Both sides are read with witnesses behind their columns.
type View struct {
	plan             *place.Plan
	origins, targets []Shard
	mirror           sink.Mirror   // nil if the target is read like a source
	origin           *change.Table // plan.In, with witnesses
	shape            *verify.Shape // plan.Out, with the same witnesses
	scratch          change.Row
}

// New returns a view, which takes the plan for its own. The mirror may be nil.
func New(plan *place.Plan, origins, targets []Shard, mirror sink.Mirror) *View {
	v := &View{plan: plan, origins: origins, targets: targets, mirror: mirror}
	v.addWitnesses()
	return v
}

func (v *View) addWitnesses() {
	in, out := *v.plan.In, *v.plan.Out
	in.Columns, out.Columns = slices.Clone(in.Columns), slices.Clone(out.Columns)
	sources := make([]string, len(out.Columns))
	for i, column := range v.plan.Out.Columns {
		from := i
		if v.plan.Transform != nil {
			if from = v.plan.Transform.Source(i); from < 0 {
				continue
			}
		}
		if sources[i] = in.Columns[from].Name; column.Kind.Witnessed() && v.mirror == nil {
			in.Columns, out.Columns = append(in.Columns, change.WitnessOf(in.Columns[from])), append(out.Columns, change.WitnessOf(column))
		}
	}
	v.origin, v.shape = &in, &verify.Shape{Table: &out, Sources: sources}
}

// Shape implements verify.View.
func (v *View) Shape() *verify.Shape { return v.shape }

// part is one shard table of either side, ready to be read.
type part struct {
	source.Rows
	place source.Place
	shape *change.Table
	shard int // in the target; negative in the source
}

func (v *View) open(ctx context.Context, index int) (p part, err error) {
	var at Shard
	if p.shard = index - len(v.origins); p.shard < 0 {
		at, p.shape = v.origins[index], v.origin
	} else {
		at, p.shape = v.targets[p.shard], v.shape.Table
	}
	if p.Rows, p.place = (noRows{}), at.Place; at.Open != nil {
		p.Rows, err = at.Open(ctx)
	}
	return p, err
}

// LastKey implements verify.View.
func (v *View) LastKey(ctx context.Context, index int) (change.Row, error) {
	p, err := v.open(ctx, index)
	if err != nil {
		return nil, err
	}
	return p.LastKey(ctx, p.place, p.shape)
}

// Scan implements verify.View.
func (v *View) Scan(ctx context.Context, index int, r source.Range, each func(shard int, key, row change.Row)) (got verify.Scanned, err error) {
	p, err := v.open(ctx, index)
	if err != nil {
		return got, err
	}
	r.Each = func(row change.Row) error {
		got.Rows, got.Last = got.Rows+1, p.shape.AppendKey(got.Last[:0], row)
		return v.pass(&p, got.Last, row, each)
	}
	var rows []change.Row
	rows, got.More, err = p.Scan(ctx, p.place, p.shape, r)
	for i := 0; err == nil && i < len(rows); i++ {
		err = r.Each(rows[i])
	}
	return got, err
}

// pass hands on a part's row as the target holds it, or should.
func (v *View) pass(p *part, key, row change.Row, each func(shard int, key, row change.Row)) error {
	if p.shard >= 0 {
		each(p.shard, key, row)
		return nil
	}
	v.scratch = v.scratch[:0]
	at, err := v.plan.Place(&v.scratch, row)
	if err != nil {
		return v.plan.Misfit(row, "in "+p.place.String(), err)
	}
	if at.Row == nil {
		return nil
	}
	if v.plan.Transform != nil { // It has left the witnesses behind.
		start := len(v.scratch)
		v.scratch = append(append(v.scratch, at.Row...), row.Skip(len(v.plan.In.Columns))...)
		at.Row = v.scratch[start:]
	}
	each(at.Shard, at.Key, at.Row)
	return nil
}

// noRows stands for a source shard that was dropped.
type noRows struct{}

func (noRows) LastKey(context.Context, source.Place, *change.Table) (change.Row, error) {
	return nil, nil
}

func (noRows) Scan(context.Context, source.Place, *change.Table, source.Range) ([]change.Row, bool, error) {
	return nil, false, nil
}

func (noRows) Lookup(context.Context, source.Place, *change.Table, []change.Row, int) ([]change.Row, error) {
	return nil, nil
}
