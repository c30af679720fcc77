package engine

import (
	"context"
	"fmt"
	"sync"

	"syncer/internal/ddl"
	"syncer/internal/fault"
	"syncer/schema"
	"syncer/schema/statement"
	"syncer/source"
)

// roll makes the changes that a table's note has in store. No row of the table may be under way.
func (f *Flow) roll(ctx context.Context, t *table) error {
	record := f.schemaOf(t)
	if len(record.Rolls) == 0 {
		return nil
	}
	for {
		if err := f.flush(ctx); err != nil || len(record.Rolls) == 0 {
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

// oracle lets package ddl ask the pipeline's servers about one table.
type oracle struct {
	Tables
	flow  *Flow
	table *table
}

func (o oracle) Describe(ctx context.Context, shard int) (*schema.Table, error) {
	origin := o.table.origins[shard]
	reader, err := origin.stream.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.Describe(ctx, origin.Place)
}

func (o oracle) Targets(ctx context.Context) (defs []*schema.Table, err error) {
	var readers source.Readers
	defer readers.Close()
	for shard := range o.table.shards {
		if o.flow.laneOf(o.table, shard).Open == nil {
			continue
		}
		reader, err := readers.Get(ctx, &o.flow.laneOf(o.table, shard).Open)
		if err != nil {
			return nil, err
		}
		def, err := reader.Describe(ctx, o.flow.targetPlace(o.table, shard))
		if err != nil {
			return nil, err
		}
		if def != nil {
			defs = append(defs, def)
		}
	}
	return defs, nil
}

func (f *Flow) newFollower(t *table) *ddl.Table {
	follower := &ddl.Table{Name: t.name, Transform: t.transform, Layout: t.target.Layout, Oracle: oracle{f.ends.Tables, f, t}}
	follower.Appends = f.lanes[0].Unfolded
	if t.link != nil {
		follower.Origins = []statement.Name{{Table: t.link.Topic}}
		return follower
	}
	for _, o := range t.origins {
		follower.Origins = append(follower.Origins, statement.Name(o.Place))
	}
	return follower
}
