// Package election chooses the one node that runs the pipelines and keeps the
// little state that must outlive it, on hashicorp/raft. A single node is a
// cluster of one voter. Leadership alone stops nobody: the sinks enforce the
// epochs that are claimed here.
package election

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"syncer/internal/wake"
)

// ErrUnavailable says that this node does not lead, or lost the lead before it
// learnt the outcome. The next leader may still carry the request out.
var ErrUnavailable = errors.New("the cluster has no leader here")

// Refusal is a request that was understood and turned down; nothing changed.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Config describes one member.
type Config struct {
	ID        string
	Dir       string
	Listen    string            // empty for a node that has no peers
	Advertise string            // where peers reach Listen; defaults to it
	Peers     map[string]string // addresses by ID; may include this member
	TLS       *tls.Config       // for both directions; nil for plain TCP
	File      string            // fingerprint of the pipeline file
	Log       *slog.Logger
}

// Cluster is one member's handle on the cluster.
type Cluster struct {
	config  Config
	storage *storage
	network *network // nil without Config.Listen
	fsm     *fsm
	// raft is nil until the member is admitted. Until then it answers
	// greetings, but neither votes nor accepts entries.
	raft    atomic.Pointer[raft.Raft]
	changes wake.Signal
	added   wake.Signal // raised when this member has let another in without a vote

	// membership is held across each change of members, from the look at the
	// present ones to the commit.
	membership sync.Mutex

	mu       sync.Mutex
	heard    map[string]greeting // the answers of the latest roll call
	obstacle string              // why this member takes no part, or may not lead
}

// Open locks the data directory and binds the address. Run does the rest.
func Open(ctx context.Context, config Config) (*Cluster, error) {
	c := &Cluster{config: config}
	c.fsm = newFSM(c.changes.Raise)
	var err error
	if c.storage, err = openStorage(config.Dir, config.Log); err != nil {
		return nil, err
	}
	if config.Listen != "" {
		if c.network, err = listen(ctx, config); err != nil {
			c.storage.close()
			return nil, err
		}
	}
	return c, nil
}

// Close releases what Open took. Run must have returned.
func (c *Cluster) Close() error {
	if c.network != nil {
		c.network.close()
	}
	return c.storage.close()
}

// Run takes part in the cluster until ctx ends, then hands over the lead if it
// has it. For each term that this member may lead it calls lead, with a context
// that ends with the term; calls never overlap, and State is up to date at each.
// Requests that peers send through PeerClient go to forwarded.
func (c *Cluster) Run(ctx context.Context, forwarded http.Handler, lead func(context.Context)) error {
	if c.network != nil {
		defer c.network.serve(c.peerRoutes(forwarded))()
	}
	entry, err := c.awaitAdmission(ctx)
	if err != nil || ctx.Err() != nil {
		return err
	}
	r, stopRaft, err := c.startRaft(entry)
	if err != nil {
		return err
	}

	// The work outlives ctx, so that rows flow until a successor is in place.
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	workers.Go(func() { c.followLeadership(work, r, entry.founders, lead) })
	if c.network != nil {
		workers.Go(func() { c.watchPeers(work, r, entry.catchUpTo) })
	}
	select {
	case <-ctx.Done():
		c.resign(work, r)
	case err = <-c.fsm.broken:
	}
	stopWork()
	workers.Wait()
	return errors.Join(err, stopRaft())
}

// ID returns this member's ID.
func (c *Cluster) ID() string { return c.config.ID }

// State returns the replicated state as this member knows it. It is shared:
// callers must not change it.
func (c *Cluster) State() *State { return c.fsm.state.Load() }

// Changed returns a channel that is closed when the state or the leader next
// changes. Take it before looking at either.
func (c *Cluster) Changed() <-chan struct{} { return c.changes.Next() }

// Apply commits a command and returns the state just after it.
func (c *Cluster) Apply(ctx context.Context, command Command) (*State, error) {
	return c.commit(ctx, command, nil)
}

// Order commits a command together with the record of who asked for it.
func (c *Cluster) Order(ctx context.Context, action Action, command Command) (*State, error) {
	return c.commit(ctx, command, &action)
}

func (c *Cluster) commit(ctx context.Context, command Command, action *Action) (*State, error) {
	r, err := c.asLeader()
	if err != nil {
		return nil, err
	}
	data, err := encodeEntry(command, action)
	if err != nil {
		return nil, err
	}
	future := r.Apply(data, rpcTimeout)
	if err := await(ctx, future); err != nil {
		return nil, err
	}
	result := future.Response().(outcome)
	return result.state, result.err
}

func (c *Cluster) asLeader() (*raft.Raft, error) {
	if r := c.raft.Load(); r != nil && r.State() == raft.Leader {
		return r, nil
	}
	return nil, ErrUnavailable
}

// await gives a future, which has no deadline of its own, that of ctx.
func await(ctx context.Context, future raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- future.Error() }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
}

// setObstacle logs each reason once, however often it is found again.
func (c *Cluster) setObstacle(reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reason != "" && reason != c.obstacle {
		c.config.Log.Warn("standing by", "reason", reason)
	}
	c.obstacle = reason
}
