package engine

import (
	"syncer/internal/ddl"
	"syncer/internal/engine/notes"
)

// saveCursor queues the cursor behind the rows that it accounts for.
func (f *Flow) saveCursor(c *notes.Cursor) {
	c.Step++
	record := notes.Encode(c)
	for _, l := range f.lanes.All {
		l.Batch().Note(c.Name, record)
	}
}

// saveTable queues the table's note in every lane.
func (f *Flow) saveTable(t *table) {
	for i, l := range f.lanes.All {
		note := t.note
		note.Lane, note.Sample = i, ""
		for _, shard := range t.shards {
			if shard.Database == i {
				note.Sample = shard.Table
				break
			}
		}
		l.Batch().Note(notes.TablePrefix+t.name, notes.Encode(&note))
	}
}

func (f *Flow) saveSchema(t *table, record *ddl.Record) {
	t.note.Schema = record
	t.note.Revision++
	f.saveTable(t)
}

// schemaOf returns the table's present record, for use outside the monitor.
func (f *Flow) schemaOf(t *table) (record *ddl.Record) {
	f.do(func() { record = t.note.Schema })
	return record
}
