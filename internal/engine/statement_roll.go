package engine

import (
	"context"
	"fmt"
	"sync"

	"syncer/internal/ddl"
	"syncer/internal/fault"
)

// roll makes the changes that a table's note has in store. No row of the table may be under way.
func (f *Flow) roll(ctx context.Context, t *table) error {
	record := f.schemaOf(t)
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
			f.saveSchema(t, record)
			f.reshaped(t)
		})
	}
}

func (f *Flow) alterShards(ctx context.Context, t *table, roll ddl.Roll) error {
	id := roll.ID + "/" + t.name
	if f.decision(id) == ddl.Skip {
		return nil
	}
	var mu sync.Mutex
	say := f.speaker("alter " + t.name)
	progress := func(done int) {
		mu.Lock()
		defer mu.Unlock()
		say(fmt.Sprintf("altering table %s: %d of %d shards done", t.name, done, len(t.shards)))
	}
	defer say("")
	progress(0)
	err := f.ends.Tables.Alter(ctx, t.shards, roll.Change, roll.Session, progress)
	if err == nil {
		f.cfg.Log.Info("table altered", "table", t.name, "shards", len(t.shards))
	}
	if err == nil || ctx.Err() != nil || fault.IsTransient(err) {
		return err
	}
	return f.held(id, fmt.Sprintf("store %s, table %s", f.cfg.Pipeline.To.Name, t.name), &ddl.Held{
		Cause: "the target refuses a change that the source has made: " + err.Error(),
		Apply: "tries again, once you have removed the cause",
		Skip:  "gives the change up on the shards that lack it, and leaves it to you",
	})
}
