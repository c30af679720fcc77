package engine

import (
	"context"
	"slices"

	"syncer/internal/config"
	"syncer/internal/engine/chain"
	"syncer/internal/engine/lag"
	"syncer/internal/engine/table"
	"syncer/position"
	"syncer/schema"
	"syncer/source"
)

// This file is a flow as the reader of a chain, whose source store is Kafka.

// chainOwner implements chain.Owner.
type chainOwner struct{ flow *Flow }

// Visit never holds the owner's monitor.
func (o chainOwner) Visit(ctx context.Context, pipeline string, do func(context.Context, chain.Upstream) error) bool {
	up := o.flow.cfg.Upstream(pipeline)
	if up == nil {
		return false
	}
	ctx, release := up.whileRunning(ctx)
	defer release()
	return up.when(ctx, func() bool { return up.started }, nil) == nil && do(ctx, feed{up}) == nil
}

func (o chainOwner) Speaker(job string) func(string) { return o.flow.speaker(job) }

func (o chainOwner) AwaitExecuted(ctx context.Context, host string, reader source.Reader, set position.Set) error {
	return o.flow.awaitExecuted(ctx, host, reader, set)
}

func (o chainOwner) Void(name string) {
	o.flow.do(func() { o.flow.seq.Void(o.flow.tables.Named(name)) })
}

// defineByTopic returns a table's only source definition: its topic's.
func (f *Flow) defineByTopic(ctx context.Context, t *table.Table) ([]*schema.Table, error) {
	def, err := f.chain.Definition(ctx, t.Name)
	if def == nil && err == nil {
		err = errNotYet
	}
	return []*schema.Table{def}, err
}

// rebase is the chain's Rebase, for the checkpoint of a lane.
func (f *Flow) rebase(stored, now position.Checkpoint, begun []*table.Table) position.Checkpoint {
	id := f.streams[0].ID()
	begins := func(name string) bool { return slices.Contains(begun, f.tables.Named(name)) }
	rebased := position.Checkpoint{id: {Done: f.chain.Rebase(stored[id].Done, now[id].Done, begins)}}
	if watched, ok := stored[lookoutID]; ok {
		rebased[lookoutID] = watched
	}
	return rebased
}

// upstream is what the feeders say of themselves.
type upstream struct {
	lag.Upstream
	idle string // for people, if a feeder is not running
}

// upstream is zero for a flow that has not started, or that reads MySQL.
func (f *Flow) upstream() (u upstream) {
	var feeders []*config.Pipeline
	f.do(func() {
		if f.started && f.chain != nil {
			feeders = f.chain.Feeders()
		}
	})
	for _, p := range feeders {
		feeder := f.cfg.Upstream(p.Name)
		if feeder == nil {
			u.Lag.Unknown, u.idle = true, chain.WaitingFor(p)
		} else if its := (feed{feeder}).lag(); its.Lag.Unknown {
			u.Lag.Unknown = true
		} else {
			u.Lag, u.Skew = u.Lag.Max(its.Lag), its.Skew
		}
	}
	return u
}
