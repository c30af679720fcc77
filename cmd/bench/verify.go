package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"golang.org/x/sync/errgroup"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const (
	verifyWorkload = "verify"
	verifyGoal     = 1.5
)

// measureVerify times a whole `syncer verify` against reading both sides and throwing
// the rows away, undecoded: at once, which is the floor and comes first, and in turn.
func measureVerify(ctx context.Context, r *rig) error {
	n, err := r.streamingNode(ctx, verifyWorkload)
	if err != nil {
		return err
	}
	defer n.Close()
	results := []result{{name: "floor", units: r.rows}, {name: "in turn", units: r.rows}, {name: "syncer", units: r.rows}}
	runs := []job{
		func(ctx context.Context) (testbed.Usage, error) { return r.selectBothSides(ctx, 2) },
		func(ctx context.Context) (testbed.Usage, error) { return r.selectBothSides(ctx, 1) },
		func(ctx context.Context) (testbed.Usage, error) { return r.verify(ctx, n) },
	}
	for range r.repeats {
		for i, run := range runs {
			s, err := r.timed(ctx, run)
			if err != nil {
				return n.explain(fmt.Errorf("%s: %w", results[i].name, err))
			}
			log.Printf("%s: %s took %.2f s", verifyWorkload, results[i].name, s.elapsed.Seconds())
			results[i].samples = append(results[i].samples, s)
		}
	}
	n.stop()
	if err := r.migration.Comparison().Check(ctx); err != nil {
		return err
	}
	r.report.race(verifyWorkload, "rows", verifyGoal, results)
	return nil
}

func (r *rig) selectBothSides(ctx context.Context, atOnce int) (testbed.Usage, error) {
	layout := r.migration.Comparison()
	sides, ctx := errgroup.WithContext(ctx)
	sides.SetLimit(atOnce)
	for _, tables := range [][]testbed.Table{layout.Sources, layout.Shards} {
		sides.Go(func() error { return selectAll(ctx, tables) })
	}
	return testbed.Usage{}, sides.Wait()
}

// selectAll reads tables of one server over one connection.
func selectAll(ctx context.Context, tables []testbed.Table) error {
	endpoint, err := mysqlconn.ParseEndpoint(tables[0].Server.DSN(tables[0].Database), mysqlconn.Options{})
	if err != nil {
		return err
	}
	conn, err := endpoint.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, table := range tables {
		if err := conn.Query(ctx, []byte("SELECT * FROM "+table.String()), func(change.Row) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) verify(ctx context.Context, n *node) (testbed.Usage, error) {
	since := meter(n.PID())
	printed, err := n.Command(ctx, "verify", orders.Pipeline, "--json").Output()
	if err != nil {
		return testbed.Usage{}, fmt.Errorf("%w: %s", err, printed)
	}
	var pass struct{ Rows int64 }
	if err := json.Unmarshal(printed, &pass); err != nil || pass.Rows != r.rows {
		return testbed.Usage{}, fmt.Errorf("the pass did not cover %d rows: %s", r.rows, printed)
	}
	return since(), nil
}
