package engine

import (
	"context"
	"time"

	"syncer/internal/config"
	"syncer/internal/ddl"
	"syncer/internal/engine/lag"
	"syncer/internal/wake"
	"syncer/position"
)

// This file is all that a flow asks of the flows upstream. It never holds its own
// monitor meanwhile.

const upstreamPoll = 50 * time.Millisecond

// withFlow calls do with a started flow of a pipeline upstream. It outlasts that
// pipeline's retries, pauses and stops, which are not faults of this one.
func (c *chain) withFlow(ctx context.Context, p *config.Pipeline, do func(context.Context, *Flow) error) error {
	say := c.flow.speaker("upstream " + p.Name)
	defer say("")
	for {
		if up := c.flow.cfg.Upstream(p.Name); up != nil {
			running, release := up.whileRunning(ctx)
			err := up.when(running, func() bool { return up.started }, nil)
			if err == nil {
				err = do(running, up)
			}
			if release(); err == nil {
				return nil
			}
		}
		say(waitingFor(p))
		if err := wake.Sleep(ctx, upstreamPoll); err != nil {
			return err
		}
	}
}

func waitingFor(p *config.Pipeline) string {
	return "waiting for pipeline " + p.Name + ", which is not running"
}

// awaitFeeders returns once the topics have all that the origins had committed at the call.
func (c *chain) awaitFeeders(ctx context.Context) error {
	for _, p := range c.feeders {
		if err := c.withFlow(ctx, p, func(ctx context.Context, feeder *Flow) error { return feeder.catchUp(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// catchUp returns once the target has what the stream brings of all that the origin
// had committed at the call, and the repairs that this calls for. The copy may go on.
func (f *Flow) catchUp(ctx context.Context) error {
	if f.chain != nil {
		if err := f.chain.awaitFeeders(ctx); err != nil {
			return err
		}
	}
	executed := map[*stream]position.Set{}
	for _, s := range f.streams {
		observed, err := s.Observe(ctx)
		if err != nil {
			return err
		}
		executed[s] = observed.Executed
	}
	if err := f.when(ctx, func() bool { return reached(executed) }, nil); err != nil {
		return err
	}
	if err := f.drain(ctx); err != nil {
		return err
	}
	return f.awaitRepairs(ctx)
}

// shapeState changes whenever the shape of one of a table's origin shards may have.
type shapeState struct {
	epoch      uint64
	generation int
}

// noteShapes voids the windows on tables whose origin has been altered. No revision
// tells of a shard that only catches up with the others.
func (c *chain) noteShapes(ctx context.Context) error {
	for _, t := range c.flow.tables {
		var now shapeState
		err := c.withFlow(ctx, t.link.head, func(_ context.Context, head *Flow) error {
			head.do(func() { now = shapeState{head.epoch, head.table(t.name).generation} })
			return nil
		})
		if err != nil {
			return err
		}
		c.flow.do(func() {
			if now != t.link.shapes {
				t.link.shapes = now
				t.generation++
			}
		})
	}
	return nil
}

// originSchema returns the record that describes the table's origin shards.
func (f *Flow) originSchema(ctx context.Context, t *table) (record *ddl.Record, err error) {
	if t.link == nil {
		return f.schemaOf(t), nil
	}
	err = f.chain.withFlow(ctx, t.link.head, func(_ context.Context, head *Flow) error {
		record = head.schemaOf(head.table(t.name))
		return nil
	})
	return record, err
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
			feeders = f.chain.feeders
		}
	})
	for _, p := range feeders {
		feeder := f.cfg.Upstream(p.Name)
		if feeder == nil {
			u.Lag.Unknown, u.idle = true, waitingFor(p)
			continue
		}
		seconds := feeder.Status().LagSeconds
		if u.Lag.Unknown = u.Lag.Unknown || seconds == nil; seconds != nil {
			u.Lag.Duration = max(u.Lag.Duration, time.Duration(*seconds*float64(time.Second)))
			feeder.do(func() { u.Skew = feeder.streams[0].watch.Skew })
		}
	}
	return u
}
