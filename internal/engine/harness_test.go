package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/config"
	"syncer/internal/ends"
	"syncer/internal/engine"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/position"
	"syncer/sink"
	"syncer/source"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// rig runs the flows of one pipeline over real servers, with gates at which a test
// can hold a stream, a lane or a window.
type rig struct {
	t        *testing.T
	from, to []*mysqltest.DB
	pipeline *config.Pipeline
	orders   engine.Orders
	counters engine.Counters

	streams, lanes [2]gate
	points         map[engine.Point]*gate
	// afterCommit, if set, may turn a commit that succeeded into one that seems to have failed.
	afterCommit atomic.Pointer[func(lane int, b *sink.Batch) error]

	flow *engine.Flow
	stop context.CancelFunc
	done chan error
}

const itemsTable = "CREATE TABLE items (id INT PRIMARY KEY, owner INT NOT NULL, code INT NULL, note LONGTEXT)"

// newRig moves `items` from one database to two, by owner.
func newRig(t *testing.T, setup ...string) *rig {
	t.Helper()
	r := &rig{t: t, from: []*mysqltest.DB{mysqltest.NewDB(t, mysqltest.Shared(t, 0))}, to: targets(t, 2)}
	r.from[0].Exec(t, setup...)
	r.configure(quote(r.from), "")
	return r
}

// newMergeRig moves `items` from two servers to one database.
func newMergeRig(t *testing.T, setup ...string) *rig {
	t.Helper()
	r := &rig{t: t, to: targets(t, 1)}
	for i := range 2 {
		r.from = append(r.from, mysqltest.NewDB(t, mysqltest.Shared(t, i)))
		r.from[i].Exec(t, setup...)
	}
	r.configure(quote(r.from), "")
	return r
}

func targets(t *testing.T, n int) (dbs []*mysqltest.DB) {
	for range n {
		dbs = append(dbs, mysqltest.NewDB(t, mysqltest.Shared(t, 2)))
	}
	return dbs
}

func quote(dbs []*mysqltest.DB) string {
	var dsns []string
	for _, db := range dbs {
		dsns = append(dsns, fmt.Sprintf("%q", db.DSN))
	}
	return strings.Join(dsns, ", ")
}

func (r *rig) configure(sources, options string) {
	r.t.Helper()
	file, err := config.Parse("test.yaml", fmt.Appendf(nil, `
stores:
  old: {mysql: [%s], layout: {items: {key: owner, route: mod}}}
  new: {mysql: [%s], layout: {items: {key: owner, route: mod}}}
pipelines:
  move: {from: old, to: new, tables: [items], %s}`, sources, quote(r.to), options))
	if err != nil {
		r.t.Fatal(err)
	}
	r.pipeline = file.Pipelines[0]
	r.points = map[engine.Point]*gate{engine.WindowOpened: {}, engine.WindowRead: {}}
	r.t.Cleanup(r.halt)
}

func (r *rig) start() {
	ctx, stop := context.WithCancel(context.Background())
	r.flow = engine.New(engine.Config{
		Pipeline: r.pipeline, Connect: r.connect, Orders: r.orders, Counters: &r.counters, Log: slog.New(slog.DiscardHandler),
		ClaimEpoch: func(_ context.Context, above uint64) (uint64, error) { return above + 1, nil },
		At:         func(p engine.Point) { _ = r.points[p].pass(ctx) },
	})
	flow, done := r.flow, make(chan error, 1)
	r.stop, r.done = stop, done
	go func() { done <- flow.Run(ctx); close(done) }()
}

// startHeldAt starts a flow, and returns the gate of a point once it holds a window.
func (r *rig) startHeldAt(p engine.Point) *gate {
	r.t.Helper()
	g := r.points[p]
	g.shut(0)
	r.start()
	g.awaitArrival(r.t)
	return g
}

// halt ends the flow as a crash would: nothing is flushed.
func (r *rig) halt() {
	if r.stop != nil {
		r.stop()
		<-r.done //nolint:errcheck // A crashed flow's last word counts for nothing.
	}
}

func (r *rig) connect(ctx context.Context) (*engine.Ends, error) {
	e, err := ends.Connector(engine.Config{Pipeline: r.pipeline})(ctx)
	if err != nil {
		return nil, err
	}
	for i := range e.Sources {
		e.Sources[i].Server = gatedSource{e.Sources[i].Server, &r.streams[i]}
	}
	for i := range e.Targets {
		e.Targets[i].Lane = gatedLane{e.Targets[i].Lane, r, i}
	}
	return e, nil
}

func (r *rig) wait() {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), mysqltest.Patience)
	defer cancel()
	if err := r.flow.Wait(ctx); err != nil {
		r.t.Fatalf("wait: %v", err)
	}
}

