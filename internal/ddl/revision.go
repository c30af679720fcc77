package ddl

import (
	"context"

	"syncer/schema"
	"syncer/schema/statement"
)

// revise follows a change that the pipeline upstream has made to a topic's table.
// That pipeline would have copied again, and said so, had the change not been exact.
func (f *follower) revise(ctx context.Context, c schema.Change) error {
	f.Reshaped = true
	now := &shadow{Def: c.After, original: true}
	switch f.Record.Origin(0).String() {
	case c.Before.Renamed(f.Name).String():
		now.Moves = c.Moves
	case c.After.Renamed(f.Name).String():
		return nil // It was recorded again after a crash, or is part of how the copy began.
	}
	return f.alter(ctx, 0, now)
}

// Reindex returns the record with a roll to the indexes that Indexing now asks for.
func (t *Table) Reindex(earlier *Record, id string) (*Record, error) {
	indexed := *earlier.Target
	if present := earlier.present(); len(present) > 0 {
		out, err := t.output(present[0])
		if err != nil {
			return nil, err
		}
		// While the source shards differ, the target has only the unique keys that all have.
		indexed.Indexes = earlier.Target.Bare().Indexes
		for _, x := range out.Indexes {
			if !x.Unique && indexed.Index(x.Name) == nil {
				indexed.Indexes = append(indexed.Indexes, x)
			}
		}
	}
	r := earlier.clone()
	r.roll(id, schema.Change{Before: r.Target, After: &indexed}, statement.Session{}, &indexed)
	return r, nil
}
