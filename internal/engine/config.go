// Package engine runs one pipeline.
//
// The stream of every source server and the windows of the copy feed one
// sequencer, which passes each row through loopguard, transform and route and
// folds it into the open batch of a lane. A lane commits one batch after another
// to one target database. All of the sequencer's state is behind one monitor, so
// there is a single order of events, and no I/O happens inside it.
package engine

import (
	"context"
	"log/slog"

	"syncer/internal/config"
	"syncer/internal/engine/lane"
	"syncer/sink/ledger"
	"syncer/verify"
)

// Config is all that one attempt at a pipeline needs.
type Config struct {
	Pipeline *config.Pipeline
	Connect  Connector
	// ClaimEpoch returns an epoch that is above the given one and that no other
	// attempt, on any node, has or will be given.
	ClaimEpoch func(ctx context.Context, above uint64) (uint64, error)
	// Books is for a Connector whose target has no transactions.
	Books  ledger.Books
	Orders Orders
	// Fed says that another pipeline creates the source's tables, so that a missing
	// one is to be waited for.
	Fed bool
	// Upstream returns the running flow of another pipeline, or nil. Only Ends with a Chain need it.
	Upstream func(pipeline string) *Flow
	// Turn is the number of the switch under which Pipeline has its direction.
	Turn uint64
	// Watch has the target's log followed for writes by others, as dual writing does anyway.
	Watch bool
	// Fenced, unless it is nil, reports whether the target's tables had their triggers for all that is yet to be seen there.
	Fenced func() bool
	// Issued, unless it is nil, reports whether an epoch can have come from ClaimEpoch.
	Issued   func(epoch uint64) bool
	Log      *slog.Logger
	Counters *Counters
	// Budget, unless it is nil, is shared with other flows.
	Budget *lane.Budget
	// Changes, unless it is nil, is told the keys that are written once the copy is done.
	Changes *verify.Changes

	// At is called at each named Point, outside the monitor. It may be nil.
	At func(Point)
}

// Point names a moment at which a test can hold the flow to force a race.
type Point string

// The points.
const (
	WindowOpened Point = "window opened" // touched keys are being recorded; nothing is read yet
	WindowRead   Point = "window read"   // the rows are read but not yet in the stream
)

// Orders are an operator's standing instructions. Carrying one out twice does no harm.
type Orders struct {
	// Recopy holds a token for each table to be copied again. The target remembers
	// the last token it has served, so a new copy needs a new one.
	Recopy map[string]string `json:"recopy,omitempty"`
	// Statement decides a HeldStatement.
	Statement Decision `json:"statement,omitzero"`
}
