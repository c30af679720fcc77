package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A stock is two small tables, items and tags, on their way to another database.
type stock struct{ from, to *mysqltest.DB }

const stockRows = 500

func newStock(t *testing.T, source *testbed.MySQL) stock {
	s := stock{mysqltest.NewDB(t, source), mysqltest.NewDB(t, mysqltest.Shared(t, 1))}
	s.from.Exec(t, "CREATE TABLE items (id INT PRIMARY KEY, n INT)", "CREATE TABLE tags LIKE items",
		fmt.Sprintf("INSERT INTO items WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM c WHERE i<%d) SELECT i, i FROM c", stockRows),
		"INSERT INTO tags SELECT * FROM items")
	return s
}

// file describes the pipeline "move" with the given keys besides its stores.
func (s stock) file(t *testing.T, keys string) string {
	return syncertest.File(t, "stores:\n  old: {mysql: [%q]}\n  new: {mysql: [%q]}\npipelines:\n  move: {from: old, to: new, %s}\n", s.from.DSN, s.to.DSN, keys)
}

func (s stock) wantEqual(t *testing.T, n *syncertest.Node, tables ...string) {
	t.Helper()
	n.Wait(t, "move")
	for _, table := range tables {
		mysqltest.WantEqual(t, testbed.Comparison{Sources: s.from.Tables(table), Shards: s.to.Tables(table)})
	}
}

func wantCopied(t *testing.T, n *syncertest.Node, want float64) {
	t.Helper()
	if got := metric(t, n, "syncer_copied_rows_total"); got != want {
		t.Errorf("%v rows were copied, want %v", got, want)
	}
}

func TestPauseHoldsAcrossARestartUntilResume(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.Start(t, s.file(t, "tables: [items]"))
	n.Wait(t, "move")
	n.Run(t, "pause", "move").Want(t, 0)
	s.from.Exec(t, "UPDATE items SET n=-1 WHERE id=1")
	wantMentions(t, n.Run(t, "wait", "move").Want(t, 1).Stderr, "syncer resume move")

	n.Kill()
	wantMentions(t, n.Once(t).Want(t, 1).Stderr, "paused")
	n.Start(t)
	if status := n.AwaitState(t, "move", "paused"); status.Lag != nil {
		t.Errorf("the lag is %v while paused", *status.Lag)
	}
	wantValue(t, s.to, "SELECT n FROM items WHERE id=1", "1")
	n.Run(t, "resume", "move").Want(t, 0)
	s.wantEqual(t, n, "items")
	wantCopied(t, n, 0)
}

func TestRecopyMendsOnlyTheNamedTable(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.Start(t, s.file(t, "tables: [items, tags]"))
	n.Wait(t, "move")
	for _, table := range []string{"items", "tags"} {
		s.to.Exec(t, "INSERT INTO "+table+" VALUES (-5, 0), (9999, 0)", "DELETE FROM "+table+" WHERE id=7", "UPDATE "+table+" SET n=0 WHERE id=8")
	}
	wantMentions(t, n.Run(t, "recopy", "move", "item").Want(t, 2).Stderr, `did you mean "items"`)
	n.Run(t, "recopy", "move", "items").Want(t, 0)
	s.wantEqual(t, n, "items")
	wantValue(t, s.to, "SELECT COUNT(*) FROM tags WHERE n=0", "3")
	n.Run(t, "recopy", "move").Want(t, 0)
	s.wantEqual(t, n, "items", "tags")

	n.Stop(t)
	n.Start(t)
	n.Wait(t, "move")
	wantCopied(t, n, 0)
}

func TestAddedTableIsTheOnlyOneCopied(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.NewNode(t, s.file(t, "tables: [items]"))
	n.Once(t).Want(t, 0)
	s.from.Exec(t, "DELETE FROM items WHERE id=1")
	n.File = s.file(t, "tables: [items, tags]")
	n.Start(t)
	s.wantEqual(t, n, "items", "tags")
	wantCopied(t, n, stockRows)
}

