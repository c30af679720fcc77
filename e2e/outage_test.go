package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// move is a book of orders on its way to two shard tables.
type move struct {
	book       orders.Book
	comparison testbed.Comparison
	node       *syncertest.Node
	writer     *orders.Writer
}

const twoShardFile = `
stores:
  old: {mysql: [%s]}
  new:
    mysql: [%s]
    layout:
      orders: {key: user_id, route: mod, shards: 2}
pipelines:
  reshard: {from: old, to: new, tables: [orders]}
`

func newMove(t *testing.T, source testbed.Table, target *testbed.MySQL, database string) *move {
	m := &move{book: orders.Book{Table: source, Rows: 2000, Seed: 1}}
	m.comparison = testbed.Comparison{Sources: []testbed.Table{source}, Place: testbed.Mod("user_id", 2)}
	for _, name := range []string{"orders_0", "orders_1"} {
		m.comparison.Shards = append(m.comparison.Shards, testbed.Table{Server: target, Database: database, Name: name})
	}
	if err := m.book.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return m
}

// privateMove is a move between servers that the test may harm, in databases named shop and shards.
func privateMove(t *testing.T, source, target *testbed.MySQL) *move {
	return newMove(t, testbed.Table{Server: source, Database: "shop", Name: "orders"}, target, "shards")
}

// mysqlEntry spells a database of a store.
func mysqlEntry(dsn string, failover ...*testbed.MySQL) string {
	if len(failover) == 0 {
		return fmt.Sprintf("%q", dsn)
	}
	return fmt.Sprintf("{dsn: %q, failover: [%q]}", dsn, failover[0].Addr())
}

// start runs the pipeline between two entries until the copy is done.
func (m *move) start(t *testing.T, from, to string) {
	m.node = syncertest.Start(t, syncertest.File(t, twoShardFile, from, to))
	m.node.Wait(t, "reshard")
}

// write starts the application, and returns once its writes are flowing.
func (m *move) write(t *testing.T) {
	m.writer = m.book.Write(t.Context(), orders.Traffic{Mix: orders.Everything, PerSecond: 100})
	m.awaitWrites(t)
}

func (m *move) awaitWrites(t *testing.T) {
	t.Helper()
	goal := m.writer.Count() + 20
	mysqltest.Eventually(t, "the application to write", func() error {
		if m.writer.Count() < goal {
			return errors.New("it has not")
		}
		return nil
	})
}

func (m *move) stopWriting(t *testing.T) {
	t.Helper()
	if err := m.writer.Stop(); err != nil {
		t.Fatal(err)
	}
}

// settle stops the application and wants every row in its place.
func (m *move) settle(t *testing.T) {
	t.Helper()
	m.stopWriting(t)
	m.wantEqual(t)
}

func (m *move) wantEqual(t *testing.T) {
	t.Helper()
	m.node.Wait(t, "reshard")
	mysqltest.WantEqual(t, m.comparison)
}

// awaitStuck waits for a state in which nothing moves, and returns its error.
func (m *move) awaitStuck(t *testing.T, state string) string {
	t.Helper()
	status := m.node.AwaitState(t, "reshard", state)
	if status.Lag != nil && *status.Lag == 0 {
		t.Errorf("the lag is zero while %s: %s", state, status.Error)
	}
	return status.Error
}

// proxiedMove is a running move between the shared servers, with a proxy before each.
func proxiedMove(t *testing.T) (m *move, source, target *testbed.Proxy) {
	from, to := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	source, target = mysqltest.Proxy(t, from.Server), mysqltest.Proxy(t, to.Server)
	m = newMove(t, from.Table("orders"), to.Server, to.Name)
	m.start(t, mysqlEntry(source.DSN(from.Name)), mysqlEntry(target.DSN(to.Name)))
	return m, source, target
}

func TestCutConnectionsHeal(t *testing.T) {
	t.Parallel()
	m, source, target := proxiedMove(t)
	m.write(t)
	for _, proxy := range []*testbed.Proxy{source, target} {
		proxy.Cut()
		m.awaitWrites(t)
		m.node.Wait(t, "reshard")
		proxy.Refuse()
		wantMentions(t, m.awaitStuck(t, "retrying"), proxy.Addr())
		m.awaitWrites(t)
		proxy.Restore()
		m.node.Wait(t, "reshard")
	}
	m.settle(t)
}

func TestCutsDuringTheCopyHeal(t *testing.T) {
	t.Parallel()
	from, to := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	source, target := mysqltest.Proxy(t, from.Server), mysqltest.Proxy(t, to.Server)
	m := newMove(t, from.Table("orders"), to.Server, to.Name)
	m.write(t)
	slow := strings.Replace(twoShardFile, "[orders]", "[orders], copy: {rows_per_second: 50}", 1)
	m.node = syncertest.Start(t, syncertest.File(t, slow, mysqlEntry(source.DSN(from.Name)), mysqlEntry(target.DSN(to.Name))))
	for _, proxy := range []*testbed.Proxy{source, target, source, target} {
		m.node.AwaitState(t, "reshard", "copying")
		m.awaitWrites(t)
		proxy.Cut()
	}
	m.node.Run(t, "rate", "reshard", "unlimited").Want(t, 0)
	m.settle(t)
}

