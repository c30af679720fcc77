package engine

import (
	"context"
	"time"

	"syncer/internal/ddl"
	"syncer/internal/engine/chain"
	"syncer/internal/engine/lag"
	"syncer/internal/engine/stream"
	"syncer/position"
)

// feed is a flow as the pipelines downstream see it. It implements chain.Upstream.
type feed struct{ flow *Flow }

func (u feed) CatchUp(ctx context.Context) error {
	f := u.flow
	if f.chain != nil {
		if err := f.chain.AwaitFeeders(ctx); err != nil {
			return err
		}
	}
	executed, err := stream.Present(ctx, f.streams)
	if err != nil {
		return err
	}
	if err := f.when(ctx, executed.Reached, nil); err != nil {
		return err
	}
	if err := f.lanes.Drain(ctx); err != nil {
		return err
	}
	return f.tables.AwaitRepairs(ctx)
}

func (u feed) Read() map[int]position.Set {
	read := map[int]position.Set{}
	u.flow.do(func() {
		for _, s := range u.flow.streams {
			read[s.ID()] = s.Begun()
		}
	})
	return read
}

func (u feed) Schema(name string) (record *ddl.Record, version chain.Version) {
	t := u.flow.tables.Named(name)
	u.flow.do(func() {
		record, version = t.Note.Schema, chain.Version{Epoch: u.flow.epoch, Generation: u.flow.seq.Generation(t)}
	})
	return record, version
}

// lag may be asked of a flow that has not started.
func (u feed) lag() (behind lag.Upstream) {
	seconds := u.flow.Status().LagSeconds
	if behind.Lag.Unknown = seconds == nil; seconds != nil {
		behind.Lag.Duration = time.Duration(*seconds * float64(time.Second))
		u.flow.do(func() { behind.Skew = u.flow.streams[0].Watch.Skew })
	}
	return behind
}
