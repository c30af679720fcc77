package engine

import (
	"context"
	"slices"
	"strings"

	"syncer/internal/engine/lane"
	"syncer/internal/engine/notes"
	"syncer/sink"
)

// recallTables restores each table from the lanes' notes, and returns those whose
// copy must begin anew. Afresh says that the checkpoints are of no use either.
func (f *Flow) recallTables(ctx context.Context, stored []sink.State) (begun []*table, afresh bool, err error) {
	existing := make([]map[string]bool, len(f.lanes.All))
	err = each(ctx, f.lanes.All, func(ctx context.Context, i int, l *lane.Lane) (err error) {
		existing[i], err = l.Tables(ctx)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	allOrdered := true
	for _, t := range f.tables {
		memories := make([]notes.Memory, len(f.lanes.All))
		for i := range memories {
			memories[i].Tables = existing[i]
			if memories[i].Note, err = notes.Decode[notes.Table](stored[i].Notes, notes.TablePrefix+t.name); err != nil {
				return nil, false, err
			}
		}
		v, err := notes.Order{Pipeline: f.cfg.Pipeline.Name, Table: t.name, Layout: t.layoutPrint, Transform: t.transform.Fingerprint(),
			Shards: t.shards, Recopy: f.cfg.Orders.Recopy[t.name]}.Judge(memories)
		if err != nil {
			return nil, false, err
		}
		allOrdered = allOrdered && v.Ordered
		if v.Note != nil {
			t.note = *v.Note
			t.note.Unasked = t.note.Unasked && !v.Ordered
		}
		if v.Resume {
			err = f.recallCursors(t, stored)
		} else {
			begun = append(begun, t)
			err = f.requireEmpty(ctx, t, memories)
		}
		if err != nil {
			return nil, false, err
		}
	}
	unused := slices.ContainsFunc(stored, func(s sink.State) bool { return len(s.Checkpoint) == 0 })
	return begun, allOrdered || unused, f.abandonUnlisted(stored)
}

// recallCursors sets each of the table's jobs to where the slowest lane has it.
func (f *Flow) recallCursors(t *table, stored []sink.State) error {
	for _, c := range t.cursors() {
		slowest, same, err := notes.Slowest(stored, c.Name)
		if err != nil {
			return err
		}
		if t.link != nil && c == t.copies[f.streams[0]] && slowest.Shard >= len(t.origins) {
			slowest.Done = true // The origin has a new layout, and its feeder's new copy will begin one here.
		}
		if *c = *slowest; !same {
			c.Step-- // Lanes that are ahead go back to this step, not to a new one.
			f.saveCursor(c)
		}
	}
	return nil
}

// abandonUnlisted marks as stale the tables that have left the pipeline's file.
// The checkpoint will pass their changes, so one that returns must be copied again.
func (f *Flow) abandonUnlisted(stored []sink.State) error {
	for i, l := range f.lanes.All {
		for name := range stored[i].Notes {
			table, ok := strings.CutPrefix(name, notes.TablePrefix)
			if !ok || f.table(table) != nil {
				continue
			}
			note, err := notes.Decode[notes.Table](stored[i].Notes, name)
			if err != nil {
				return err
			}
			if !note.Stale {
				note.Stale = true
				l.Batch().Note(name, notes.Encode(note))
			}
		}
	}
	return nil
}
