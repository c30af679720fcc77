package ddl

import (
	"slices"
	"strings"

	"syncer/schema"
)

// alter takes a source shard to a new definition, and the target with it.
func (f *follower) alter(shard int, now *shadow) error {
	r := f.Record
	raw := schema.Change{Before: r.Origin(shard), After: now.Def.Renamed(f.Name), Moves: now.Moves}
	r.setOrigin(shard, raw.After)
	c, err := f.project(raw)
	if now.Cascades {
		err = errCascades
	}
	if err != nil {
		return f.ask("the pipeline cannot follow the table after it: "+err.Error()+"; correct the table or the pipeline file first", "")
	}
	in := schema.Circumstances{ShardKey: f.Layout.Columns(), Strict: now.original && f.Session.Strict(), Replayable: now.original && !f.merged()}
	v := c.Judge(in)
	apply, err := r.settle(c, v, f.Decision)
	if err != nil {
		return err
	}
	if !apply {
		spared, _ := c.Spare()
		v.Inexact = spared.Judge(in).Inexact
	}
	r.Pending.Inexact = r.Pending.Inexact || v.Inexact || f.fillsOtherwise(raw, c) || f.Transform != nil && raw.Judge(in).Rewrites && apply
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

// fillsOtherwise reports whether a column that the change adds would have other
// values in the target's rows than it has in the source shard's.
func (f *follower) fillsOtherwise(raw, c schema.Change) bool {
	r := f.Record
	optional, exact, _ := c.Before.Cover(c.After)
	return slices.ContainsFunc(c.Added(), func(added schema.Column) bool {
		source, there := raw.After.Column(added.Name), r.Target.Column(added.Name)
		switch {
		case slices.ContainsFunc(r.Vacated, func(name string) bool { return strings.EqualFold(name, added.Name) }),
			source != nil && (source.Generated != added.Generated || source.Default != "" && added.Default == ""),
			added.DefaultsToInstant() && !f.FixedZone,
			f.merged() && !exact:
			return true
		case there == nil || optional == nil:
			return false
		}
		// Another source shard had it first, and this one's rows got that default.
		want := optional.Column(added.Name)
		return there.Default != want.Default || there.NotNull != want.NotNull
	})
}
