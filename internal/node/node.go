// Package node keeps the pipelines of a file running while this process leads
// its cluster: one attempt at a time each, retried, paused and stopped as faults
// and operators decide.
//
// Each pipeline has a runner. For as long as a term lasts, the runner's jobs (see
// Lead) bring the world into line with the pipeline's record in the log. A verb,
// which is a method of Node, changes that record and waits for the effect.
package node

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/engine/lane"
	"syncer/internal/wake"
	"syncer/verify"
)

// Flow is one attempt at a pipeline, as engine.Flow is.
type Flow interface {
	Run(context.Context) error
	Status() engine.Status
	Wait(context.Context) error
	SetCopyRate(rowsPerSecond int)
}

// Config is what a Node is made of.
type Config struct {
	File    *config.File
	Cluster *election.Cluster
	NewFlow func(engine.Config) Flow
	Stores  Stores
	Log     *slog.Logger
	// Once says that the node ends when its pipelines have caught up, so that it verifies nothing.
	Once bool
}

// Node supervises the pipelines.
type Node struct {
	Config
	started time.Time
	runners []*runner // in the file's order
	terms   atomic.Int64
	budget  lane.Budget

	mu      sync.Mutex
	term    context.Context // nil or ended unless this node leads
	failing error           // why Check has not passed for every pipeline yet
}

// New returns a Node that runs nothing until Check has passed and Lead is called.
func New(config Config) *Node {
	n := &Node{Config: config, started: time.Now()}
	for _, p := range config.File.Pipelines {
		r := &runner{node: n, pipeline: p, log: config.Log.With("pipeline", p.Name), checked: make(chan struct{})}
		if !config.Once {
			r.changed = verify.NewChanges(p.Verify.Memory())
		}
		r.cut, r.ladder.deciding = newCut(r), semaphore.NewWeighted(1)
		n.runners = append(n.runners, r)
	}
	for _, r := range n.runners {
		for _, other := range n.runners {
			if other.pipeline.Feeds(r.pipeline) {
				r.upstream = append(r.upstream, other)
			}
		}
	}
	return n
}

// Lead runs the pipelines until the term ends.
func (n *Node) Lead(term context.Context) {
	n.terms.Add(1)
	n.mu.Lock()
	n.term = term
	n.mu.Unlock()
	var runners sync.WaitGroup
	for _, r := range n.runners {
		for _, job := range []func(context.Context){r.run, r.tendPosts, r.tendTriggers, r.tendHooks, r.tendReads} {
			runners.Go(func() { job(term) })
		}
	}
	runners.Wait()
}

// Terms counts the times that this node has begun to lead.
func (n *Node) Terms() int64 { return n.terms.Load() }

// Leading reports whether this node is the one that runs the pipelines.
func (n *Node) Leading() bool { return n.currentTerm() != nil }

func (n *Node) currentTerm() context.Context {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.term == nil || n.term.Err() != nil {
		return nil
	}
	return n.term
}

// Ready returns nil if this node has passed its checks and knows a leader.
func (n *Node) Ready() error {
	if slices.ContainsFunc(n.runners, (*runner).unchecked) {
		return errors.New("the checks have not passed yet")
	}
	return n.clusterProblem()
}

func (n *Node) runner(name string) (*runner, error) {
	p, err := n.File.Pipeline(name)
	if err != nil {
		return nil, NotFound(err.Error())
	}
	return n.runners[slices.Index(n.File.Pipelines, p)], nil
}

// until returns once a condition on the cluster's state holds, and reports whether ctx still lives.
func (n *Node) until(ctx context.Context, holds func() bool) bool {
	for {
		changed := n.Cluster.Changed()
		if holds() || !wake.On(ctx, changed) {
			return ctx.Err() == nil
		}
	}
}

// withinTerm returns a context that also ends with the present term, and then
// has election.ErrUnavailable as its cause.
func (n *Node) withinTerm(ctx context.Context) (context.Context, context.CancelFunc, error) {
	term := n.currentTerm()
	if term == nil {
		return nil, nil, election.ErrUnavailable
	}
	ctx, cancel := context.WithCancelCause(ctx)
	unbind := context.AfterFunc(term, func() { cancel(election.ErrUnavailable) })
	return ctx, func() { unbind(); cancel(nil) }, nil
}

// inTerm carries out a verb on a pipeline within the present term, and returns the status after it.
func (n *Node) inTerm(ctx context.Context, name string, verb func(context.Context, *runner) error) (Status, error) {
	r, err := n.runner(name)
	if err != nil {
		return Status{}, err
	}
	ctx, cancel, err := n.withinTerm(ctx)
	if err != nil {
		return Status{}, err
	}
	defer cancel()
	if err := verb(ctx, r); err != nil {
		return Status{}, err
	}
	return r.status(), nil
}
