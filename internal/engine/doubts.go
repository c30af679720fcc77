package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"syncer/internal/engine/lane"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/internal/wake"
	"syncer/sink"
)

const (
	// doubtsPerRound bounds the keys that one round of repair loads from all lanes.
	doubtsPerRound = 16384
	// A row that a unique key has refused this often, retryPause apart, is in a
	// conflict that the sources keep up, not in one that they are passing through.
	refusalsToStop = 10
	retryPause     = time.Second
)

// repairDoubts works off the doubts that the lanes have stored.
func (f *Flow) repairDoubts(ctx context.Context) error {
	r := repairer{flow: f}
	defer r.readers.Close()
	for {
		var lanes []*lane.Lane
		err := f.when(ctx, func() bool { return slices.ContainsFunc(f.lanes.All, (*lane.Lane).InDoubt) }, func() {
			lanes = slices.DeleteFunc(slices.Clone(f.lanes.All), func(l *lane.Lane) bool { return !l.InDoubt() })
		})
		if err == nil {
			err = f.repairRound(ctx, &r, lanes)
		}
		if err != nil {
			return err
		}
	}
}

func (f *Flow) repairRound(ctx context.Context, r *repairer, lanes []*lane.Lane) error {
	byTable := map[string][]sink.Doubt{}
	through := make([]uint64, len(lanes))
	var pause time.Duration
	var whole []*table.Table
	for i, l := range lanes {
		doubts, last, err := l.Doubts(ctx, doubtsPerRound/len(lanes))
		if err != nil {
			return err
		}
		if through[i] = last; last == 0 {
			return fault.Transient(fmt.Errorf("target %s has lost the repairs that were stored in it", l.Name))
		}
		for _, d := range doubts {
			// A table that has left the file or been begun with a new layout owes no repairs.
			if t := f.tables.Named(d.Table); t != nil && d.Key == nil {
				whole = append(whole, t)
			} else if t != nil && d.Shard < len(t.Shards) {
				byTable[d.Table] = append(byTable[d.Table], d)
			}
			if d.Tries > 1 {
				pause = retryPause
			}
		}
	}
	if err := wake.Sleep(ctx, pause); err != nil {
		return err
	}
	for name, doubts := range byTable {
		if err := r.repair(ctx, f.tables.Named(name), doubts); err != nil {
			return err
		}
	}
	// The repairs are in the open batch or an earlier one, so no doubt goes before its repair.
	f.do(func() {
		for i, l := range lanes {
			l.Batch().Settles = through[i]
		}
		table.MarkStale(whole)
	})
	if len(whole) > 0 {
		return f.tables.CopyAgain(ctx, whole, "more rows were in doubt than the target's lane can remember")
	}
	return f.lanes.Drain(ctx)
}
