// Package nodetest runs a real node, on real Raft, whose flows a test plays by hand.
package nodetest

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"syncer/cutover"
	"syncer/cutover/fence"
	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/node"
)

// Password is in every DSN of the file. Nothing ever connects to those addresses.
const Password = "hunter2-s3cr3t"

// Patience is how long a test waits for something that should happen at once.
const Patience = time.Minute

// The pipeline second reads what first writes.
const file = `
stores:
  a: {mysql: ["u:` + Password + `@tcp(127.0.0.1:1)/a"]}
  b: {mysql: ["u:` + Password + `@tcp(127.0.0.1:1)/b"]}
  c: {mysql: ["u:` + Password + `@tcp(127.0.0.1:1)/c"]}
pipelines:
  first: {from: a, to: b, tables: [items, tags], copy: {rows_per_second: 100}}
  second: {from: b, to: c, tables: [items]}
`

// Node is a single node with the pipelines first and second.
type Node struct {
	*node.Node
	// Stop ends the node and frees its directory. The end of the test calls it too.
	Stop func()
	// Measured counts the times that a database was asked for its sizes.
	Measured atomic.Int64
	flows    map[string]chan *Flow
}

// Start returns a node that has passed its checks.
func Start(t testing.TB, dir string) *Node {
	t.Helper()
	n := StartUnchecked(t, dir)
	if err := n.Check(t.Context(), func(context.Context, *config.File) error { return nil }); err != nil {
		t.Fatal(err)
	}
	return n
}

// StartUnchecked returns a node that leads, but has yet to pass Check.
func StartUnchecked(t testing.TB, dir string) *Node {
	t.Helper()
	parsed, err := config.Parse("pipelines.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	cluster, err := election.Open(t.Context(), election.Config{ID: "local", Dir: dir, File: parsed.Fingerprint(), Log: log})
	if err != nil {
		t.Fatal(err)
	}
	n := &Node{flows: map[string]chan *Flow{"first": make(chan *Flow, 100), "second": make(chan *Flow, 100)}}
	// Nothing is behind the stores, so the gate that examines them stays shut.
	stores := node.Stores{Fence: func(*config.Pipeline) fence.Fence { return nil }, Examine: func(context.Context, *config.Pipeline) cutover.Findings {
		return cutover.Findings{cutover.Servers: {{Where: "every store", What: "it has no server", Fix: "start one"}}}
	}}
	stores.Connector = func(engine.Config) engine.Connector { return nil }
	stores.Sizes = func(context.Context, config.Database, []string) (map[string]int64, error) {
		n.Measured.Add(1)
		return map[string]int64{"items": 7}, nil
	}
	n.Node = node.New(node.Config{File: parsed, Stores: stores, Cluster: cluster, Log: log, NewFlow: func(c engine.Config) node.Flow {
		return &Flow{Config: c, running: n.flows[c.Pipeline.Name], fault: make(chan error, 1), caughtUp: make(chan struct{})}
	}})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- cluster.Run(ctx, http.NotFoundHandler(), n.Lead) }()
	n.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
		cluster.Close()
	})
	t.Cleanup(n.Stop)
	Eventually(t, "the node to lead", n.Leading)
	return n
}

// Eventually fails the test unless the condition comes to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Next returns the pipeline's next flow, once that has claimed its epoch.
func (n *Node) Next(t testing.TB, pipeline string) *Flow {
	t.Helper()
	select {
	case flow := <-n.flows[pipeline]:
		return flow
	case <-time.After(Patience):
		t.Fatalf("pipeline %s makes no attempt", pipeline)
		return nil
	}
}

// Untaken counts the flows of the pipeline that Next has not returned.
func (n *Node) Untaken(pipeline string) int { return len(n.flows[pipeline]) }

// AwaitState returns the pipeline's status once it has that state.
func (n *Node) AwaitState(t testing.TB, pipeline string, state node.State) (status node.Status) {
	t.Helper()
	Eventually(t, pipeline+" to be "+string(state), func() bool {
		status, _ = n.Pipeline(pipeline)
		return status.State == state
	})
	return status
}

// Flow does nothing until it is told to.
type Flow struct {
	engine.Config
	Epoch   uint64
	Rate    atomic.Int64
	Waiters atomic.Int64 // calls of Wait so far
	Ended   atomic.Bool

	running   chan<- *Flow
	fault     chan error
	caughtUp  chan struct{}
	streaming atomic.Bool
}

// Stream makes Status report a flow in which every figure is known.
func (f *Flow) Stream() { f.streaming.Store(true) }

// CatchUp lets every Wait succeed.
func (f *Flow) CatchUp() { close(f.caughtUp) }

// Fail makes Run return err.
func (f *Flow) Fail(err error) { f.fault <- err }

// Run implements node.Flow.
func (f *Flow) Run(ctx context.Context) (err error) {
	defer f.Ended.Store(true)
	if f.Epoch, err = f.ClaimEpoch(ctx, 40); err != nil {
		return err
	}
	f.running <- f
	select {
	case err := <-f.fault:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Wait implements node.Flow.
func (f *Flow) Wait(ctx context.Context) error {
	f.Waiters.Add(1)
	select {
	case <-f.caughtUp:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SetCopyRate implements node.Flow.
func (f *Flow) SetCopyRate(rowsPerSecond int) { f.Rate.Store(int64(rowsPerSecond)) }

// Status implements node.Flow.
func (f *Flow) Status() engine.Status {
	if !f.streaming.Load() {
		return engine.Status{Phase: engine.Starting}
	}
	const set = "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5"
	return engine.Status{
		Phase: engine.Streaming, Epoch: f.Epoch, Activity: "playing", LagSeconds: new(0.0),
		Copy: engine.CopyStatus{Rows: 1, Estimate: 2, RowsPerSecond: 1, SecondsLeft: new(1.0), Tables: []engine.TableStatus{
			{Name: "items", Stage: engine.Reading, Rows: 1, Estimate: 2, Writes: []int64{3000, 1000}},
		}},
		Sources: []engine.SourceStatus{{Name: "0", Executed: set, Read: set, Applied: set, LagSeconds: new(0.0), RetainedUntil: new(time.Now())}},
		Lanes:   []engine.LaneStatus{{Name: "0", Checkpoint: map[string]string{"0": set}, LagSeconds: new(0.0)}},
	}
}
