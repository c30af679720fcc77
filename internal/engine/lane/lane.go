// Package lane holds what is on its way to each target database: the open batch, the one
// in flight, and the doubts that commits have raised. It knows nothing of tables or streams.
//
// The flow's monitor guards all that is not a Target. Join and the methods that take a context
// are called outside the monitor; the others inside it, or before the flow has started.
package lane

import (
	"context"
	"time"

	"syncer/internal/engine/lag"
	"syncer/position"
	"syncer/sink"
	"syncer/source"
)

// Target is one database of the target store.
type Target struct {
	sink.Lane
	Name     string
	Database string // the name that its shard tables go under
	// Unfolded says that the lane takes every change as a sink.Record.
	Unfolded bool
	// Open is nil for a store that is read through its Mirror. Rows that such a store
	// has before a copy are swept, never refused.
	Open   source.Opener
	Mirror sink.Mirror
	// ReadWith is the first target whose Open also reads this one, so that they can share a Reader.
	ReadWith int
	// Tables lists the tables in the database; it is empty if there is no database.
	Tables func(ctx context.Context) (map[string]bool, error)
}

// Lane is the way to one target database. It gathers transactions in its open
// batch while its previous commit is in flight, and while it lingers after that.
type Lane struct {
	Target
	resumed, saved position.Checkpoint

	open        *sink.Batch
	flightBytes int // of the batch that is being committed
	// Invariant: committed ≤ sealed ≤ committed+1. Both count this flow's batches.
	sealed, committed uint64
	// unsaved says that the streams have moved since the last batch was sealed, and
	// urgent that this is worth a commit even without rows.
	unsaved, urgent bool
	// awaited says that someone waits for the open batch, so that it must not linger.
	awaited bool
	// openSince and flightSince are when the oldest change in the open batch and the
	// one in flight were committed at the source; zero if there is none.
	openSince, flightSince time.Time
	answeredAt             time.Time

	doubts doubts
}

// Resume sets the lane to what its target has stored.
func (l *Lane) Resume(checkpoint position.Checkpoint, lastDoubt uint64) {
	l.resumed, l.saved, l.doubts.last = checkpoint, checkpoint, lastDoubt
	if lastDoubt > 0 {
		l.doubts.since = time.Now()
	}
}

// Resumed is what the lane held at the start, which may be more than the streams have seen.
func (l *Lane) Resumed() position.Checkpoint { return l.resumed }

// Saved is the checkpoint of the lane's last commit.
func (l *Lane) Saved() position.Checkpoint { return l.saved }

// Batch returns the open batch.
func (l *Lane) Batch() *sink.Batch { return l.open }

// Holds notes that the open batch has a change that was committed at that time.
func (l *Lane) Holds(committed time.Time) { l.openSince = lag.Earliest(l.openSince, committed) }

// Moved notes that the lane has a new position to save, though in no hurry.
func (l *Lane) Moved() { l.unsaved = true }

// Answered notes that the target is still there, and has an idle lane save its position.
func (l *Lane) Answered(now time.Time) { l.answeredAt, l.urgent = now, l.urgent || l.unsaved }

// Due reports whether the open batch is worth a commit.
func (l *Lane) Due() bool { return l.urgent || !l.open.Empty() }

// Seal closes the open batch, with which the lane will have that checkpoint, and returns it.
func (l *Lane) Seal(checkpoint position.Checkpoint, copying bool) *sink.Batch {
	batch := l.open
	batch.Checkpoint, batch.Copying = checkpoint, copying
	l.open, l.unsaved, l.urgent, l.awaited = new(sink.Batch), false, false, false
	l.flightSince, l.openSince = l.openSince, time.Time{}
	l.flightBytes = batch.Bytes()
	l.sealed++
	return batch
}

// Writing reports whether a change is in the open batch or in flight.
func (l *Lane) Writing() bool { return !lag.Earliest(l.openSince, l.flightSince).IsZero() }

// Unwritten is the age of the oldest change that the lane holds or has yet to repair.
func (l *Lane) Unwritten(now time.Time) lag.Age {
	if now.Sub(l.answeredAt) > lag.SilenceLimit {
		return lag.Age{Unknown: true}
	}
	if oldest := lag.Earliest(lag.Earliest(l.openSince, l.flightSince), l.doubts.since); !oldest.IsZero() {
		return lag.Since(oldest, now)
	}
	return lag.Age{}
}
