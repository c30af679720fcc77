package engine

import (
	"context"
	"slices"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/source"
	"syncer/verify"
)

// view implements verify.View for one window. Both sides are read with witnesses
// behind their columns. Its plan is its own, so rows are placed outside the monitor.
type view struct {
	*sides
	window  *window
	plan    *plan
	origin  *change.Table // plan.in, with witnesses
	shape   *verify.Shape // plan.out, with the same witnesses
	gone    []bool        // of each source shard: it was dropped
	scratch change.Row
}

// bind makes the view fit a window, and the shape that the source shards have in it.
func (s *sides) bind(ctx context.Context, w *window) (err error) {
	if s.view != nil && s.view.window.generation == w.generation {
		s.view.window = w
		return nil
	}
	v := &view{sides: s, window: w}
	var in *change.Table
	for i, o := range s.table.origins {
		shape, exists, err := s.flow.shapeOf(ctx, w, o, w.views[o.stream])
		if err != nil {
			return err
		}
		if !slices.Contains(v.gone[:i], false) {
			in = shape
		} else if exists && signature(shape) != signature(in) {
			return fault.Problem{Where: "table " + s.table.name, What: "its source shards do not all have the same columns",
				Fix: "finish the schema change on " + o.String() + " and the others, then verify again"}
		}
		v.gone = append(v.gone, !exists)
	}
	if v.plan, err = s.table.bind(in); err != nil {
		return err
	}
	v.addWitnesses()
	s.view = v
	return nil
}

func (v *view) addWitnesses() {
	in, out := *v.plan.in, *v.plan.out
	in.Columns, out.Columns = slices.Clone(in.Columns), slices.Clone(out.Columns)
	sources := make([]string, len(out.Columns))
	for i, column := range v.plan.out.Columns {
		from := i
		if v.plan.transform != nil {
			if from = v.plan.transform.Source(i); from < 0 {
				continue
			}
		}
		if sources[i] = in.Columns[from].Name; column.Kind.Witnessed() && v.mirror() == nil {
			in.Columns, out.Columns = append(in.Columns, change.WitnessOf(in.Columns[from])), append(out.Columns, change.WitnessOf(column))
		}
	}
	v.origin, v.shape = &in, &verify.Shape{Table: &out, Sources: sources}
}

func (v *view) Shape() *verify.Shape { return v.shape }

// part is one shard table of either side, ready to be read.
type part struct {
	source.Rows
	place source.Place
	shape *change.Table
	shard int // in the target; negative in the source
}

func (v *view) open(ctx context.Context, index int) (part, error) {
	shard := index - len(v.table.origins)
	if shard < 0 {
		o := v.table.origins[index]
		if v.gone[index] {
			return part{noRows{}, o.Place, v.origin, shard}, nil
		}
		return part{v.window.views[o.stream], o.Place, v.origin, shard}, nil
	}
	reader, err := v.readers.get(ctx, &v.flow.lanes[v.flow.laneOf(v.table, shard).ReadWith].Open)
	return part{reader, v.flow.targetPlace(v.table, shard), v.shape.Table, shard}, err
}

func (v *view) LastKey(ctx context.Context, index int) (change.Row, error) {
	p, err := v.open(ctx, index)
	if err != nil {
		return nil, err
	}
	return p.LastKey(ctx, p.place, p.shape)
}

func (v *view) Scan(ctx context.Context, index int, r source.Range, each func(shard int, key, row change.Row)) (got verify.Scanned, err error) {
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
func (v *view) pass(p *part, key, row change.Row, each func(shard int, key, row change.Row)) error {
	if p.shard >= 0 {
		each(p.shard, key, row)
		return nil
	}
	v.scratch = v.scratch[:0]
	at, err := v.plan.place(&v.scratch, row)
	if err != nil {
		return v.flow.misfit(v.plan, row, "in "+p.place.String(), err)
	}
	if at.row == nil {
		return nil
	}
	if v.plan.transform != nil { // It has left the witnesses behind.
		start := len(v.scratch)
		v.scratch = append(append(v.scratch, at.row...), row.Skip(len(v.plan.in.Columns))...)
		at.row = v.scratch[start:]
	}
	each(at.shard, at.key, at.row)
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
