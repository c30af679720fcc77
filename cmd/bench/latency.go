package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"strings"
	"sync"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const (
	latencyWorkload = "latency"
	latencyGoal     = 50 * time.Millisecond
	latencyRate     = 2000 // transactions a second
	pollEvery       = 2 * time.Millisecond
)

type latencyResult struct {
	delays    []time.Duration
	perSecond float64 // transactions that the source really took
	sample
}

// measureLatency runs the lifecycle mix at a steady rate, and times every new
// order from just before its INSERT is sent until a SELECT finds it on a shard.
func measureLatency(ctx context.Context, r *rig) error {
	n, err := r.streamingNode(ctx, latencyWorkload)
	if err != nil {
		return err
	}
	defer n.Close()
	result, err := r.timeArrivals(ctx, n, orders.Pipeline, r.book, r.migration.Comparison())
	if err == nil {
		r.report.latency(latencyWorkload, latencyGoal, result)
	}
	return err
}

// timeArrivals writes to a book that the node's pipeline is level with, and ends the node.
func (r *rig) timeArrivals(ctx context.Context, n *node, pipeline string, book orders.Book, layout testbed.Comparison) (result latencyResult, err error) {
	log.Printf("latency: writing for %s", r.latencyFor)
	r.sourceState = ""
	result.sample, err = r.timed(ctx, func(ctx context.Context) (testbed.Usage, error) {
		since := meter(n.PID())
		watch := &arrivals{shards: layout.Shards, sent: map[int64]time.Time{}}
		writer := book.Write(ctx, orders.Traffic{Mix: orders.Lifecycle, PerSecond: latencyRate, Spread: newestOrders, BeforeInsert: watch.expect})
		start := time.Now()
		err := watch.pollWhile(ctx, func() bool { return time.Since(start) < r.latencyFor })
		err = errors.Join(err, writer.Stop())
		result.perSecond = float64(writer.Count()) / time.Since(start).Seconds()
		if err != nil {
			return testbed.Usage{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, r.patience())
		defer cancel()
		err = watch.pollWhile(ctx, func() bool { return len(watch.sent) > 0 })
		result.delays = watch.delays
		return since(), err
	})
	if err != nil {
		return result, n.explain(err)
	}
	if err := n.catchUp(ctx, pipeline); err != nil {
		return result, err
	}
	n.stop()
	return result, layout.Check(ctx)
}

// arrivals watches the shards for new orders.
type arrivals struct {
	shards []testbed.Table
	delays []time.Duration

	mu   sync.Mutex
	sent map[int64]time.Time // orders that have not been seen yet
}

func (a *arrivals) expect(id int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sent[id] = time.Now()
}

func (a *arrivals) pollWhile(ctx context.Context, more func() bool) error {
	for more() {
		if err := a.poll(ctx); err != nil {
			return fmt.Errorf("look for new orders on the shards: %w", err)
		}
		time.Sleep(pollEvery)
	}
	return nil
}

func (a *arrivals) poll(ctx context.Context) error {
	oldest := int64(math.MaxInt64)
	a.mu.Lock()
	for id := range a.sent {
		oldest = min(oldest, id)
	}
	a.mu.Unlock()
	if oldest == math.MaxInt64 {
		return ctx.Err()
	}
	selects := make([]string, len(a.shards))
	for i, shard := range a.shards {
		selects[i] = fmt.Sprintf("SELECT id FROM %s WHERE id >= %d", shard, oldest)
	}
	rows, err := a.shards[0].Server.Admin().QueryContext(ctx, strings.Join(selects, " UNION ALL "))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id int64
		if err := rows.Scan(&id); err != nil {
			return err
		}
		a.arrive(id)
	}
	return rows.Err()
}

func (a *arrivals) arrive(id int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if sent, awaited := a.sent[id]; awaited {
		a.delays = append(a.delays, time.Since(sent))
		delete(a.sent, id)
	}
}
