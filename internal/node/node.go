// Package node keeps the pipelines of a file running while this process leads
// its cluster: one attempt at a time each, retried, paused and stopped as faults
// and operators decide.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/suggest"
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
			if feeds(other.pipeline, r.pipeline) {
				r.upstream = append(r.upstream, other)
			}
		}
	}
	return n
}

func feeds(up, down *config.Pipeline) bool {
	return up.To == down.From && slices.ContainsFunc(tableNames(up), func(table string) bool {
		return slices.Contains(tableNames(down), table)
	})
}

func tableNames(p *config.Pipeline) []string {
	names := make([]string, len(p.Tables))
	for i, table := range p.Tables {
		names[i] = table.Name
	}
	return names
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

func (n *Node) clusterProblem() error {
	if obstacle := n.Cluster.Obstacle(); obstacle != "" {
		return errors.New(obstacle)
	}
	if slices.Contains(n.Cluster.State().Removed, n.Cluster.ID()) {
		return fmt.Errorf("member %s was removed from the cluster; stop it, or add it again through a member", n.Cluster.ID())
	}
	if n.Cluster.Leader().ID == "" {
		return fmt.Errorf("member %s knows no leader: a majority of the members must be running and able to reach each other", n.Cluster.ID())
	}
	return nil
}

// NotFound says that the file has no such pipeline or table.
type NotFound string

func (e NotFound) Error() string { return string(e) }

func (n *Node) runner(name string) (*runner, error) {
	var names []string
	for _, r := range n.runners {
		if r.pipeline.Name == name {
			return r, nil
		}
		names = append(names, r.pipeline.Name)
	}
	return nil, NotFound(fmt.Sprintf("there is no pipeline %q; %s", name, suggest.Fix(name, names)))
}
