package engine

import (
	"context"

	"syncer/change"
	"syncer/internal/engine/table"
	"syncer/sink"
	"syncer/source"
)

// sweepTables repairs every row that the target held before a table's copy began.
// It is what removes the rows that the origin no longer has.
func (f *Flow) sweepTables(ctx context.Context) error {
	r := repairer{flow: f}
	defer r.readers.Close()
	for _, t := range f.tables.All {
		// Only this goroutine changes the cursor, so it may read it outside the monitor.
		for rows := 0; !t.Sweep.Done; {
			err := f.rest(ctx, "sweep of "+t.Name, rows, r.readers.Close)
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

func (f *Flow) sweepChunk(ctx context.Context, r *repairer, t *table.Table) (int, error) {
	shard := t.Sweep.Shard
	t.Altering.Lock()
	keys, more, err := f.keysToSweep(ctx, &r.readers, t)
	t.Altering.Unlock()
	if err != nil {
		return 0, err
	}
	doubts := make([]sink.Doubt, len(keys))
	var last change.Row
	for i, key := range keys {
		doubts[i], last = sink.Doubt{Table: t.Name, Shard: shard, Key: key, Swept: true}, key
	}
	if err := r.repair(ctx, t, doubts); err != nil {
		return 0, err
	}
	f.do(func() {
		t.Sweep.Advance(len(keys), last, more, len(t.Shards))
		t.SaveCursor(t.Sweep)
	})
	return len(keys), nil
}

func (f *Flow) keysToSweep(ctx context.Context, readers *source.Readers, t *table.Table) (keys []change.Row, more bool, err error) {
	l, shape, limit := t.Lane(t.Sweep.Shard), t.Schema().Target.Shape(t.Name), f.pacer.Step(chunkRows)
	if l.Open == nil {
		return l.Mirror.Keys(ctx, shape, t.Sweep.After, limit)
	}
	reader, err := readers.Get(ctx, &l.Open)
	if err != nil {
		return nil, false, err
	}
	return reader.Scan(ctx, t.TargetPlace(t.Sweep.Shard), keysOf(shape), source.Range{After: t.Sweep.After, Limit: limit, MaxBytes: chunkBytes})
}

// keysOf returns the shape whose rows are the keys of the given one.
func keysOf(shape *change.Table) *change.Table {
	keys := &change.Table{Name: shape.Name}
	for i, column := range shape.Key {
		keys.Columns, keys.Key = append(keys.Columns, shape.Columns[column]), append(keys.Key, i)
	}
	return keys
}
