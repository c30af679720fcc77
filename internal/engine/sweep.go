package engine

import (
	"context"

	"syncer/change"
	"syncer/sink"
	"syncer/source"
)

// sweepTables repairs every row that the target held before a table's copy began.
// It is what removes the rows that the origin no longer has.
func (f *Flow) sweepTables(ctx context.Context) error {
	r := repairer{flow: f}
	defer r.readers.close()
	for _, t := range f.tables {
		// Only this goroutine changes the cursor, so it may read it outside the monitor.
		for rows := 0; !t.sweep.Done; {
			err := f.rest(ctx, "sweep of "+t.name, rows, r.readers.close)
			if err != nil {
				return err
			}
			if rows, err = f.sweepChunk(ctx, &r, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Flow) sweepChunk(ctx context.Context, r *repairer, t *table) (int, error) {
	shard := t.sweep.Shard
	reader, err := r.readers.get(ctx, &f.laneOf(t, shard).Open)
	if err != nil {
		return 0, err
	}
	t.altering.Lock()
	keys, more, err := reader.Scan(ctx, f.targetPlace(t, shard), keysOf(f.schemaOf(t).Target.Shape(t.name)),
		source.Range{After: t.sweep.After, Limit: f.pacer.Step(chunkRows), MaxBytes: chunkBytes})
	t.altering.Unlock()
	if err != nil {
		return 0, err
	}
	doubts := make([]sink.Doubt, len(keys))
	var last change.Row
	for i, key := range keys {
		doubts[i], last = sink.Doubt{Table: t.name, Shard: shard, Key: key}, key
	}
	if err := r.repair(ctx, t, doubts); err != nil {
		return 0, err
	}
	f.do(func() {
		t.sweep.advance(len(keys), last, more, len(t.shards))
		f.saveCursor(t.sweep)
	})
	return len(keys), nil
}

// keysOf returns the shape whose rows are the keys of the given one.
func keysOf(shape *change.Table) *change.Table {
	keys := &change.Table{Name: shape.Name}
	for i, column := range shape.Key {
		keys.Columns, keys.Key = append(keys.Columns, shape.Columns[column]), append(keys.Key, i)
	}
	return keys
}
