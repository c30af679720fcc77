package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// A race moves the orders onto four shards: the floor, syncer and any peer in turn, each from the same saved state.
type race struct {
	name string
	// spread is how many of the newest orders a backlog's updates fall on. Zero means a copy, with no backlog.
	spread int64
	goal   float64 // as a multiple of the floor
}

const newestOrders = 1000

var (
	copyRace      = race{name: "copy", goal: 1.25}
	lifecycleRace = race{name: "lifecycle", spread: newestOrders, goal: 1.6}
	uniformRace   = race{name: "uniform", spread: math.MaxInt32, goal: 1.3}
)

func (w race) isCopy() bool { return w.spread == 0 }

// A contender is one way to bring the target up to the source.
type contender struct {
	name   string
	units  int64 // rows or transactions in one run
	layout testbed.Comparison
	reset  func(context.Context) error // puts the target into its starting state; not timed
	run    job
}

func (w race) measure(ctx context.Context, r *rig) error {
	backlog, unit := int64(0), "rows"
	if !w.isCopy() {
		backlog, unit = r.rows, "transactions"
		for _, p := range r.programs {
			if err := p.prime(ctx); err != nil {
				return err
			}
		}
	}
	if err := r.useSource(ctx, w, backlog); err != nil {
		return err
	}
	contenders := []contender{w.floor(r)}
	for _, p := range r.programs {
		contenders = append(contenders, p.contender(w))
	}
	results, err := r.takeTurns(ctx, w, contenders, r.repeats)
	if err == nil && !w.isCopy() && r.replica > 0 {
		var replica []result
		replica, err = w.replicate(ctx, r)
		results = append(results, replica...)
	}
	if err == nil {
		r.report.race(w.name, unit, w.goal, results)
	}
	return err
}

// floor makes its statements ready when it first sees its starting state.
func (w race) floor(r *rig) contender {
	moves := []move{{Comparison: r.migration.Comparison(), table: narrow, place: "user_id % 4"}}
	var ready *floor
	reset := func(ctx context.Context) (err error) {
		prepare := r.backlogFloor
		if w.isCopy() {
			prepare = r.copyFloor
			if err = r.target.Restore(ctx, r.emptyTarget()); err == nil {
				err = creation(moves).run(ctx, r.target, "")
			}
		} else {
			err = r.programs[0].resume(ctx) // The very state that syncer starts from.
		}
		if err == nil && ready == nil {
			ready, err = prepare(ctx, moves)
		}
		return err
	}
	run := func(ctx context.Context) (testbed.Usage, error) { return ready.run(ctx, r.target) }
	return contender{name: "floor", units: r.rows, layout: moves[0].Comparison, reset: reset, run: run}
}

// takeTurns runs the contenders in turns, so that a machine's slow minute costs them all alike.
func (r *rig) takeTurns(ctx context.Context, w race, contenders []contender, repeats int) ([]result, error) {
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

func (r *rig) trial(ctx context.Context, w race, c contender, expected *testbed.Expectation) (sample, error) {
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

// replicate times MySQL's own replication with its default settings. It cannot shard.
func (w race) replicate(ctx context.Context, r *rig) ([]result, error) {
	replica := contender{
		name: "replica", units: min(r.replica, r.rows), layout: r.unsharded(),
		reset: func(ctx context.Context) error { return r.target.Clone(ctx, r.loadedSource()) },
		run: func(ctx context.Context) (testbed.Usage, error) {
			if err := r.target.Replicate(ctx, r.source); err != nil {
				return testbed.Usage{}, err
			}
			return testbed.Usage{}, r.target.CatchUp(ctx, r.source)
		},
	}
	if err := r.useSource(ctx, w, replica.units); err != nil {
		return nil, err
	}
	results, err := r.takeTurns(ctx, w, []contender{replica}, 1)
	return results, errors.Join(err, r.target.Restore(ctx, r.emptyTarget())) // Or it would go on following the source.
}

// unsharded says where a tool that cannot route must put the rows.
func (r *rig) unsharded() testbed.Comparison {
	copied := r.book.Table
	copied.Server = r.target
	return testbed.Comparison{Sources: []testbed.Table{r.book.Table}, Shards: []testbed.Table{copied}}
}

// warm reads every index of the tables into memory, and so proves that each exists.
func warm(ctx context.Context, tables []testbed.Table) error {
	for _, table := range tables {
		for _, index := range append([]orders.Index{{Name: "PRIMARY", Column: "id"}}, orders.Indexes...) {
			query := fmt.Sprintf("SELECT MAX(%s + 0) FROM %s FORCE INDEX (`%s`)", index.Column, table, index.Name)
			if _, err := table.Server.Admin().ExecContext(ctx, query); err != nil {
				return fmt.Errorf("read %s: %w", table, err)
			}
		}
	}
	return nil
}
