package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A shapeRun takes a shape from empty servers through a copy and a backlog.
type shapeRun struct {
	stage
	rig    *rig
	node   *node
	target way
}

func (s shape) measure(ctx context.Context, r *rig) error {
	var target way = r.target
	if s.roundTrip > 0 {
		proxy, err := testbed.StartProxy(ctx, r.target)
		if err != nil {
			return err
		}
		defer proxy.Close()
		proxy.Delay(s.roundTrip)
		target = proxy
	}
	copies, backlogs := newDuel(0), newDuel(0)
	for repeat := 1; repeat <= r.repeats; repeat++ {
		run, err := r.beginShape(ctx, s, r.size, target)
		if err != nil {
			return err
		}
		defer run.node.Close()
		if err := run.copy(ctx, copies); err != nil {
			return fmt.Errorf("copy: %w", err)
		}
		if repeat == r.repeats && !s.backlogOnly {
			r.report.shape(s, "copy", copies)
		}
		if err := run.catchUp(ctx, backlogs); err != nil {
			return fmt.Errorf("backlog: %w", err)
		}
	}
	r.report.shape(s, "backlog", backlogs)
	return nil
}

// beginShape leaves nothing on the servers but the shape's first rows. The caller must Close the node.
func (r *rig) beginShape(ctx context.Context, s shape, size int64, target way) (run shapeRun, err error) {
	run = shapeRun{stage: r.stage(s), rig: r, target: target}
	if err := r.wipe(ctx); err != nil {
		return run, err
	}
	first := run.from
	if s.reversed {
		first = run.to
	}
	g := newGenerator(first, size)
	g.rows = newGenerator(run.from, size).rows // The backlog counts on these.
	log.Printf("%s: loading %d rows", s.name, g.rows)
	if err := g.fill(ctx); err != nil {
		return run, err
	}
	setup := []string{"CREATE DATABASE " + ownDatabase}
	if s.transform != nil {
		setup = append(setup, fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s WHERE %s", run.transformed(), s.transform.columns, g.parts[0], s.transform.where))
	}
	if err := (script{{setup}}).run(ctx, r.source, unlogged); err != nil {
		return run, err
	}
	run.node, err = r.newNode(ctx, run.file(target))
	return run, err
}

// copy fills the shards and their twin, from no tables at all. It times both unless the shape is backlogOnly.
func (run shapeRun) copy(ctx context.Context, results *duel) error {
	if run.reversed { // The rows come to the source first, and then the direction turns.
		if err := run.order(ctx, "switch", orders.Pipeline, "--to", "new"); err != nil {
			return err
		}
	}
	moves := run.moves(run.twin)
	f, err := run.rig.copyFloor(ctx, moves)
	if err != nil {
		return err
	}
	f.script = slices.Concat(creation(moves), f.script)
	if !run.backlogOnly {
		return run.race(ctx, "copy", f, results)
	}
	if _, err := f.run(ctx, run.target); err != nil {
		return err
	}
	_, err = run.node.once(ctx)
	return err
}

// catchUp times both on a backlog that was written while syncer was not running.
func (run shapeRun) catchUp(ctx context.Context, results *duel) error {
	if run.armed {
		if err := run.order(ctx, "arm", orders.Pipeline); err != nil {
			return err
		}
	}
	log.Printf("%s: writing a backlog", run.name)
	if err := newGenerator(run.from, run.rig.size).write(ctx, run.backlog); err != nil {
		return err
	}
	f, err := run.rig.backlogFloor(ctx, run.moves(run.twin))
	if err != nil {
		return err
	}
	return run.race(ctx, "backlog", f, results)
}

// order runs the node for as long as a verb takes.
func (run shapeRun) order(ctx context.Context, verb ...string) error {
	if err := run.node.start(ctx, orders.Pipeline); err != nil {
		return err
	}
	defer run.node.stop()
	if err := run.node.verb(ctx, verb...); err != nil {
		return err
	}
	return run.node.catchUp(ctx, orders.Pipeline)
}

func (run shapeRun) race(ctx context.Context, phase string, f *floor, results *duel) error {
	least, err := run.rig.timed(ctx, func(ctx context.Context) (testbed.Usage, error) { return f.run(ctx, run.target) })
	if err != nil {
		return fmt.Errorf("floor: %w", err)
	}
	run.node.Env = run.rig.profileEnv(run.name + "-" + phase)
	own, err := run.rig.timed(ctx, run.node.once)
	if run.node.Env = nil; err != nil {
		return err
	}
	results.floor.units, results.syncer.units = f.rows, f.rows
	results.add(run.name+" "+phase, least, own)
	return run.check(ctx, run.to, run.twin)
}
