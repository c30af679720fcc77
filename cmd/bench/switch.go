package main

import (
	"context"
	"errors"
	"time"

	"syncer/internal/orders"
)

// A switchWorkload switches one table onto shards and back, under writers that time every write.
type switchWorkload struct {
	name string
	to   layout
	goal time.Duration
}

var (
	smallSwitch = switchWorkload{"switch", fourShards, 250 * time.Millisecond}
	largeSwitch = switchWorkload{"switch-1024", manyShards, time.Second}
)

const (
	// switchRows is small because a pause does not depend on the size of the table.
	switchRows        = 10_000
	switchesPerRepeat = 4
	switchPace        = 2 * time.Millisecond
)

type switchResult struct {
	arming time.Duration
	// pauses are the slowest write during each switch, from its first try to its acknowledgement.
	pauses []time.Duration
	writes int64
}

func (w switchWorkload) measure(ctx context.Context, r *rig) error {
	result, err := w.run(ctx, r)
	if err == nil {
		r.report.switches(w, result)
	}
	return err
}

func (w switchWorkload) run(ctx context.Context, r *rig) (result switchResult, err error) {
	t := r.stage(shape{table: narrow, to: w.to})
	equal := t.moves(t.to)[0].Comparison
	book := orders.Book{Table: equal.Sources[0], Rows: switchRows, Seed: 1}
	if err := r.wipe(ctx); err != nil {
		return result, err
	}
	if err := book.Load(ctx); err != nil {
		return result, err
	}
	n, err := r.newNode(ctx, t.file(r.target))
	if err != nil {
		return result, err
	}
	defer n.Close()
	if err := n.start(ctx, orders.Pipeline); err != nil {
		return result, err
	}
	began := time.Now()
	if err := n.verb(ctx, "arm", orders.Pipeline); err != nil {
		return result, err
	}
	result.arming = time.Since(began)

	shop, err := orders.OpenShop(ctx, [2]orders.Store{{book.Table}, equal.Shards}, switchPace, 0)
	if err != nil {
		return result, err
	}
	for i := 1; i <= switchesPerRepeat*r.repeats && err == nil; i++ {
		shop.Longest()
		if err = n.verb(ctx, "switch", orders.Pipeline, "--to", []string{"old", "new"}[i%2]); err == nil {
			err = shop.Await(ctx, i%2, 500)
		}
		result.pauses = append(result.pauses, shop.Longest())
	}
	if err := errors.Join(err, shop.Stop(), n.verb(ctx, "wait", orders.Pipeline)); err != nil {
		return result, err
	}
	result.writes = shop.Written(0) + shop.Written(1)
	return result, errors.Join(shop.Audit(ctx, 0), equal.Check(ctx))
}
