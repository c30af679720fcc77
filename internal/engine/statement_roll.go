package engine

import (
	"context"
	"fmt"
	"sync"

	"syncer/internal/ddl"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
)

// roll makes the changes that a table's note has in store. No row of the table may be under way.
func (f *Flow) roll(ctx context.Context, t *table.Table) error {
	record := t.Schema()
	if len(record.Rolls) == 0 {
		return nil
	}
	for {
		if err := f.lanes.Flush(ctx); err != nil || len(record.Rolls) == 0 {
			return err
		}
		if err := f.alterShards(ctx, t, record.Rolls[0]); err != nil {
			return err
		}
		record = record.Rolled()
		f.do(func() {
			t.SaveSchema(record)
			f.seq.Reshaped(t)
		})
	}
}

func (f *Flow) alterShards(ctx context.Context, t *table.Table, roll ddl.Roll) error {
	id := roll.ID + "/" + t.Name
	if f.decision(id) == ddl.Skip {
		return nil
	}
	var mu sync.Mutex
	say := f.speaker("alter " + t.Name)
	progress := func(done int) {
		mu.Lock()
		defer mu.Unlock()
		say(fmt.Sprintf("altering table %s: %d of %d shards done", t.Name, done, len(t.Shards)))
	}
	defer say("")
	progress(0)
	err := f.ends.Tables.Alter(ctx, t.Shards, roll.Change, roll.Session, progress)
	if err == nil {
		f.cfg.Log.Info("table altered", "table", t.Name, "shards", len(t.Shards))
	}
	if err == nil || ctx.Err() != nil || fault.IsTransient(err) {
		return err
	}
	return f.held(id, fmt.Sprintf("store %s, table %s", f.cfg.Pipeline.To.Name, t.Name), &ddl.Held{
		Cause: "the target refuses a change that the source has made: " + err.Error(),
		Apply: "tries again, once you have removed the cause",
		Skip:  "gives the change up on the shards that lack it, and leaves it to you",
	})
}
