package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"syncer/internal/engine/lane"
	"syncer/internal/fault"
	"syncer/position"
	"syncer/sink"
)

// commitBatches is the lane's only writer.
func (f *Flow) commitBatches(ctx context.Context, l *lane.Lane) error {
	for {
		var batch *sink.Batch
		if err := f.when(ctx, l.Due, func() { batch = l.Seal(f.checkpoint(l), !f.tables.Copied()) }); err != nil {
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
			f.lanes.Committed(l, batch, receipt)
			err = f.lastingConflict(receipt)
		})
		if err != nil {
			return err
		}
		f.lanes.Linger(ctx, l, next)
	}
}

// commitSpacing is the least time between the beginnings of a lane's commits. Back to
// back, tiny ones keep the target so busy with flushing that changes reach it later.
const commitSpacing = 5 * time.Millisecond

// checkpoint is what the lane has once its open batch is committed.
func (f *Flow) checkpoint(l *lane.Lane) position.Checkpoint {
	checkpoint := make(position.Checkpoint, len(f.streams))
	for _, s := range f.streams {
		checkpoint[s.ID()] = s.Progress().Union(l.Resumed()[s.ID()])
	}
	for _, o := range f.lookouts {
		if slices.Contains(o.lanes, l) {
			checkpoint[lookoutID] = position.Progress{Done: o.Progress().Done}
		}
	}
	return checkpoint
}

// lastingConflict returns the problem of a row that a unique key keeps refusing, if a commit had one.
func (f *Flow) lastingConflict(receipt sink.Receipt) error {
	for _, d := range receipt.Doubts {
		// While the sweep runs, the row in the way may be one that it has yet to reach.
		if d.Rival != "" && d.Tries%refusalsToStop == 0 && f.tables.Named(d.Table).Sweep.Done {
			return fault.Problem{Where: "table " + d.Table, What: d.Rival,
				Fix: fmt.Sprintf("change or delete one of the two rows where it is written, then `syncer resume %s`", f.cfg.Pipeline.Name)}
		}
	}
	return nil
}
