package engine

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"syncer/internal/engine/chain"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/place"
	"syncer/internal/engine/sequence"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/internal/fault"
	"syncer/internal/pace"
	"syncer/internal/wake"
)

// Flow is one attempt at running a pipeline, under one epoch. It never recovers
// from a fault: the next attempt resumes from what the lanes have stored.
type Flow struct {
	cfg   Config
	pacer *pace.Pacer
	// over ends when Run returns, with Run's error as its cause.
	over    context.Context
	end     context.CancelCauseFunc
	closing atomic.Bool

	// These are set before started, and fixed from then on.
	ends       *Ends
	epoch      uint64
	identity   string
	lookouts   []*lookout
	chain      *chain.Chain // nil unless the source store is Kafka
	streams    []*stream.Stream
	lanes      *lane.Set
	tables     *table.Set
	seq        *sequence.Sequencer
	known      map[*table.Table][]atomic.Pointer[knownShape] // for each origin; used outside the monitor
	broadcasts place.Broadcasts

	// The monitor guards all that follows, and what may change in streams, lanes, tables and seq.
	monitor  wake.Monitor
	started  bool
	awaiting bool // for upstream tables
	activity activities
	copyRate pace.Meter
}

// New prepares an attempt. Nothing happens until Run.
func New(cfg Config) *Flow {
	if cfg.Counters == nil {
		cfg.Counters = new(Counters)
	}
	f := &Flow{cfg: cfg, pacer: pace.New(cfg.Pipeline.Copy), activity: activities{}}
	f.over, f.end = context.WithCancelCause(context.Background())
	return f
}

// errOver is what callers still waiting on a flow get when it was merely cancelled.
var errOver = fault.Transient(errors.New("the pipeline is restarting or shutting down"))

// Run carries rows until ctx ends or a fault occurs. It always returns an error,
// and leaves no goroutine or connection behind.
func (f *Flow) Run(ctx context.Context) error {
	err := f.run(ctx)
	if ctx.Err() != nil {
		f.end(errOver)
		return ctx.Err()
	}
	f.end(err)
	return err
}

func (f *Flow) run(ctx context.Context) (err error) {
	if f.ends, err = f.cfg.Connect(ctx); err != nil {
		return err
	}
	defer f.ends.Close()
	defer f.closing.Store(true)
	f.assemble()
	defer f.lanes.Join(f.cfg.Budget)()
	begun, err := f.start(ctx)
	if err != nil {
		return err
	}

	workers, ctx := errgroup.WithContext(ctx)
	for _, l := range f.lanes.All {
		workers.Go(func() error { return f.commitBatches(ctx, l) })
	}
	workers.Go(func() error {
		// Invariant: every lane has stored the start's notes before any row is
		// carried, so lanes that disagree about a table have none of its new rows.
		if err := f.lanes.Flush(ctx); err != nil {
			return err
		}
		if err := each(ctx, f.streams, func(ctx context.Context, _ int, s *stream.Stream) error { return f.estimate(ctx, s) }); err != nil {
			return err
		}
		if err := f.createTables(ctx, begun); err != nil {
			return err
		}
		f.do(func() { f.started = true })
		for _, s := range f.streams {
			workers.Go(func() error { return f.follow(ctx, s) })
			workers.Go(func() error { return f.watchSource(ctx, s) })
			workers.Go(func() error { return f.copyFrom(ctx, s) })
		}
		for _, o := range f.lookouts {
			workers.Go(func() error { return o.run(ctx) })
		}
		for _, job := range []func(context.Context) error{f.sweepTables, f.buildIndexes, f.repairDoubts, f.watchLanes} {
			workers.Go(func() error { return job(ctx) })
		}
		return nil
	})
	return workers.Wait()
}

// SetCopyRate limits the copy to that many rows a second; zero lifts the limit.
func (f *Flow) SetCopyRate(rowsPerSecond int) { f.pacer.SetRate(rowsPerSecond) }

// whileRunning returns a context that also ends with the flow, for callers outside Run.
func (f *Flow) whileRunning(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(f.over, func() { cancel(context.Cause(f.over)) })
	return ctx, func() { stop(); cancel(nil) }
}

func (f *Flow) at(p Point) {
	if f.cfg.At != nil {
		f.cfg.At(p)
	}
}

func (f *Flow) do(act func()) { f.monitor.Do(act) }

func (f *Flow) when(ctx context.Context, ready func() bool, act func()) error {
	return f.monitor.When(ctx, ready, act)
}
