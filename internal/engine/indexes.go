package engine

import (
	"context"

	"syncer/internal/engine/table"
)

// buildIndexes ends each table's copy by adding the indexes that were left out.
// The stream and the copy of later tables go on meanwhile.
func (f *Flow) buildIndexes(ctx context.Context) error {
	for _, t := range f.tables.All {
		var stage Stage
		err := f.when(ctx, func() bool { stage = stageOf(t); return stage == Indexing || stage == Copied }, nil)
		if err == nil && stage == Indexing {
			err = f.index(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Flow) index(ctx context.Context, t *table.Table) error {
	if err := f.lanes.Flush(ctx); err != nil {
		return err
	}
	t.Altering.Lock()
	defer t.Altering.Unlock()
	if err := f.ends.Tables.BuildIndexes(ctx, t.Shards, t.Schema().Target); err != nil {
		return err
	}
	f.do(func() {
		t.Index.Done = true
		t.SaveCursor(t.Index)
	})
	f.cfg.Log.Info("table copied", "table", t.Name)
	return nil
}
