// Package verify proves that a target holds what its origin holds while both are
// being written, and decides what may be mended.
//
// A pass has two stages. Screening reads a range of keys from every shard of both
// sides and pairs off equal rows; it is fast, and suspects any row that is in
// flight. A Trial then judges each suspect against every state that its row passed
// through while the target was read, so that it is exact for the hottest key too.
//
// The package does no I/O of its own and does not know where rows are kept.
package verify

import (
	"context"

	"syncer/change"
	"syncer/source"
)

// Pipeline is what a pass verifies.
type Pipeline interface {
	// Tables returns once the tables are copied.
	Tables(ctx context.Context) ([]Table, error)
	Open(table string) Sides
}

// Table describes one table at both ends. Its parts are the origin's shards,
// followed by the target's.
type Table struct {
	Name      string
	Origins   int
	Shards    []string // the target's, named for people
	Broadcast bool     // every target shard has every row
	Mirrored  bool     // its views implement Mirrored
	Estimate  int64    // of the origin's rows
}

func (t Table) parts() int {
	if t.Mirrored {
		return t.Origins
	}
	return t.Origins + len(t.Shards)
}

// copies is how often the target holds each row.
func (t Table) copies() int {
	if t.Broadcast {
		return len(t.Shards)
	}
	return 1
}

// Sides reaches one table at both ends, for one goroutine.
type Sides interface {
	// Pace waits until more may be read after that many rows, and returns how many.
	Pace(ctx context.Context, rows int) (int, error)
	// Survey calls read, perhaps repeatedly; only the last call counts. What it reads
	// of the origin is no older than what the target was given before.
	Survey(ctx context.Context, read func(View) error) error
	// Try gathers the evidence on as many of the first suspects as fit in memory.
	Try(ctx context.Context, suspects []Suspect) (*Trial, error)
	// Repair has the pipeline write what the origin holds.
	Repair(ctx context.Context, suspects []Suspect) error
	Close()
}

// View reads the parts of a table. The origin's rows come as the target should hold them.
type View interface {
	Shape() *Shape
	// LastKey returns nil for an empty part.
	LastKey(ctx context.Context, part int) (change.Row, error)
	// Scan reads the first rows of a range, and passes on those that the target
	// holds or should hold. What it passes is valid only during that call.
	Scan(ctx context.Context, part int, r source.Range, each func(shard int, key, row change.Row)) (Scanned, error)
}

// Scanned says how far a scan came.
type Scanned struct {
	Rows int        // read, before any filter
	Last change.Row // the key of the last of them
	More bool
}

// EveryShard is where the rows of a broadcast table belong.
const EveryShard = -1

// Shape describes the rows that are compared: the target's columns, then witnesses.
type Shape struct {
	*change.Table
	// Sources has the origin's name for each of the target's columns; "" if it is computed.
	Sources []string
}

// Stored cuts the witnesses off a row.
func (s *Shape) Stored(row change.Row) change.Row {
	if row == nil || len(s.Columns) == len(s.Sources) {
		return row
	}
	return row[:len(row)-len(row.Skip(len(s.Sources)))]
}

// Suspect is a key whose row in one target shard may be wrong.
type Suspect struct {
	Shard int        `json:"shard_index"`
	Key   change.Row `json:"raw_key"`
}
