// Package sequence puts the rows of all streams and windows in one order. It passes each
// through loopguard, transform and route, and folds it into the open batch of a lane.
//
// It does no I/O, and the flow's monitor guards the Sequencer and its taps. A method of theirs that takes
// a context enters the monitor itself; the others are called inside it, or before the flow has started.
package sequence

import (
	"maps"
	"slices"
	"sync/atomic"

	"syncer/change"
	"syncer/internal/config"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/table"
	"syncer/internal/wake"
)

// Sequencer is the only way by which a row enters a lane.
type Sequencer struct {
	pipeline *config.Pipeline
	monitor  *wake.Monitor
	tables   *table.Set
	lanes    *lane.Set
	counters Counters

	tracks map[*table.Table]*track
	plans  map[*change.Table]*plan
	staged stage
	// frozen keeps every row out of the lanes while a statement is carried out.
	frozen bool
	// watched says that others may write to the target, and that their keys are repaired.
	watched bool
}

// Counters are told what the streams have brought.
type Counters struct{ Transactions, Changes *atomic.Int64 }

// track is what the sequencer keeps of one table.
type track struct {
	*table.Table
	generation int
	// shapes interns the shapes of output rows, so that a row folds with the one it
	// replaces whether it came from the stream or from a window.
	shapes map[string]*change.Table
	taps   []*Tap
	writes []int64 // for each of Shards
}

// New returns the sequencer of a flow.
func New(pipeline *config.Pipeline, monitor *wake.Monitor, tables *table.Set, lanes *lane.Set, counters Counters) *Sequencer {
	q := &Sequencer{pipeline: pipeline, monitor: monitor, tables: tables, lanes: lanes, counters: counters,
		tracks: map[*table.Table]*track{}, plans: map[*change.Table]*plan{}}
	for _, t := range tables.All {
		q.tracks[t] = &track{Table: t, shapes: map[string]*change.Table{}, writes: make([]int64, len(t.Shards))}
	}
	return q
}

// ExpectStrays says that the target is watched, so that a row in the way of a write may be about to be repaired.
func (q *Sequencer) ExpectStrays() { q.watched = true }

// HasRoom reports whether rows may be added while the open batches are under a limit.
func (q *Sequencer) HasRoom(limit int) bool { return q.lanes.HasRoom(limit) && !q.frozen }

// Writes counts the rows that have been sent to each of a table's target shards.
func (q *Sequencer) Writes(t *table.Table) []int64 { return slices.Clone(q.tracks[t].writes) }

// Generation counts the times that the shape of one of a table's source shards may have changed.
func (q *Sequencer) Generation(t *table.Table) int { return q.tracks[t].generation }

// Void begins a new generation of a table, which voids its open windows.
func (q *Sequencer) Void(t *table.Table) { q.tracks[t].generation++ }

// Reshaped is Void, and forgets all that was derived from the table's shape. The lanes
// must hold none of its rows.
func (q *Sequencer) Reshaped(t *table.Table) {
	q.Void(t)
	clear(q.tracks[t].shapes)
	maps.DeleteFunc(q.plans, func(_ *change.Table, p *plan) bool { return p.table.Table == t })
	for _, l := range q.lanes.All {
		l.Batch().Reshaped = true
	}
}
