package table

import (
	"syncer/internal/ddl"
	"syncer/internal/engine/notes"
)

// SaveCursor queues one of the table's cursors behind the rows that it accounts for.
func (t *Table) SaveCursor(c *notes.Cursor) {
	c.Step++
	record := notes.Encode(c)
	for _, l := range t.lanes {
		l.Batch().Note(c.Name, record)
	}
}

// SaveNote queues the table's note in every lane.
func (t *Table) SaveNote() {
	for i, l := range t.lanes {
		note := t.Note
		note.Lane, note.Sample = i, ""
		for _, shard := range t.Shards {
			if shard.Database == i {
				note.Sample = shard.Table
				break
			}
		}
		l.Batch().Note(notes.TablePrefix+t.Name, notes.Encode(&note))
	}
}

// SaveSchema is SaveNote with a new revision of the table's definitions.
func (t *Table) SaveSchema(record *ddl.Record) {
	t.Note.Schema = record
	t.Note.Revision++
	t.SaveNote()
}

// Schema returns the table's present record, for use outside the monitor.
func (t *Table) Schema() (record *ddl.Record) {
	t.monitor.Do(func() { record = t.Note.Schema })
	return record
}

// MarkStale queues notes that have the next flow copy the tables again.
func MarkStale(tables []*Table) {
	for _, t := range tables {
		t.Note.Stale, t.Note.Unasked = true, t.Note.Unasked || !t.Note.Stale
		t.SaveNote()
	}
}
