package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const (
	latencyRate = 2000 // transactions a second
	pollEvery   = 2 * time.Millisecond
	// latencyPatience bounds the wait for syncer to start, and for the last orders to arrive.
	latencyPatience = time.Minute
)

type latencyResult struct {
	delays    []time.Duration
	perSecond float64 // transactions that the source really took
	sample
}

// measureLatency runs the lifecycle mix at a steady rate, and times every new
// order from just before its INSERT is sent until a SELECT finds it on a shard.
func (r *rig) measureLatency(ctx context.Context) (result latencyResult, err error) {
	node, err := r.streamingNode(ctx, latencyWorkload)
	if node != nil {
		defer node.Close()
	}
	if err != nil {
		return result, err
	}
	return r.timeArrivals(ctx, node, orders.Pipeline, r.book, r.migration.Comparison())
}

// timeArrivals writes to a book that the node's pipeline is level with, and ends the node.
func (r *rig) timeArrivals(ctx context.Context, node *testbed.Node, pipeline string, book orders.Book, layout testbed.Comparison) (result latencyResult, err error) {
	log.Printf("latency: writing for %s", r.latencyFor)
	r.sourceState = ""
	result.sample, err = r.timed(ctx, func(ctx context.Context) (testbed.Usage, error) {
		since := meter(node.PID())
		watch := &arrivals{shards: layout.Shards, sent: map[int64]time.Time{}}
		writer := book.Write(ctx, orders.Traffic{Mix: orders.Lifecycle, PerSecond: latencyRate, Spread: newestOrders, BeforeInsert: watch.expect})
		start := time.Now()
		err := watch.pollWhile(ctx, func() bool { return time.Since(start) < r.latencyFor })
		err = errors.Join(err, writer.Stop())
		result.perSecond = float64(writer.Count()) / time.Since(start).Seconds()
		if err != nil {
			return testbed.Usage{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, latencyPatience)
		defer cancel()
		err = watch.pollWhile(ctx, func() bool { return len(watch.sent) > 0 })
		result.delays = watch.delays
		return since(), err
	})
	if err == nil {
		err = awaitNamed(ctx, node, pipeline)
	}
	if err != nil {
		return result, fmt.Errorf("%w\nsyncer printed:\n%s", err, node.Log())
	}
	node.Signal(syscall.SIGTERM) // A clean exit writes the profile.
	node.Wait()
	return result, layout.Check(ctx)
}

// streamingNode returns a syncer that has copied the loaded orders and has nothing left to do.
func (r *rig) streamingNode(ctx context.Context, workload string) (*testbed.Node, error) {
	syncer := r.programs[0]
	if err := syncer.prime(ctx); err != nil {
		return nil, err
	}
	if err := r.restoreSource(ctx, r.loadedSource()); err != nil {
		return nil, err
	}
	if err := syncer.resume(ctx); err != nil {
		return nil, err
	}
	if err := warm(ctx, append(syncer.layout.Shards, r.book.Table)); err != nil {
		return nil, err
	}
	node, err := testbed.NewNode(ctx, r.syncer)
	if err != nil {
		return nil, err
	}
	node.Env = r.profileEnv(workload)
	if err := os.Rename(r.stateDir(), node.DataDir()); err != nil {
		return node, err
	}
	if err := node.Launch(r.pipelineFile()); err != nil {
		return node, err
	}
	return node, awaitPipeline(ctx, node)
}

func awaitPipeline(ctx context.Context, node *testbed.Node) error {
	return awaitNamed(ctx, node, orders.Pipeline)
}

func awaitNamed(ctx context.Context, node *testbed.Node, pipeline string) error {
	ctx, cancel := context.WithTimeout(ctx, latencyPatience)
	defer cancel()
	return node.CatchUp(ctx, pipeline)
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
