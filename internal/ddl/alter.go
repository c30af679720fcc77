package ddl

import (
	"context"
	"strings"

	"syncer/schema"
)

// alter takes a source shard to a new definition, and the target with it.
func (f *follower) alter(ctx context.Context, shard int, now *shadow) error {
	r := f.Record
	raw := schema.Change{Before: r.Origin(shard), After: now.Def.Renamed(f.Name), Moves: now.Moves}
	r.setOrigin(shard, raw.After)
	c, err := f.project(raw)
	if now.Cascades {
		err = errCascades
	}
	if err != nil {
		return f.ask("the pipeline cannot follow the table after it ("+err.Error()+"), so first correct the table or the pipeline file", "")
	}
	in := schema.Circumstances{ShardKey: f.Layout.Columns(), Strict: now.original && f.Session.Strict(), Replayable: now.original && !f.merged()}
	v := c.Judge(in)
	apply, err := r.settle(c, v, f.consent(f.Decision))
	if err != nil {
		return err
	}
	if !apply {
		spared, _ := c.Spare()
		v.Inexact = spared.Judge(in).Inexact
	}
	preempted, err := f.preempted(ctx, c)
	if err != nil {
		return err
	}
	r.Pending.Inexact = r.Pending.Inexact || v.Inexact || preempted || f.fillsOtherwise(raw, c) ||
		apply && f.derives(raw, c) && raw.Judge(in).Rewrites
	for _, column := range c.Before.Columns {
		if c.After.Column(column.Name) == nil && c.Moves[strings.ToLower(column.Name)] == "" {
			r.Vacated = append(r.Vacated, column.Name)
		}
	}
	if c.Before.Partitioning == c.After.Partitioning {
		// The target may be ahead of this shard in partitions.
		after := *c.After
		after.Partitioning, c.After = r.Target.Partitioning, &after
	}
	return f.retarget(c, v, apply)
}

// retarget brings the target as far as the source shards allow, now that one has made the change.
func (f *follower) retarget(c schema.Change, v schema.Verdict, apply bool) error {
	r := f.Record
	_, agree, err := f.outputs(r)
	if err != nil {
		return err
	}
	step := schema.Change{Before: r.Target, After: c.After, Moves: c.Moves}
	cover, _, covered := r.Target.Cover(c.After)
	switch {
	case f.merged() && (v.Renames || !agree && !covered), agree && r.Pending.Inexact:
		// No table admits both the old and the new rows, or its rows would be wrong anyway.
		if f.Recopy = true; v.Renames {
			r.Pending.Moves = c.Moves
		}
	case !agree:
		r.roll(f.ID, schema.Change{Before: r.Target, After: cover}, f.Session, cover)
	default:
		r.contract(f.ID, step, f.Session, apply)
	}
	return nil
}

// project passes a change through the table's transform.
func (t *Table) project(raw schema.Change) (c schema.Change, err error) {
	if c.Before, err = t.output(raw.Before); err != nil {
		return c, err
	}
	c.After, err = t.output(raw.After)
	c.Moves = raw.Moves
	return c, err
}
