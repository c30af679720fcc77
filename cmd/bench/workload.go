package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"syscall"
	"time"

	"syncer/internal/testbed"
)

type workload struct {
	name string
	// spread is how many of the newest orders a backlog's updates fall on. Zero means a copy, with no backlog.
	spread int64
	goal   float64 // as a multiple of the floor
}

const newestOrders = 1000

var workloads = []workload{
	{name: "copy", goal: 1.4},
	{name: "lifecycle", spread: newestOrders, goal: 2.0},
	{name: "uniform", spread: math.MaxInt32, goal: 1.5},
}

func (w workload) isCopy() bool { return w.spread == 0 }

// A contender is one way to bring the target up to the source.
type contender struct {
	name   string
	units  int64 // rows or transactions in one run
	layout testbed.Comparison
	reset  func(context.Context) error // puts the target into its starting state; not timed
	run    func(context.Context) (testbed.Usage, error)
}

// A sample is one timed run.
type sample struct {
	elapsed             time.Duration
	own, source, target testbed.Usage
}

type result struct {
	name    string
	units   int64
	samples []sample
}

// measureWorkload returns the floor's result first.
func (r *rig) measureWorkload(ctx context.Context, w workload) ([]result, error) {
	backlog := int64(0)
	if !w.isCopy() {
		backlog = r.rows
		for _, p := range r.programs {
			if err := p.prime(ctx); err != nil {
				return nil, err
			}
		}
	}
	if err := r.useSource(ctx, w, backlog); err != nil {
		return nil, err
	}
	floor, err := r.floor(ctx, w)
	if err != nil {
		return nil, err
	}
	contenders := []contender{floor}
	for _, p := range r.programs {
		contenders = append(contenders, p.contender(w))
	}
	results, err := r.race(ctx, w, contenders, r.repeats)
	if err != nil || w.isCopy() || r.replica <= 0 {
		return results, err
	}

	replica := r.replicaContender(min(r.replica, r.rows))
	if err := r.useSource(ctx, w, replica.units); err != nil {
		return nil, err
	}
	last, err := r.race(ctx, w, []contender{replica}, 1)
	return append(results, last...), err
}

// race runs the contenders in turns, so that a machine's slow minute costs them all alike.
func (r *rig) race(ctx context.Context, w workload, contenders []contender, repeats int) ([]result, error) {
	results := make([]result, len(contenders))
	expected := make([]*testbed.Expectation, len(contenders))
	for i, c := range contenders {
		results[i] = result{name: c.name, units: c.units}
		var err error
		if expected[i], err = c.layout.Expect(ctx); err != nil { // This also warms the source.
			return nil, err
		}
	}
	for range repeats {
		for i, c := range contenders {
			s, err := r.trial(ctx, w, c, expected[i])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			log.Printf("%s: %s took %.2f s", w.name, c.name, s.elapsed.Seconds())
			results[i].samples = append(results[i].samples, s)
		}
	}
	return results, nil
}

func (r *rig) trial(ctx context.Context, w workload, c contender, expected *testbed.Expectation) (sample, error) {
	if err := c.reset(ctx); err != nil {
		return sample{}, err
	}
	if !w.isCopy() {
		if err := warm(ctx, c.layout.Shards); err != nil {
			return sample{}, err
		}
	}
	s, err := r.timed(ctx, c.run)
	if err != nil {
		return s, err
	}
	if err := expected.Check(ctx); err != nil {
		return s, fmt.Errorf("the rows are wrong: %w", err)
	}
	if w.isCopy() {
		err = warm(ctx, c.layout.Shards) // A copy is not over until its indexes exist.
	}
	return s, err
}

func (r *rig) timed(ctx context.Context, run func(context.Context) (testbed.Usage, error)) (s sample, err error) {
	syscall.Sync() // Or the run's first flush would pay for writing out the restored files.
	sourceSince, targetSince := meter(r.source.PID()), meter(r.target.PID())
	start := time.Now()
	s.own, err = run(ctx)
	s.elapsed = time.Since(start)
	s.source, s.target = sourceSince(), targetSince()
	return s, err
}

// meter returns a function that gives a process's CPU time from now on. It gives zero where there is no /proc.
func meter(pid int) func() testbed.Usage {
	before, _ := testbed.UsageOf(pid)
	return func() testbed.Usage {
		after, _ := testbed.UsageOf(pid)
		after.CPU -= before.CPU
		return after
	}
}

// replicaContender is MySQL's own replication with its default settings. It cannot shard.
func (r *rig) replicaContender(backlog int64) contender {
	return contender{
		name: "replica", units: backlog, layout: r.unsharded(),
		reset: func(ctx context.Context) error { return r.target.Clone(ctx, r.loadedSource()) },
		run: func(ctx context.Context) (testbed.Usage, error) {
			if err := r.target.Replicate(ctx, r.source); err != nil {
				return testbed.Usage{}, err
			}
			return testbed.Usage{}, r.target.CatchUp(ctx, r.source)
		},
	}
}
