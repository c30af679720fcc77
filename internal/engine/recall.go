package engine

import (
	"context"
	"slices"
	"strings"

	"syncer/internal/engine/lane"
	"syncer/internal/engine/notes"
	"syncer/internal/engine/table"
	"syncer/sink"
)

// recallTables restores each table from the lanes' notes, and returns those whose
// copy must begin anew. Afresh says that the checkpoints are of no use either.
func (f *Flow) recallTables(ctx context.Context, stored []sink.State) (begun []*table.Table, afresh bool, err error) {
	existing := make([]map[string]bool, len(f.lanes.All))
	err = each(ctx, f.lanes.All, func(ctx context.Context, i int, l *lane.Lane) (err error) {
		existing[i], err = l.Tables(ctx)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	allOrdered := true
	for _, t := range f.tables.All {
		memories := make([]notes.Memory, len(f.lanes.All))
		for i := range memories {
			memories[i].Tables = existing[i]
			if memories[i].Note, err = notes.Decode[notes.Table](stored[i].Notes, notes.TablePrefix+t.Name); err != nil {
				return nil, false, err
			}
		}
		v, err := notes.Order{Pipeline: f.cfg.Pipeline.Name, Table: t.Name, Layout: t.LayoutPrint, Transform: t.Transform.Fingerprint(),
			Shards: t.Shards, Recopy: f.cfg.Orders.Recopy[t.Name]}.Judge(memories)
		if err != nil {
			return nil, false, err
		}
		allOrdered = allOrdered && v.Ordered
		if v.Note != nil {
			t.Note = *v.Note
			t.Note.Unasked = t.Note.Unasked && !v.Ordered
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
func (f *Flow) recallCursors(t *table.Table, stored []sink.State) error {
	for _, c := range t.Cursors() {
		slowest, same, err := notes.Slowest(stored, c.Name)
		if err != nil {
			return err
		}
		if t.Link != nil && c == t.Copies[f.streams[0]] && slowest.Shard >= len(t.Origins) {
			slowest.Done = true // The origin has a new layout, and its feeder's new copy will begin one here.
		}
		if *c = *slowest; !same {
			c.Step-- // Lanes that are ahead go back to this step, not to a new one.
			t.SaveCursor(c)
		}
	}
	return nil
}

// abandonUnlisted marks as stale the tables that have left the pipeline's file.
// The checkpoint will pass their changes, so one that returns must be copied again.
func (f *Flow) abandonUnlisted(stored []sink.State) error {
	for i, l := range f.lanes.All {
		for name := range stored[i].Notes {
			noted, ok := strings.CutPrefix(name, notes.TablePrefix)
			if !ok || f.tables.Named(noted) != nil {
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