func TestChangedLayoutIsRefused(t *testing.T) {
	t.Parallel()
	const file = "stores:\n  old: {mysql: [%q]}\n  new: {mysql: [%q], layout: {items: {key: %s, route: mod, shards: 2}}}\npipelines:\n  move: {from: old, to: new, tables: [items]}\n"
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.NewNode(t, syncertest.File(t, file, s.from.DSN, s.to.DSN, "id"))
	n.Once(t).Want(t, 0)
	s.from.Exec(t, "UPDATE items SET n=n+1")

	changed := syncertest.File(t, file, s.from.DSN, s.to.DSN, "n")
	wantMentions(t, syncertest.Run(t, "check", changed).Want(t, 1).Stdout, "put the earlier layout back")
	filtered := syncertest.File(t, strings.Replace(file, "[items]", "[{name: items, filter: n > 1}]", 1), s.from.DSN, s.to.DSN, "id")
	wantMentions(t, syncertest.Run(t, "check", filtered).Want(t, 1).Stdout, "syncer recopy move items")
	if out := syncertest.Run(t, "check", n.File).Want(t, 0).Stdout; strings.Contains(out, "will stop") {
		t.Errorf("of the unchanged file, check says %s", out)
	}
	n.File = changed
	for _, attempt := range []*syncertest.Node{n, syncertest.NewNode(t, changed)} {
		wantMentions(t, attempt.Once(t).Want(t, 1).Stderr, "layout")
		wantValue(t, s.to, "SELECT COUNT(*) FROM items_0 WHERE n=id", "250")
	}
	n.File = syncertest.File(t, file, s.from.DSN, s.to.DSN, "id")
	n.Once(t).Want(t, 0)
	mysqltest.WantEqual(t, testbed.Comparison{Sources: s.from.Tables("items"), Shards: s.to.Tables("items_0", "items_1"), Place: testbed.Mod("id", 2)})
}

func TestEmptyOrStaleDataDirectoryCarriesOn(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.NewNode(t, s.file(t, "tables: [items]"))
	n.Once(t).Want(t, 0)
	backup := filepath.Join(t.TempDir(), "backup")
	if err := os.CopyFS(backup, os.DirFS(n.DataDir())); err != nil {
		t.Fatal(err)
	}
	n.Start(t)
	n.Wait(t, "move")
	n.Run(t, "recopy", "move").Want(t, 0)
	n.Wait(t, "move")

	for _, replacement := range []string{t.TempDir(), backup} {
		n.Kill()
		s.from.Exec(t, "UPDATE items SET n=n+1", "DELETE FROM items ORDER BY id LIMIT 3")
		if err := os.RemoveAll(n.DataDir()); err != nil {
			t.Fatal(err)
		}
		if err := os.CopyFS(n.DataDir(), os.DirFS(replacement)); err != nil {
			t.Fatal(err)
		}
		n.Start(t)
		s.wantEqual(t, n, "items")
		wantCopied(t, n, 0)
	}
}

func TestStoppedPipelineLeavesTheOthersRunningUntilItsStatementIsDecided(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.Start(t, s.file(t, "tables: [items]}\n  other: {from: old, to: new, tables: [tags]"))
	n.Wait(t, "move")
	wantMentions(t, n.Run(t, "ddl", "move", "apply").Want(t, 1).Stderr, "holds no statement")
	s.from.Exec(t, "TRUNCATE items", "UPDATE tags SET n=0")
	n.AwaitState(t, "move", "stopped")
	n.Wait(t, "other")
	wantValue(t, s.to, "SELECT SUM(n) FROM tags", "0")
	wantMentions(t, n.Run(t, "status").Want(t, 1).Stdout, "stopped", "streaming", "syncer ddl move")
	n.Run(t, "status", "other").Want(t, 0)

	n.Stop(t)
	s.from.Exec(t, "UPDATE tags SET n=1")
	wantMentions(t, n.Once(t).Want(t, 1).Stderr, "pipeline move is stopped")
	wantValue(t, s.to, "SELECT MIN(n) FROM tags", "1")
	wantValue(t, s.to, "SELECT COUNT(*) FROM items", fmt.Sprint(stockRows))

	n.Start(t)
	n.AwaitState(t, "move", "stopped")
	wantMentions(t, n.Run(t, "ddl", "move").Want(t, 0).Stdout, "TRUNCATE")
	n.Run(t, "ddl", "move", "apply", "--statement", "another").Want(t, 1)
	n.Run(t, "ddl", "move", "apply").Want(t, 0)
	s.wantEqual(t, n, "items")
}

