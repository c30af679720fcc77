package engine

import (
	"context"
	"fmt"
	"time"

	"syncer/change"
	"syncer/internal/ddl"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/passive"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/position"
	"syncer/source"
)

// lookoutID is the key, in a lane's checkpoint, of how far its own server's log is watched.
const lookoutID = -1

// lookout follows the log of one target server for writes that are not the
// pipeline's. Each becomes a doubt, which commits with the lookout's position.
type lookout struct {
	*stream.Stream
	flow  *Flow
	lanes []*lane.Lane
	judge *passive.Judge
}

// postLookouts gives each target server a lookout, if the target is to be watched.
func (f *Flow) postLookouts(ctx context.Context) error {
	if !f.cfg.Watch && !f.cfg.Pipeline.DualWrite {
		return nil
	}
	hosts, err := f.ends.TargetServers(ctx)
	if err != nil {
		return err
	}
	for _, host := range hosts {
		o := newLookout(f, host)
		if err := o.resume(ctx); err != nil {
			return err
		}
		f.lookouts = append(f.lookouts, o)
		f.seq.ExpectStrays()
	}
	return nil
}

func newLookout(f *Flow, host source.Host) *lookout {
	var shards []source.Shard
	for _, t := range f.tables.All {
		for i, shard := range t.Shards {
			if host.Holds(shard.Database) {
				shards = append(shards, source.Shard{Place: t.TargetPlace(i), Of: t.Name, Index: i})
			}
		}
	}
	untraced := func() bool { return f.cfg.Pipeline.DualWrite && (f.cfg.Fenced == nil || !f.cfg.Fenced()) }
	o := &lookout{Stream: &stream.Stream{Host: host}, flow: f, judge: passive.New(f.identity, shards, untraced)}
	for _, i := range host.Databases {
		o.lanes = append(o.lanes, f.lanes.All[i])
	}
	return o
}

// resume sets the lookout to what all its lanes have stored, or else to the present.
func (o *lookout) resume(ctx context.Context) error {
	var seen position.Set
	var stored bool
	for _, l := range o.lanes {
		switch progress, ok := l.Resumed()[lookoutID]; {
		case !ok:
			l.Moved()
		case stored:
			seen = seen.Intersect(progress.Done)
		default:
			seen, stored = progress.Done.Clone(), true
		}
	}
	if !stored {
		observed, err := o.Observe(ctx)
		if err != nil {
			return err
		}
		seen = observed.Executed.Clone()
	}
	o.Resume(seen, position.Set{})
	return nil
}

func (o *lookout) run(ctx context.Context) error {
	var from position.Set
	o.flow.do(func() { from = o.Seen().Clone() })
	return o.Follow(ctx, o.judge.Follows(), from, func(block change.Block) error {
		if block.Rotated {
			o.flow.do(o.moved)
		}
		for i := range block.Transactions {
			txn := &block.Transactions[i]
			if err := o.askIfDisturbed(ctx, txn); err != nil {
				return err
			}
			if err := o.doubt(ctx, txn); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *lookout) moved() {
	for _, l := range o.lanes {
		l.Moved()
	}
}

// askIfDisturbed has a person decide on a transaction that may have changed rows without logging them.
func (o *lookout) askIfDisturbed(ctx context.Context, txn *change.Transaction) error {
	f := o.flow
	f.cfg.Counters.Statements.Add(int64(len(txn.Statements)))
	names, what := o.judge.Disturbed(txn)
	if len(names) == 0 {
		return nil
	}
	id := "passive-" + txn.GTID.String()
	switch f.decision(id) {
	case ddl.Skip:
		return nil
	case ddl.Undecided:
		return f.held(id, fmt.Sprintf("store %s, table %s, transaction %s, %s", f.cfg.Pipeline.To.Name, names[0], txn.GTID, what), &ddl.Held{
			Cause: "it ran on the side that takes no writes, where no fence can stop it and no row tells what it did",
			Apply: "copies the table again from store " + f.cfg.Pipeline.From.Name, Skip: "takes the table's rows and columns to be unharmed"})
	case ddl.Apply:
	}
	// The position passes the statement only in the commit that orders the copy.
	var tables []*table.Table
	f.do(func() {
		for _, name := range names {
			t := f.tables.Named(name)
			t.Note.Stale, tables = true, append(tables, t)
			t.SaveNote()
		}
		o.Pass(txn)
	})
	return f.tables.CopyAgain(ctx, tables, "of transaction "+txn.GTID.String()+" on the passive side")
}

// doubt has the keys repaired that others have written in a transaction, and passes it.
func (o *lookout) doubt(ctx context.Context, txn *change.Transaction) error {
	f, seen := o.flow, o.judge.Sight(txn)
	if stray := seen.Stray; stray != nil {
		f.cfg.Log.Warn("stray write on the passive side; repairing it", "table", stray.Place, "key", stray.Key, "transaction", stray.Transaction)
	}
	return f.when(ctx, func() bool { return len(seen.Doubts) == 0 || f.seq.HasRoom(lane.Room) }, func() {
		for _, d := range seen.Doubts {
			l := f.tables.Named(d.Table).Lane(d.Shard)
			l.Holds(time.Now())
			l.Batch().Doubt(d)
		}
		f.cfg.Counters.sighted(seen)
		if o.Pass(txn); !seen.Echo {
			o.moved()
		}
	})
}