// wantEqual waits for the flow and then, with no further grace, compares the sides.
func (r *rig) wantEqual() {
	r.t.Helper()
	r.wait()
	comparison := testbed.Comparison{Place: testbed.Mod("owner", len(r.to))}
	for _, db := range r.from {
		comparison.Sources = append(comparison.Sources, db.Table("items"))
	}
	for _, db := range r.to {
		comparison.Shards = append(comparison.Shards, db.Table("items"))
	}
	mysqltest.WantEqual(r.t, comparison)
}

// wantEnd waits for the flow to fail with a message that has all the fragments.
func (r *rig) wantEnd(fragments ...string) error {
	r.t.Helper()
	select {
	case err := <-r.done:
		for _, fragment := range fragments {
			if !strings.Contains(err.Error(), fragment) {
				r.t.Fatalf("the flow ended with %q, which lacks %q", err, fragment)
			}
		}
		return err
	case <-time.After(mysqltest.Patience):
		r.t.Fatalf("the flow did not end: %+v", r.flow.Status())
		return nil
	}
}

// awaitRead waits until the sequencer has taken all that a source has committed.
func (r *rig) awaitRead(src int) {
	r.t.Helper()
	want := gtids(r.t, r.from[src].Value(r.t, "SELECT @@gtid_executed"))
	mysqltest.Eventually(r.t, "the stream reads up to the source", func() error {
		if sources := r.flow.Status().Sources; len(sources) == 0 || !gtids(r.t, sources[src].Read).Contains(want) {
			return errors.New("not yet")
		}
		return nil
	})
}

func gtids(t *testing.T, text string) position.Set {
	t.Helper()
	set, err := position.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func awaitValue(t *testing.T, db *mysqltest.DB, query, want string) {
	t.Helper()
	mysqltest.Eventually(t, query, func() error {
		if got := db.Value(t, query); got != want {
			return fmt.Errorf("got %s, want %s", got, want)
		}
		return nil
	})
}

func wantValue(t *testing.T, db *mysqltest.DB, query, want string) {
	t.Helper()
	if got := db.Value(t, query); got != want {
		t.Fatalf("%s: got %s, want %s", query, got, want)
	}
}

// fill inserts the ids from 1 to n, each its own owner and code.
func fill(n int) string {
	return fmt.Sprintf("INSERT /*+ SET_VAR(cte_max_recursion_depth=1000000) */ INTO items "+
		"WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n<%d) SELECT n, n, n, 'first' FROM s", n)
}

// gate lets everyone pass until it is shut.
type gate struct {
	mu      sync.Mutex
	opened  chan struct{} // nil while open
	free    int           // passes left before it holds anyone
	arrived atomic.Int64  // since it was shut, and held
}

// shut holds all but the next free arrivals.
func (g *gate) shut(free int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.opened, g.free = make(chan struct{}), free
	g.arrived.Store(0)
}

func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	close(g.opened)
	g.opened = nil
}

func (g *gate) pass(ctx context.Context) error {
	g.mu.Lock()
	opened := g.opened
	g.free--
	held := opened != nil && g.free < 0
	g.mu.Unlock()
	if !held {
		return nil
	}
	g.arrived.Add(1)
	select {
	case <-opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) awaitArrival(t *testing.T) {
	t.Helper()
	mysqltest.Eventually(t, "something reaches the gate", func() error {
		if g.arrived.Load() == 0 {
			return errors.New("nothing has")
		}
		return nil
	})
}

// gatedSource passes the gate before each transaction that changes followed rows.
type gatedSource struct {
	source.Server
	gate *gate
}

func (s gatedSource) Follow(ctx context.Context, shards []source.Shard, from position.Set, deliver func(change.Block) error) error {
	return s.Server.Follow(ctx, shards, from, func(block change.Block) error {
		for i, txn := range block.Transactions {
			if len(txn.Changes) > 0 {
				if err := s.gate.pass(ctx); err != nil {
					return err
				}
			}
			if err := deliver(change.Block{Transactions: block.Transactions[i : i+1]}); err != nil {
				return err
			}
		}
		return deliver(change.Block{Rotated: block.Rotated})
	})
}

// gatedLane passes the gate before each commit that has rows.
type gatedLane struct {
	sink.Lane
	rig   *rig
	index int
}

func (l gatedLane) Commit(ctx context.Context, b *sink.Batch) (sink.Receipt, error) {
	if len(b.Groups) > 0 {
		if err := l.rig.lanes[l.index].pass(ctx); err != nil {
			return sink.Receipt{}, err
		}
	}
	receipt, err := l.Lane.Commit(ctx, b)
	if after := l.rig.afterCommit.Load(); err == nil && after != nil {
		err = (*after)(l.index, b)
	}
	return receipt, err
}