func TestWaitFollowsAChainToItsHead(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	last := mysqltest.AbsentDB(t, mysqltest.Shared(t, 0))
	n := syncertest.Start(t, syncertest.File(t, `
stores: {a: {mysql: [%q]}, b: {mysql: [%q]}, c: {mysql: [%q]}}
pipelines:
  second: {from: b, to: c, tables: [items]}
  first: {from: a, to: b, tables: [items], copy: {rows_per_second: 500}}
`, s.from.DSN, s.to.DSN, last.DSN))
	n.Wait(t, "second")
	mysqltest.WantEqual(t, testbed.Comparison{Sources: s.from.Tables("items"), Shards: last.Tables("items")})
	n.Run(t, "pause", "first").Want(t, 0)
	wantMentions(t, n.Run(t, "wait", "second").Want(t, 1).Stderr, "fed by first", "paused")
}

func TestUnreachableServerEndsOnceButNotAPlainRun(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	proxy := mysqltest.Proxy(t, s.from.Server)
	proxy.Refuse()
	behindProxy := *s.from
	behindProxy.DSN = proxy.DSN(s.from.Name)
	n := syncertest.NewNode(t, stock{&behindProxy, s.to}.file(t, "tables: [items]"))
	n.Run(t, "status").Want(t, 3)
	n.Once(t).Want(t, 3)
	n.Start(t)
	wantMentions(t, n.AwaitState(t, "move", "retrying").Error, proxy.Addr())
	proxy.Restore()
	s.wantEqual(t, n, "items")
}

func TestLagAndPositionAreTruthful(t *testing.T) {
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.Start(t, s.file(t, "tables: [items]"))
	n.Wait(t, "move")
	idle := func(status testbed.PipelineStatus) bool { return status.Lag != nil && *status.Lag == 0 }
	n.Await(t, "move", "no lag on an idle source", idle)

	blocker, err := s.to.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := blocker.ExecContext(t.Context(), "UPDATE items SET n=0 WHERE id=1"); err != nil {
		t.Fatal(err)
	}
	s.from.Exec(t, "UPDATE items SET n=-1 WHERE id=1")
	committed := s.from.Value(t, "SELECT @@gtid_executed")
	stored := func() string {
		position, err := getJSON[struct {
			Sources []struct{ Name, Applied string }
			Shards  []struct{ Checkpoint map[string]string }
		}](t.Context(), n.URL()+"/v1/pipelines/move/position")
		if err != nil {
			t.Fatal(err)
		}
		source := position.Sources[0]
		return fmt.Sprintf("SELECT GTID_SUBSET(%q, %q) + GTID_SUBSET(%[1]q, %[3]q)", committed, source.Applied, position.Shards[0].Checkpoint[source.Name])
	}
	n.Await(t, "move", "the lag to grow", func(status testbed.PipelineStatus) bool { return status.Lag != nil && *status.Lag > 1 })
	wantValue(t, s.from, stored(), "0")
	for _, name := range []string{"syncer_lag_seconds", "syncer_source_lag_seconds", "syncer_shard_lag_seconds"} {
		if lag := metric(t, n, name); lag < 1 {
			t.Errorf("%s is %v while the target is stuck", name, lag)
		}
	}
	if err := blocker.Rollback(); err != nil {
		t.Fatal(err)
	}
	s.wantEqual(t, n, "items")
	wantValue(t, s.from, stored(), "2")
	n.Await(t, "move", "no lag again", idle)
}

func TestStatusWatchOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.Start(t, s.file(t, "tables: [items]"))
	watch := n.Command(t.Context(), "status", "move", "--watch", "--json")
	out, err := watch.StdoutPipe()
	if err == nil {
		err = watch.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	awaitLine := func(phrase string) {
		for range int(mysqltest.Patience.Seconds()) {
			if lines.Scan() && strings.Contains(lines.Text(), phrase) {
				return
			}
		}
		t.Fatalf("the watch never showed %s", phrase)
	}
	awaitLine(`"state":"streaming"`)
	n.Stop(t)
	n.Start(t)
	n.Wait(t, "move")
	n.Run(t, "pause", "move").Want(t, 0)
	awaitLine(`"state":"paused"`)
	if err := watch.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := watch.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
