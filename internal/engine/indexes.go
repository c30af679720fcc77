package engine

import "context"

// buildIndexes ends each table's copy by adding the indexes that were left out.
// The stream and the copy of later tables go on meanwhile.
func (f *Flow) buildIndexes(ctx context.Context) error {
	for _, t := range f.tables {
		var stage Stage
		err := f.when(ctx, func() bool { stage = t.stage(); return stage == Indexing || stage == Copied }, nil)
		if err == nil && stage == Indexing {
			err = f.index(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Flow) index(ctx context.Context, t *table) error {
	if err := f.lanes.Flush(ctx); err != nil {
		return err
	}
	t.altering.Lock()
	defer t.altering.Unlock()
	if err := f.ends.Tables.BuildIndexes(ctx, t.shards, f.schemaOf(t).Target); err != nil {
		return err
	}
	f.do(func() {
		t.index.Done = true
		f.saveCursor(t.index)
	})
	f.cfg.Log.Info("table copied", "table", t.name)
	return nil
}
