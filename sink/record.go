package sink

import (
	"slices"
	"time"
	"unsafe"

	"syncer/change"
	"syncer/position"
	"syncer/schema"
	"syncer/source"
)

// Record is one change, for a sink whose readers must see each. A change of key
// is two records: a delete and an insert.
type Record struct {
	Destination
	Cause
	// Definition is the target table's as of the change. It is never modified.
	Definition *schema.Table
	From       *source.Place // the source shard; nil for the repair of a key that none holds
	// Merged says that the table has several source shards, so that a streamed delete leaves its key in doubt.
	Merged bool
	// Before is nil for an insert and unless the change was streamed; Row is nil for a delete.
	Key, Before, Row change.Row
}

// Cause says what brought a change about.
type Cause struct {
	Kind CauseKind
	// Streamed changes have their transaction and its time on the source's clock.
	GTID      position.GTID
	Committed time.Time
}

// CauseKind tells the stream from the windows.
type CauseKind uint8

// The kinds of cause.
const (
	Streamed CauseKind = iota
	Copied
	Repaired
)

// Append adds a record to the batch.
func (b *Batch) Append(r Record) {
	for _, row := range []*change.Row{&r.Key, &r.Before, &r.Row} {
		if *row != nil {
			*row = b.arena.keep(*row, 0)
		}
	}
	b.arena.held += 2 * int(unsafe.Sizeof(r))
	if n := len(b.Records); n == cap(b.Records) {
		b.Records = slices.Grow(b.Records, 2*n+1) // Append alone would grow a long slice in small steps.
	}
	b.Records = append(b.Records, r)
}
