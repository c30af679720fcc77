package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncer/internal/fault"
	"syncer/sink"
)

// memory is what one lane holds of one table.
type memory struct {
	note   *tableNote      // nil if the lane has not begun it
	tables map[string]bool // that exist in the lane's database
}

// verdict says how a table goes on.
type verdict struct {
	note    *tableNote // the one that is furthest behind; nil if no lane has any
	resume  bool       // else its copy begins anew
	ordered bool       // an operator asked for that
}

// recallTables restores each table from the lanes' notes, and returns those whose
// copy must begin anew. Afresh says that the checkpoints are of no use either.
func (f *Flow) recallTables(ctx context.Context, stored []sink.State) (begun []*table, afresh bool, err error) {
	existing := make([]map[string]bool, len(f.lanes))
	err = each(ctx, f.lanes, func(ctx context.Context, i int, l *lane) (err error) {
		existing[i], err = l.Tables(ctx)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	allOrdered := true
	for _, t := range f.tables {
		memories := make([]memory, len(f.lanes))
		for i := range memories {
			memories[i].tables = existing[i]
			if memories[i].note, err = decode[tableNote](stored[i].Notes, tableNotePrefix+t.name); err != nil {
				return nil, false, err
			}
		}
		v, err := t.judge(memories, f.cfg.Pipeline.Name, f.cfg.Orders.Recopy[t.name])
		if err != nil {
			return nil, false, err
		}
		allOrdered = allOrdered && v.ordered
		if v.note != nil {
			t.note = *v.note
			t.note.Unasked = t.note.Unasked && !v.ordered
		}
		if v.resume {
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

// judge decides from the lanes' memories how the table goes on. It forgets a note
// of another layout whose shard tables have been dropped.
func (t *table) judge(memories []memory, pipeline, recopy string) (verdict, error) {
	v := verdict{resume: true}
	for i := range memories {
		m := &memories[i]
		if m.note != nil && (m.note.Layout != t.layoutPrint || m.note.Lane != i) {
			if m.tables[m.note.Sample] {
				return v, fault.Problem{Where: "table " + t.name,
					What: "its layout or databases differ from those that its rows in the target were placed by",
					Fix:  "put the earlier layout back; or drop its shard tables in the target and `syncer resume " + pipeline + "` to copy them by the new one"}
			}
			m.note = nil
		}
		if m.note == nil {
			v.resume = false
			continue
		}
		v.ordered = v.ordered || recopy != "" && recopy != m.note.Recopy
		v.resume = v.resume && !m.note.Stale && (v.note == nil || v.note.Begun == m.note.Begun)
		if v.note == nil || m.note.Revision < v.note.Revision {
			v.note = m.note
		}
	}
	for _, shard := range t.shards {
		v.resume = v.resume && memories[shard.Database].tables[shard.Table]
	}
	v.resume = v.resume && !v.ordered
	if v.resume && v.note.Transform != t.transform.Fingerprint() {
		return v, fault.Problem{Where: "table " + t.name,
			What: "its columns or filter differ from those that its rows in the target were made with",
			Fix:  fmt.Sprintf("put the earlier ones back, or rewrite the rows with `syncer recopy %s %s`", pipeline, t.name)}
	}
	return v, nil
}

// recallCursors sets each of the table's jobs to where the slowest lane has it.
func (f *Flow) recallCursors(t *table, stored []sink.State) error {
	for _, c := range t.cursors() {
		var slowest *cursor
		same := true
		for _, state := range stored {
			mine, err := decode[cursor](state.Notes, c.name)
			if err != nil {
				return err
			}
			if mine == nil {
				mine = new(cursor)
			}
			same = same && (slowest == nil || mine.Step == slowest.Step)
			if slowest == nil || mine.Step < slowest.Step {
				slowest = mine
			}
		}
		if slowest.name = c.name; t.link != nil && c == t.copies[f.streams[0]] && slowest.Shard >= len(t.origins) {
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
	for i, l := range f.lanes {
		for name := range stored[i].Notes {
			table, ok := strings.CutPrefix(name, tableNotePrefix)
			if !ok || f.table(table) != nil {
				continue
			}
			note, err := decode[tableNote](stored[i].Notes, name)
			if err != nil {
				return err
			}
			if !note.Stale {
				note.Stale = true
				l.open.Note(name, encode(note))
			}
		}
	}
	return nil
}
