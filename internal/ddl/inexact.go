package ddl

import (
	"context"
	"slices"

	"syncer/internal/sqltoken"
	"syncer/schema"
)

// This file finds the reasons, beyond the change itself, why altering the target
// would not give it the source's rows. Raw is a change as the source made it, and
// c the same after the transform.

// fillsOtherwise reports whether a column that the change adds would have other
// values in the target's rows than it has in the source shard's.
func (f *follower) fillsOtherwise(raw, c schema.Change) bool {
	r := f.Record
	optional, exact, _ := c.Before.Cover(c.After)
	return slices.ContainsFunc(c.Added(), func(added schema.Column) bool {
		source, there := raw.After.Column(added.Name), r.Target.Column(added.Name)
		switch {
		case sqltoken.HasName(r.Vacated, added.Name),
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

// preempted reports whether someone has added one of the change's new columns to
// the target beforehand, in a way that has given its rows other values.
func (f *follower) preempted(ctx context.Context, c schema.Change) (bool, error) {
	added := slices.DeleteFunc(c.Added(), func(column schema.Column) bool { return f.Record.Target.Column(column.Name) != nil })
	if len(added) == 0 {
		return false, nil
	}
	shards, err := f.Oracle.Targets(ctx)
	for _, shard := range shards {
		for _, column := range added {
			if there := shard.Column(column.Name); there != nil && (*there != column || column.ComputesDefault()) {
				return true, nil
			}
		}
	}
	return false, err
}

// derives reports whether the target's rows can depend on the source's columns in
// ways that c does not show: through an expression or a new name in the transform,
// or a generated column whose inputs are left out.
func (t *Table) derives(raw, c schema.Change) bool {
	return t.Transform.Derives() || slices.ContainsFunc(raw.After.Columns, func(source schema.Column) bool {
		copied := c.After.Column(source.Name)
		return source.Generated && copied != nil && !copied.Generated
	})
}
