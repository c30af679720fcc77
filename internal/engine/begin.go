package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"syncer/internal/engine/notes"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/internal/wake"
	"syncer/position"
	"syncer/schema"
	"syncer/source"
)

// requireEmpty refuses to begin a table in a database where it has rows that the
// pipeline did not put there.
func (f *Flow) requireEmpty(ctx context.Context, t *table.Table, memories []notes.Memory) error {
	if f.cfg.Pipeline.DualWrite {
		return nil
	}
	var readers source.Readers
	defer readers.Close()
	for i, shard := range t.Shards {
		if m := memories[shard.Database]; m.Note != nil || !m.Tables[shard.Table] || f.lanes.All[shard.Database].Open == nil {
			continue
		}
		reader, err := readers.Get(ctx, &f.lanes.All[shard.Database].Open)
		if err != nil {
			return err
		}
		place := t.TargetPlace(i)
		def, err := reader.Describe(ctx, place)
		if err != nil {
			return err
		}
		problem := fault.Problem{Where: fmt.Sprintf("store %s, table %s", f.cfg.Pipeline.To.Name, place)}
		if def == nil || len(def.Shape(t.Name).Key) == 0 {
			problem.What, problem.Fix = "it has no usable key", "drop it, so that it is created from the source's definition"
			return problem
		}
		last, err := reader.LastKey(ctx, place, def.Shape(t.Name))
		if err != nil {
			return err
		}
		if last != nil {
			problem.What = "it already has rows, and this pipeline has no checkpoint for it"
			problem.Fix = "empty or drop it; if the application writes both sides, say `dual_write: true`"
			return problem
		}
	}
	return nil
}

// beginTables starts a new copy of the tables, from definitions that hold at the
// position it returns.
func (f *Flow) beginTables(ctx context.Context, tables []*table.Table) (position.Checkpoint, error) {
	if len(tables) == 0 {
		return nil, nil
	}
	var readers source.Readers
	defer readers.Close()
	defs, err := f.awaitDefinitions(ctx, &readers, tables)
	if err != nil {
		return nil, err
	}
	now, since := position.Checkpoint{}, map[int]position.Set{}
	for _, s := range f.streams {
		observed, err := s.Observe(ctx)
		if err != nil {
			return nil, err
		}
		now[s.ID()], since[s.ID()] = position.Progress{Done: observed.Executed.Union(observed.Stamps)}, observed.Executed
	}
	// DDL keeps its table locked until its GTID is executed. So a definition that is
	// the same before and after a position was read is the one at that position.
	again, err := f.awaitDefinitions(ctx, &readers, tables)
	if err != nil {
		return nil, err
	}
	if fingerprint(defs) != fingerprint(again) {
		return nil, fault.Transient(errors.New("a table was altered while its copy was beginning"))
	}
	records, err := f.beginSchemas(tables, defs)
	if err != nil {
		return nil, err
	}
	for i, t := range tables {
		sweep := t.Note.Schema != nil || f.cfg.Pipeline.DualWrite || f.lanes.All[0].Open == nil
		t.Note = notes.Table{Begun: f.epoch, Since: since, Unasked: t.Note.Unasked, Recopy: f.cfg.Orders.Recopy[t.Name],
			Schema: records[i], Layout: t.LayoutPrint, Transform: t.Transform.Fingerprint(), Indexes: t.DDL.Indexing.Fingerprint()}
		t.Sweep.Done = !sweep
		t.SaveNote()
		for _, c := range t.Cursors() {
			t.SaveCursor(c)
		}
	}
	return now, nil
}

var errNotYet = errors.New("upstream table does not exist yet")

// awaitDefinitions reads the tables' definitions, once their upstream pipeline has made them.
func (f *Flow) awaitDefinitions(ctx context.Context, readers *source.Readers, tables []*table.Table) ([][]*schema.Table, error) {
	defer f.do(func() { f.awaiting = false })
	defs := make([][]*schema.Table, 0, len(tables))
	for len(defs) < len(tables) {
		def, err := f.define(ctx, readers, tables[len(defs)])
		if errors.Is(err, errNotYet) {
			f.do(func() { f.awaiting = true })
			err = wake.Sleep(ctx, 200*time.Millisecond)
		} else {
			defs = append(defs, def)
		}
		if err != nil {
			return nil, err
		}
	}
	return defs, nil
}

// define returns the definitions of the table's source shards; nil for one that is known to be gone.
func (f *Flow) define(ctx context.Context, readers *source.Readers, t *table.Table) (defs []*schema.Table, err error) {
	if f.chain != nil {
		return f.defineByTopic(ctx, t)
	}
	for _, o := range t.Origins {
		reader, err := readers.Get(ctx, &o.Stream.Open)
		if err != nil {
			return nil, err
		}
		def, err := reader.Describe(ctx, o.Place)
		switch {
		case err != nil:
			return nil, err
		case def != nil, t.Note.Schema != nil && t.Note.Schema.Gone[o.Index]:
			defs = append(defs, def)
		case f.cfg.Fed:
			return nil, errNotYet
		default:
			return nil, f.missing(o)
		}
	}
	return defs, nil
}

func (f *Flow) missing(o *table.Origin) error {
	return fault.Problem{Where: fmt.Sprintf("store %s, table %s", f.cfg.Pipeline.From.Name, o.Place),
		What: "there is no such table", Fix: "create it, or take " + o.Of + " out of the pipeline's tables"}
}

// createTables makes the target shards of tables whose copy is beginning, and
// finishes the changes that any table's note has in store.
func (f *Flow) createTables(ctx context.Context, begun []*table.Table) error {
	if err := f.resumeRebuilt(ctx, begun); err != nil {
		return err
	}
	say := f.speaker("create")
	for _, t := range f.tables.All {
		// A topic's readers must learn of a new copy, even if the attempt that began it died here.
		unannounced := f.lanes.Unfolded() && !t.Sweep.Done && t.Sweep.Rows == 0
		if !unannounced && !slices.Contains(begun, t) {
			continue
		}
		say("creating what the target lacks for table " + t.Name)
		err := f.ends.Tables.Create(ctx, t.Shards, t.Schema().Target, t.Estimate*int64(t.CopiesOfRow()))
		if say(""); err != nil {
			return err
		}
	}
	for _, t := range f.tables.All {
		if err := f.roll(ctx, t); err != nil {
			return err
		}
	}
	return nil
}
