package engine

import (
	"fmt"
	"slices"

	"syncer/change"
	"syncer/internal/engine/place"
	"syncer/internal/fault"
	"syncer/schema"
	"syncer/transform"
)

// plan is how the sequencer places the rows of one shape.
type plan struct {
	*place.Plan
	table *table
	// guarded says that changes to one row of the target may arrive out of order.
	guarded bool
}

// planFor returns the plan for a shape that a window has read, or that the stream has brought to it.
func (f *Flow) planFor(in *change.Table) (*plan, error) {
	return f.planBy(func(t *table) *transform.Transform { return t.fromOrigin }, in)
}

// planStreamed is planFor for rows of the stream, which may have passed other pipelines.
func (f *Flow) planStreamed(in *change.Table) (*plan, error) {
	return f.planBy(func(t *table) *transform.Transform { return t.transform }, in)
}

func (f *Flow) planBy(by func(*table) *transform.Transform, in *change.Table) (*plan, error) {
	if p := f.plans[in]; p != nil {
		return p, nil
	}
	t := f.table(in.Name)
	bound, err := t.target.Bind(by(t), in)
	if err != nil {
		return nil, err
	}
	if bound.Out = t.intern(bound.Out); len(t.shapes) > 1 && len(t.origins) == 1 && t.link == nil {
		return nil, fault.Problem{Where: "table " + t.name, What: "its columns changed without a statement in the binlog",
			Fix: fmt.Sprintf("make the same change to the target's shards, then `syncer recopy %s %s`", f.cfg.Pipeline.Name, t.name)}
	}
	f.plans[in] = &plan{bound, t, t.merged() || t.link != nil && respellable(bound.Out, t.note.Schema.Target)}
	return f.plans[in], nil
}

func (t *table) intern(shape *change.Table) *change.Table {
	text := place.Signature(shape)
	if t.shapes[text] == nil {
		t.shapes[text] = shape
	}
	return t.shapes[text]
}

// respellable reports whether MySQL can take keys of different bytes for one, as it does
// "a" and "A". Their records go to different partitions, and so have no order.
func respellable(shape *change.Table, def *schema.Table) bool {
	return def.Key().HasPrefix() || slices.ContainsFunc(shape.Key, func(column int) bool {
		kind := shape.Columns[column].Kind
		return kind == change.Text || kind == change.Float || kind == change.Double
	})
}