func TestLagGrowsWhileTheTargetIsBlocked(t *testing.T) {
	t.Parallel()
	m, _, _ := proxiedMove(t)
	blocker, err := m.comparison.Shards[0].Server.Admin().Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer testbed.Discard(blocker)
	if _, err := blocker.ExecContext(t.Context(), "LOCK TABLES "+m.comparison.Shards[0].String()+" READ"); err != nil {
		t.Fatal(err)
	}
	asRoot(t, m.book.Table.Server, "UPDATE "+m.book.Table.String()+" SET amount = amount + 1 LIMIT 50")
	m.node.Await(t, "reshard", "the lag to show", func(s testbed.PipelineStatus) bool { return s.Lag != nil && *s.Lag > 0 })
	// Six seconds are more than a silent link is given: a statement that waits for a lock is left to wait.
	m.node.Await(t, "reshard", "the lag to grow", func(s testbed.PipelineStatus) bool {
		if s.Lag != nil && *s.Lag == 0 {
			t.Fatalf("the lag is zero in state %s", s.State)
		}
		return s.Lag != nil && *s.Lag > 6
	})
	m.node.Run(t, "wait", "reshard", "--timeout", "100ms").Want(t, 1)
	if _, err := blocker.ExecContext(t.Context(), "UNLOCK TABLES"); err != nil {
		t.Fatal(err)
	}
	m.wantEqual(t)
}

func TestSilentlyDeadConnectionsHeal(t *testing.T) {
	t.Parallel()
	m, source, target := proxiedMove(t)
	m.write(t)
	for _, proxy := range []*testbed.Proxy{source, target} {
		proxy.Blackhole()
		proxy.Restore() // The open connections stay dead.
		m.awaitWrites(t)
		m.node.Await(t, "reshard", "the lag to show", func(s testbed.PipelineStatus) bool { return s.Lag == nil || *s.Lag > 1 })
		m.node.Wait(t, "reshard")
	}
	m.settle(t)
}

func TestCommitOfUnknownOutcomeHeals(t *testing.T) {
	t.Parallel()
	m, _, target := proxiedMove(t)
	m.write(t)
	for range 3 {
		select {
		case <-target.DropCommitReply():
		case <-time.After(mysqltest.Patience):
			t.Fatal("the pipeline commits nothing")
		}
		m.node.Wait(t, "reshard")
	}
	m.settle(t)
}

func TestRestartsOfEitherSideHeal(t *testing.T) {
	t.Parallel()
	source, target := mysqltest.Own(t, testbed.Options{}), mysqltest.Own(t, testbed.Options{})
	m := privateMove(t, source, target)
	m.start(t, mysqlEntry(source.DSN("shop")), mysqlEntry(target.DSN("shards")))
	m.write(t)
	target.Kill() // It does not flush at commit, so it may lose what it had acknowledged.
	m.awaitStuck(t, "retrying")
	restartServer(t, target)
	m.awaitWrites(t)
	m.settle(t)

	restartServer(t, source)
	asRoot(t, source, "UPDATE shop.orders SET amount = amount + 1")
	m.wantEqual(t)
}

func TestDeadlockInTheTargetHeals(t *testing.T) {
	t.Parallel()
	source, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.NewDB(t, mysqltest.Shared(t, 1))
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 0), (2, 0)")
	target.Exec(t, "CREATE TABLE ballast (n INT)")
	node := syncertest.Start(t, syncertest.File(t,
		"stores: {old: {mysql: [%q]}, new: {mysql: [%q]}}\npipelines: {p: {from: old, to: new, tables: [t]}}", source.DSN, target.DSN))
	node.Wait(t, "p")

	// InnoDB rolls back the smaller transaction, and the ballast makes that the pipeline's.
	rival, err := target.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer rival.Rollback() //nolint:errcheck // It has ended, unless the test has failed.
	step := func(sql string) {
		t.Helper()
		if _, err := rival.ExecContext(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	step("INSERT INTO ballast SELECT id FROM information_schema.collations; UPDATE t SET v = -1 WHERE id = 2")
	source.Exec(t, "UPDATE t SET v = 7")
	mysqltest.Eventually(t, "the pipeline to hold row 1 and wait for row 2", func() error {
		if target.Value(t, "SELECT COUNT(*) FROM (SELECT id FROM t WHERE id = 1 FOR UPDATE SKIP LOCKED) free") != "0" {
			return errors.New("row 1 is free")
		}
		return nil
	})
	step("UPDATE t SET v = -1 WHERE id = 1") // This can only succeed if the pipeline is the victim.
	if err := rival.Rollback(); err != nil {
		t.Fatal(err)
	}
	node.Wait(t, "p")
	mysqltest.WantEqual(t, testbed.Comparison{Sources: source.Tables("t"), Shards: target.Tables("t")})
}

func TestFullTargetHeals(t *testing.T) {
	t.Parallel()
	// All tables share one file that cannot grow.
	target := mysqltest.Own(t, testbed.Options{Flags: []string{"--innodb-file-per-table=OFF", "--innodb-data-file-path=ibdata1:12M"}})
	source := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	m := newMove(t, source.Table("orders"), target, "shards")
	m.start(t, mysqlEntry(source.DSN), mysqlEntry(target.DSN("shards")))
	asRoot(t, target, "CREATE TABLE shards.ballast (b BLOB)")
	for full := error(nil); full == nil; {
		_, full = target.Admin().ExecContext(t.Context(), "INSERT INTO shards.ballast VALUES (REPEAT('x', 60000))")
	}
	if err := m.book.Backlog(t.Context(), 8000, 1000); err != nil {
		t.Fatal(err)
	}
	wantMentions(t, m.awaitStuck(t, "retrying"), "is full")
	asRoot(t, target, "DROP TABLE shards.ballast")
	m.wantEqual(t)
}
