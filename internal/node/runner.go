package node

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"

	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/fault"
	"syncer/internal/wake"
	"syncer/verify"
)

const (
	positionInterval = 5 * time.Second
	// settled is how long a flow must run for its fault to count as a new one.
	settled = 10 * time.Second
)

// runner supervises one pipeline.
type runner struct {
	node     *Node
	pipeline *config.Pipeline
	upstream []*runner // the pipelines that write the tables this one reads
	log      *slog.Logger
	checked  chan struct{} // closed when Check frees the pipeline; no flow starts before

	counters       engine.Counters
	retries, stops atomic.Int64
	changed        *verify.Changes // the keys written lately; nil if the node verifies nothing
	level          level
	cut            *cut
	ladder         ladder

	changes wake.Signal // raised after each update of view
	mu      sync.Mutex
	view    view
}

// view is what a runner is doing.
type view struct {
	// Invariant: no flow runs, or will, under orders older than revision.
	revision     uint64
	flow         Flow               // nil between attempts
	attempt      context.Context    // ends with flow
	end          context.CancelFunc // ends attempt
	last         engine.Status      // of the latest flow of this term that got going
	fault        error              // the transient fault that is being retried
	failingSince time.Time
}

func (r *runner) look() view {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view
}

func (r *runner) update(edit func(*view)) {
	r.mu.Lock()
	edit(&r.view)
	r.mu.Unlock()
	r.changes.Raise()
}

func (r *runner) record() election.Pipeline { return r.node.Cluster.State().Pipelines[r.pipeline.Name] }

// stop returns the stop that this node honours. Restarting a node is a person's
// act too, so one that started after the stop tries once more; that is safe
// because a stop always comes before the checkpoint passes its cause.
func (r *runner) stop(record election.Pipeline) *election.Stop {
	if record.Stop == nil || record.Stop.At.Before(r.node.started) {
		return nil
	}
	return record.Stop
}

func newBackoff() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 50*time.Millisecond, 2, 3*time.Second
	return pauses
}

// run makes one attempt after another, unless the pipeline is paused, stopped or finished.
func (r *runner) run(term context.Context) {
	defer r.update(func(v *view) { *v = view{} })
	pauses := newBackoff()
	checked := r.checked // nil once closed
	for term.Err() == nil {
		changed := r.node.Cluster.Changed()
		record := r.record()
		r.update(func(v *view) {
			if v.revision != record.Revision {
				v.revision, v.fault = record.Revision, nil
			}
		})
		if checked != nil || record.Paused || record.Cutover.Finished || r.stop(record) != nil {
			select {
			case <-checked:
				checked = nil
			case <-changed:
			case <-term.Done():
			}
			continue
		}

		progressed, err := r.attempt(term, record)
		if err == nil {
			continue
		}
		if !fault.IsTransient(err) && r.halt(term, record.Revision, err) == nil {
			continue
		}
		r.update(func(v *view) {
			if progressed || v.fault == nil {
				v.failingSince = time.Now()
				pauses.Reset()
			}
			v.fault = err
		})
		pause := pauses.NextBackOff()
		r.retries.Add(1)
		r.log.Warn("retrying", "error", err, "in", pause.Round(time.Millisecond).String())
		resting, rested := context.WithTimeout(term, pause)
		r.node.until(resting, func() bool { return r.record().Revision != record.Revision })
		rested()
	}
}

// attempt runs one flow. Its error is nil if the term ended or the orders changed.
func (r *runner) attempt(term context.Context, record election.Pipeline) (progressed bool, err error) {
	ctx, cancel := context.WithCancel(term)
	defer cancel()
	cfg := engine.Config{
		ClaimEpoch: r.claimEpoch,
		Books:      books{r},
		Orders:     engine.Orders{Recopy: record.Recopy, Statement: engine.Decision(record.Decision)},
		Fed:        len(r.upstream) > 0,
		Upstream:   r.node.runningFlow,
		Log:        r.log,
		Counters:   &r.counters,
		Changes:    r.changed,
		Budget:     &r.node.budget,
	}
	if err := r.direct(ctx, &cfg); ctx.Err() != nil || r.record().Revision != record.Revision {
		return false, nil
	} else if err != nil {
		return false, err
	}
	cfg.Connect = r.node.Stores.Connector(cfg)
	flow := r.node.NewFlow(cfg)
	flow.SetCopyRate(r.copyRate(record))
	r.update(func(v *view) { v.flow, v.attempt, v.end = flow, ctx, cancel })
	began, commits := time.Now(), r.counters.Commits.Load()

	var helpers sync.WaitGroup
	helpers.Go(func() { r.followOrders(ctx, flow, record); cancel() })
	helpers.Go(func() { r.savePositions(ctx, flow) })
	helpers.Go(func() { r.reconcile(ctx, flow) })
	err = flow.Run(ctx)
	if ctx.Err() != nil {
		err = nil
	}
	cancel()
	helpers.Wait()

	last := flow.Status()
	going := last.Phase != engine.Starting
	r.update(func(v *view) {
		v.flow = nil
		if going {
			v.last = last
		}
	})
	return going && (time.Since(began) > settled || r.counters.Commits.Load() > commits), err
}

func (r *runner) claimEpoch(ctx context.Context, above uint64) (uint64, error) {
	state, err := r.node.Cluster.Apply(ctx, &election.Claim{Pipeline: r.pipeline.Name, Above: above})
	if err != nil {
		return 0, fault.Transient(err)
	}
	return state.Pipelines[r.pipeline.Name].Epoch, nil
}

func (r *runner) copyRate(record election.Pipeline) int {
	if record.CopyRate != nil {
		return *record.CopyRate
	}
	return r.pipeline.Copy.RowsPerSecond
}

// followOrders passes changes of the rate on, and returns at any other order.
func (r *runner) followOrders(ctx context.Context, flow Flow, began election.Pipeline) {
	rate := r.copyRate(began)
	r.node.until(ctx, func() bool {
		record := r.record()
		if next := r.copyRate(record); next != rate {
			rate = next
			flow.SetCopyRate(rate)
		}
		return record.Revision != began.Revision
	})
}

func (r *runner) savePositions(ctx context.Context, flow Flow) {
	for wake.After(ctx, positionInterval) {
		status := flow.Status()
		positions := map[string]string{}
		for _, source := range status.Sources {
			positions[source.Name] = source.Applied
		}
		if status.Phase == engine.Starting || maps.Equal(positions, r.record().Positions) {
			continue
		}
		_, err := r.node.Cluster.Apply(ctx, &election.SavePositions{Pipeline: r.pipeline.Name, Positions: positions})
		if err != nil {
			r.log.Debug("save positions", "error", err)
		}
	}
}

// halt records a stop. If that fails, the next attempt meets the cause again.
func (r *runner) halt(term context.Context, revision uint64, cause error) error {
	// By the monotonic clock, so that this node never takes its own stop for an older one.
	stop := election.Stop{At: r.node.started.Add(time.Since(r.node.started)).UTC(), Cause: fault.For(r.pipeline.Name, cause)}
	if held, ok := errors.AsType[engine.HeldStatement](cause); ok {
		stop.Statement = held.ID
	}
	if _, err := r.node.Cluster.Apply(term, &election.Halt{Pipeline: r.pipeline.Name, Revision: revision, Stop: stop}); err != nil {
		return err
	}
	r.stops.Add(1)
	r.log.Error("stopped", "error", stop.Cause)
	return nil
}
