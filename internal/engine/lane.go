package engine

import (
	"context"
	"time"

	"syncer/internal/engine/lag"
	"syncer/position"
	"syncer/sink"
)

// lane is the way to one target database. It gathers transactions in its open
// batch for as long as its previous commit is in flight.
type lane struct {
	Target
	// resume is what the lane held at the start, which may be more than the streams have seen.
	resume  position.Checkpoint
	lookout *lookout // nil unless its server is watched

	// The monitor guards the rest.
	open        *sink.Batch
	flightBytes int // of the batch that is being committed
	saved       position.Checkpoint
	// Invariant: committed ≤ sealed ≤ committed+1. Both count this flow's batches.
	sealed, committed uint64
	// unsaved says that the streams have moved since the last batch was sealed, and
	// urgent that this is worth a commit even without rows.
	unsaved, urgent bool
	// openSince and flightSince are when the oldest change in the open batch and the
	// one in flight were committed at the source; zero if there is none.
	openSince, flightSince time.Time
	answeredAt             time.Time

	// The doubts of the lane's commits up to settled are repaired; lastDoubt is the
	// last commit that raised any, and lastRetry the last that raised one again.
	settled, lastDoubt, lastRetry uint64
	doubtedAt                     time.Time // of the oldest that is not settled
}

// holds notes that the open batch has a change that was committed at that time.
func (l *lane) holds(committed time.Time) { l.openSince = lag.Earliest(l.openSince, committed) }

func (l *lane) due() bool { return l.urgent || !l.open.Empty() }

func (f *Flow) positionMoved() {
	for _, l := range f.lanes {
		l.unsaved = true
	}
}

// commitBatches is the lane's only writer.
func (f *Flow) commitBatches(ctx context.Context, l *lane) error {
	for {
		var batch *sink.Batch
		if err := f.when(ctx, l.due, func() { batch = f.seal(l) }); err != nil {
			return err
		}
		next := time.Now().Add(commitSpacing)
		receipt, err := l.Commit(ctx, batch)
		if err != nil {
			return err
		}
		if !batch.Copying && f.cfg.Changes != nil {
			f.noteChanges(batch)
		}
		f.cfg.Counters.Commits.Add(1)
		f.do(func() {
			l.committed, l.saved, l.flightSince = l.sealed, batch.Checkpoint, time.Time{}
			l.flightBytes = 0
			f.charge()
			err = f.noteDoubts(l, batch.Settles, receipt)
		})
		if err != nil {
			return err
		}
		f.linger(ctx, l, next)
	}
}

// commitSpacing is the least time between the beginnings of a lane's commits. Back to
// back, tiny ones keep the target so busy with flushing that changes reach it later.
const commitSpacing = 5 * time.Millisecond

// linger lets the open batch grow until a given time, unless someone waits for it.
func (f *Flow) linger(ctx context.Context, l *lane, until time.Time) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	_ = f.when(ctx, func() bool { return l.urgent }, nil)
}

// seal closes the open batch at the streams' present positions.
func (f *Flow) seal(l *lane) *sink.Batch {
	batch := l.open
	batch.Checkpoint, batch.Copying = f.checkpoint(l), !f.copied()
	l.open, l.unsaved, l.urgent = new(sink.Batch), false, false
	l.flightSince, l.openSince = l.openSince, time.Time{}
	l.flightBytes = batch.Bytes()
	l.sealed++
	return batch
}

// checkpoint is what the lane has once its open batch is committed.
func (f *Flow) checkpoint(l *lane) position.Checkpoint {
	checkpoint := make(position.Checkpoint, len(f.streams))
	for _, s := range f.streams {
		checkpoint[s.id] = s.progress().Union(l.resume[s.id])
	}
	if l.lookout != nil {
		checkpoint[lookoutID] = position.Progress{Done: l.lookout.progress().Done}
	}
	return checkpoint
}

// flush returns once every lane has committed all that it holds now, and saved its position.
func (f *Flow) flush(ctx context.Context) error {
	if err := f.drain(ctx); err != nil {
		return err
	}
	return f.syncLanes(ctx)
}

// syncLanes returns once the lanes have saved all that they have committed.
func (f *Flow) syncLanes(ctx context.Context) error {
	for _, l := range f.lanes {
		if deferred, ok := l.Lane.(sink.Deferred); ok {
			if err := deferred.Sync(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// drain is flush for a caller that needs the rows to be in the target, but not the position saved.
func (f *Flow) drain(ctx context.Context) error {
	needed := make([]uint64, len(f.lanes))
	f.do(func() {
		for i, l := range f.lanes {
			l.urgent = l.urgent || l.unsaved
			if needed[i] = l.sealed; l.due() {
				needed[i]++
			}
		}
	})
	return f.when(ctx, func() bool {
		for i, l := range f.lanes {
			if l.committed < needed[i] {
				return false
			}
		}
		return true
	}, nil)
}
