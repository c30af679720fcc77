package sequence

import (
	"fmt"
	"slices"

	"syncer/change"
	"syncer/internal/engine/place"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/schema"
	"syncer/transform"
)

// plan is how the sequencer places the rows of one shape.
type plan struct {
	*place.Plan
	table *track
	// guarded says that changes to one row of the target may arrive out of order.
	guarded bool
}

// planFor returns the plan for a shape that a window has read, or that the stream has brought to it.
func (q *Sequencer) planFor(in *change.Table) (*plan, error) {
	return q.planBy(func(t *table.Table) *transform.Transform { return t.FromOrigin }, in)
}

// planStreamed is planFor for rows of the stream, which may have passed other pipelines.
func (q *Sequencer) planStreamed(in *change.Table) (*plan, error) {
	return q.planBy(func(t *table.Table) *transform.Transform { return t.Transform }, in)
}

func (q *Sequencer) planBy(by func(*table.Table) *transform.Transform, in *change.Table) (*plan, error) {
	if p := q.plans[in]; p != nil {
		return p, nil
	}
	t := q.tracks[q.tables.Named(in.Name)]
	bound, err := t.Target.Bind(by(t.Table), in)
	if err != nil {
		return nil, err
	}
	if bound.Out = t.intern(bound.Out); len(t.shapes) > 1 && len(t.Origins) == 1 && t.Link == nil {
		return nil, fault.Problem{Where: "table " + t.Name, What: "its columns changed without a statement in the binlog",
			Fix: fmt.Sprintf("make the same change to the target's shards, then `syncer recopy %s %s`", q.pipeline.Name, t.Name)}
	}
	q.plans[in] = &plan{bound, t, t.Merged() || t.Link != nil && respellable(bound.Out, t.Note.Schema.Target)}
	return q.plans[in], nil
}

func (t *track) intern(shape *change.Table) *change.Table {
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
