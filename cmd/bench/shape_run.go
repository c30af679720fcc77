package main

import (
	"context"
	"errors"
	"fmt"
	"log"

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

// copy fills the shards and their twins, from no tables at all. It times that unless the shape is backlogOnly.
func (run shapeRun) copy(ctx context.Context, results *duel) error {
	if err := run.rig.rotateBinlogs(ctx); err != nil {
		return err
	}
	if !run.backlogOnly {
		f, err := run.rig.buildFloor(ctx, run.moves(run.twins[0]))
		if err != nil {
			return err
		}
		return run.race(ctx, "copy", results, f)
	}
	if _, err := run.node.once(ctx); err != nil { // This is what brings a reversed shape's rows to the source.
		return err
	}
	for _, twin := range run.twins {
		f, err := run.rig.buildFloor(ctx, run.moves(twin))
		if err == nil {
			_, err = f.run(ctx, run.target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// catchUp times a backlog that was written while syncer was not running.
func (run shapeRun) catchUp(ctx context.Context, results *duel) error {
	if err := run.rig.rotateBinlogs(ctx); err != nil {
		return err
	}
	if run.fenced() {
		if err := run.fence(ctx); err != nil {
			return err
		}
	}
	log.Printf("%s: writing a backlog", run.name)
	if err := newGenerator(run.from, run.rig.size).write(ctx, run.backlog); err != nil {
		return err
	}
	floors := make([]*floor, len(run.twins))
	for i, twin := range run.twins {
		var err error
		if floors[i], err = run.rig.backlogFloor(ctx, run.moves(twin)); err != nil {
			return err
		}
	}
	if run.fenced() {
		floors[1].passTriggers()
	}
	return run.race(ctx, "backlog", results, floors...)
}

// fence arms or switches the pipeline, and gives the second twin the triggers that the target's shards then have.
func (run shapeRun) fence(ctx context.Context) error {
	verb := []string{"arm", orders.Pipeline}
	if run.reversed {
		verb = []string{"switch", orders.Pipeline, "--to", "new"}
	}
	if err := run.node.start(ctx, orders.Pipeline); err != nil {
		return err
	}
	err := errors.Join(run.node.verb(ctx, verb...), run.node.catchUp(ctx, orders.Pipeline))
	if run.node.stop(); err != nil {
		return err
	}
	creates, err := texts(ctx, run.to.server, fmt.Sprintf(`SELECT CONCAT_WS(' ', 'CREATE TRIGGER', CONCAT(twin, '.', trigger_name), action_timing,
			event_manipulation, 'ON', CONCAT(twin, '.', event_object_table), 'FOR EACH ROW', action_statement)
		FROM (SELECT *, REPLACE(trigger_schema, '%s', '%s') AS twin FROM information_schema.triggers WHERE trigger_schema LIKE '%[1]s%%') t`,
		run.to.name, run.twins[1].name))
	if err != nil {
		return err
	}
	if len(creates) == 0 {
		return fmt.Errorf("syncer %s left no trigger on the target", verb[0])
	}
	return script{{creates}}.run(ctx, run.to.server, unlogged)
}

// race takes the floors of the first twins. Syncer goes first: if it watches the target's binlog, it would have to read their writes.
func (run shapeRun) race(ctx context.Context, phase string, results *duel, floors ...*floor) error {
	run.node.Env = run.rig.profileEnv(run.name + "-" + phase)
	own, err := run.rig.timed(ctx, run.node.once)
	if run.node.Env = nil; err != nil {
		return err
	}
	least := make([]sample, len(floors))
	for i, f := range floors {
		if least[i], err = run.rig.timed(ctx, func(ctx context.Context) (testbed.Usage, error) { return f.run(ctx, run.target) }); err != nil {
			return fmt.Errorf("floor: %w", err)
		}
	}
	results.floor.units, results.syncer.units = floors[0].rows, floors[0].rows
	results.add(run.name+" "+phase, least[0], own)
	results.fenced.samples = append(results.fenced.samples, least[1:]...)
	return run.check(ctx, append([]store{run.to}, run.twins[:len(floors)]...)...)
}
