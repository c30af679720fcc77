package engine

import (
	"context"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/internal/engine/place"
	"syncer/internal/engine/table"
	"syncer/source"
)

type knownShape struct {
	shape      *change.Table
	exists     bool
	generation int
}

// shapeOf returns the shape that a source shard has now, for reading it through a window of that generation.
// If that is newer than the stream knows, the statement that made it so voids the window.
// A shard that was dropped with a person's consent has no rows, and its last shape.
func (f *Flow) shapeOf(ctx context.Context, t *table.Table, generation int, o *table.Origin, reader source.Reader) (shape *change.Table, exists bool, err error) {
	slot := &f.known[t][o.Index]
	if known := slot.Load(); known != nil && known.generation == generation {
		return known.shape, known.exists, nil
	}
	record, err := f.originSchema(ctx, t)
	if err != nil {
		return nil, false, err
	}
	def := record.Origin(o.Index)
	if exists = !record.Gone[o.Index]; exists {
		if def, err = reader.Describe(ctx, o.Place); err != nil {
			return nil, false, err
		}
	}
	if def == nil {
		return nil, false, f.missing(o)
	}
	if shape = def.Shape(o.Of); len(shape.Key) == 0 {
		return nil, false, place.Keyless(o.Of)
	}
	slot.Store(&knownShape{shape, exists, generation})
	return shape, exists, nil
}

// originSchema returns the record that describes the table's origin shards.
func (f *Flow) originSchema(ctx context.Context, t *table.Table) (*ddl.Record, error) {
	if t.Link == nil {
		return t.Schema(), nil
	}
	record, _, err := f.chain.OriginSchema(ctx, t.Link)
	return record, err
}

// learnShapes reads the definitions that the first repair would otherwise have to.
func (f *Flow) learnShapes(ctx context.Context) error {
	var readers source.Readers
	defer readers.Close()
	for _, t := range f.tables.All {
		var generation int
		f.do(func() { generation = f.seq.Generation(t) })
		for _, o := range t.Origins {
			reader, err := readers.Get(ctx, &o.Stream.Open)
			if err == nil {
				_, _, err = f.shapeOf(ctx, t, generation, o, reader)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
