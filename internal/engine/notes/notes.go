// Package notes holds what a pipeline stores beside its checkpoint, and decides from
// that how each table goes on after a restart. It does no I/O.
//
// Every lane keeps its own copy of every note, and commits it with its own rows.
// After a crash the copies may differ, and the one that is furthest behind counts.
// Their format is part of the `_syncer` tables' format.
package notes

import (
	"encoding/json"
	"fmt"
	"strconv"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/position"
	"syncer/sink"
)

// TablePrefix and a table's name make the name of its note.
const TablePrefix = "table/"

// Table is what a pipeline knows of a table that it has begun.
type Table struct {
	// Begun is the epoch in which the present copy began.
	Begun uint64 `json:"begun"`
	// Since holds, for each source, the transactions committed before then. Their
	// effects reach the target through the copy, and the stream passes over them.
	Since map[int]position.Set `json:"since"`
	// Recopy is the last token of Orders.Recopy that was served.
	Recopy string `json:"recopy,omitempty"`
	// Stale says that changes were missed, so that the next start copies again.
	Stale bool `json:"stale,omitempty"`
	// Unasked says that nobody has agreed to that copy, or to the present one.
	Unasked bool `json:"unasked,omitempty"`

	// Schema is the table's definitions as of the checkpoint, or as of the statement
	// in Followed, for each source, if that is later. Revision counts its changes
	// since the copy began.
	Schema   *ddl.Record           `json:"schema"`
	Followed map[int]position.GTID `json:"followed,omitempty"`
	Revision int                   `json:"revision"`

	// Layout, Transform and Lane say how the rows were placed and made.
	Layout    string `json:"layout"`
	Transform string `json:"transform,omitempty"`
	Lane      int    `json:"lane"`
	// Indexes is the fingerprint of those that the pipeline file gave the target.
	Indexes string `json:"indexes,omitempty"`
	// Sample names one shard table in the lane's database, if it has any.
	Sample string `json:"sample,omitempty"`
}

// Cursor is the progress of a job that walks shard tables in key order.
type Cursor struct {
	// Step counts the saves. It orders cursors, which Go cannot do by their keys.
	// Invariant: a start gives every lane the same cursor before the job goes on, so
	// equal steps mean equal places.
	Step  int64      `json:"step"`
	Shard int        `json:"shard"`           // among those that the job walks
	After change.Row `json:"after,omitempty"` // the last key done in it
	Rows  int64      `json:"rows"`
	Done  bool       `json:"done,omitempty"`

	Name string `json:"-"` // of its note
}

// Advance moves past rows of the current shard, up to the key last; more says
// whether the shard has others. The job has that many shards.
func (c *Cursor) Advance(rows int, last change.Row, more bool, shards int) {
	c.Rows += int64(rows)
	if c.After = last; !more {
		c.Shard, c.After = c.Shard+1, nil
	}
	c.Done = c.Shard >= shards
}

// NewCursor returns the cursor of a job that has not begun.
func NewCursor(job, table string) *Cursor { return &Cursor{Name: job + "/" + table} }

// CopyJob names the job that copies from one source.
func CopyJob(source int) string { return "copy-" + strconv.Itoa(source) }

// Encode returns a note's record.
func Encode[T Cursor | Table](note *T) []byte {
	record, _ := json.Marshal(note) // Neither type has a value that cannot be marshalled.
	return record
}

// Decode returns nil if there is no such note.
func Decode[T Cursor | Table](notes sink.Notes, name string) (*T, error) {
	record, ok := notes[name]
	if !ok {
		return nil, nil
	}
	note := new(T)
	if err := json.Unmarshal(record, note); err != nil {
		return nil, fmt.Errorf("read note %q in the target's _syncer database: %w", name, err)
	}
	return note, nil
}
