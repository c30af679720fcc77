package engine

import (
	"context"
	"slices"

	"syncer/internal/ddl"
	"syncer/internal/engine/table"
	"syncer/route"
	"syncer/schema"
)

// Rebuilder is Tables of a store whose rows cannot be changed in place. For each copy,
// Create begins a new table, and BuildIndexes puts it in the place of the last.
type Rebuilder interface {
	// Resume goes back to the table that Create made in that epoch, if it exists.
	Resume(ctx context.Context, shards []route.Shard, epoch uint64) (exists bool, err error)
	// Keeps reports whether Alter can make a change. If not, the table is copied again.
	Keeps(c schema.Change) bool
	// Show returns once the store's readers see all that is committed.
	Show(ctx context.Context) error
}

// resumeRebuilt ends the flow for a new copy of the tables whose last one is lost.
func (f *Flow) resumeRebuilt(ctx context.Context, begun []*table.Table) error {
	r, ok := f.ends.Tables.(Rebuilder)
	if !ok {
		return nil
	}
	var lost []*table.Table
	for _, t := range f.tables.All {
		if slices.Contains(begun, t) {
			continue
		}
		exists, err := r.Resume(ctx, t.Shards, t.Note.Begun)
		if err != nil {
			return err
		}
		if !exists {
			lost = append(lost, t)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return f.tables.CopyAgain(ctx, lost, "the target no longer has the copy of "+lost[0].Name)
}

// needsRebuilding reports whether the target can make the changes that a record has in store only by a new copy.
func (f *Flow) needsRebuilding(record *ddl.Record) bool {
	r, ok := f.ends.Tables.(Rebuilder)
	return ok && slices.ContainsFunc(record.Rolls, func(roll ddl.Roll) bool { return !r.Keeps(roll.Change) })
}

func (f *Flow) show(ctx context.Context) error {
	if r, ok := f.ends.Tables.(Rebuilder); ok {
		if err := r.Show(ctx); err != nil {
			return f.orOver(err)
		}
	}
	return nil
}
