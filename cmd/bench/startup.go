package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

const (
	startupWorkload = "startup"
	// restingRows is small because neither starting nor idling reads a row.
	restingRows = 2000
)

// startupTimes are those of a pipeline that has nothing to do.
type startupTimes struct {
	// bare is the floor of every command: the program starts, prints its version and ends.
	bare, once, streaming, status, list, check time.Duration
}

func measureStartup(ctx context.Context, r *rig) error {
	r.report.startupHeading()
	for _, s := range []shape{plainShape, manyTablesShape, manyShardsShape} {
		times, err := r.timeStartup(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		r.report.startup(s.name, times)
	}
	return nil
}

func (r *rig) timeStartup(ctx context.Context, s shape) (times startupTimes, err error) {
	run, err := r.beginShape(ctx, s, restingRows, r.target)
	if err != nil {
		return times, err
	}
	n := run.node
	defer n.Close()
	if _, err := n.once(ctx); err != nil {
		return times, err
	}
	// median does nothing after a failure. It runs prepare, untimed, before each run.
	median := func(prepare func(), action func() error) time.Duration {
		runs := make([]time.Duration, max(r.repeats, 3))
		for i := 0; i < len(runs) && err == nil; i++ {
			prepare()
			began := time.Now()
			err = action()
			runs[i] = time.Since(began)
		}
		slices.Sort(runs)
		return runs[len(runs)/2]
	}
	nothing := func() {}
	times.bare = median(nothing, func() error { return r.command(ctx, "version") })
	times.check = median(nothing, func() error { return r.command(ctx, "check", n.file) })
	n.Env = r.profileEnv(startupWorkload + "-" + s.name)
	times.once = median(nothing, func() error { _, err := n.once(ctx); return err })
	n.Env = nil
	times.streaming = median(n.stop, func() error { return n.launchUntilStreaming(ctx) })
	times.status = median(nothing, func() error { return n.verb(ctx, "status") })
	times.list = median(nothing, func() error { return n.get(ctx, "/v1/pipelines", new(json.RawMessage)) })
	if err != nil {
		return times, err
	}
	return times, run.check(ctx, run.to)
}

// command runs a verb that needs no node.
func (r *rig) command(ctx context.Context, args ...string) error {
	if printed, err := exec.CommandContext(ctx, r.syncer, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("syncer %s: %w: %s", args[0], err, printed)
	}
	return nil
}
