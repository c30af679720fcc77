package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestCopyRateChangesWhileRunning(t *testing.T) {
	s := newStock(t, mysqltest.Shared(t, 0))
	n := syncertest.Start(t, s.file(t, "tables: [items], copy: {rows_per_second: 1}"))
	n.AwaitState(t, "move", "copying")
	n.Run(t, "wait", "move", "--timeout", "500ms").Want(t, 1)
	epoch := metric(t, n, "syncer_epoch")
	wantMentions(t, n.Run(t, "rate", "move", "100000").Want(t, 0).Stdout, "100000 rows a second")
	s.wantEqual(t, n, "items")
	if metric(t, n, "syncer_epoch") != epoch {
		t.Error("the new rate restarted the pipeline")
	}
	wantMentions(t, n.Run(t, "rate", "move", "default").Want(t, 0).Stdout, "at most 1 rows")
}

// wantResting checks that the copy says why it rests, reads nothing, and lets changes through.
func (s stock) wantResting(t *testing.T, n *syncertest.Node, reason string) {
	t.Helper()
	awaitOutput(t, n, reason, "status")
	s.from.Exec(t, "INSERT INTO items SELECT MAX(id)+1, 0 FROM items")
	mysqltest.AwaitEqual(t, testbed.Comparison{Sources: s.from.Tables("items"), Shards: s.to.Tables("items"), Where: "n=0"})
	wantCopied(t, n, 0)
}

func TestCopyKeepsToItsHours(t *testing.T) {
	t.Parallel()
	s := newStock(t, mysqltest.Shared(t, 0))
	within := func(from, to time.Duration) string {
		now := time.Now().UTC()
		return s.file(t, fmt.Sprintf(`tables: [items], copy: {hours: "%s-%s", time_zone: UTC}`, now.Add(from).Format("15:04"), now.Add(to).Format("15:04")))
	}
	n := syncertest.Start(t, within(2*time.Hour, 3*time.Hour))
	s.wantResting(t, n, "outside the allowed hours")
	n.Stop(t)
	n.File = within(-time.Hour, time.Hour)
	n.Start(t)
	s.wantEqual(t, n, "items")
}

func TestCopyRestsWhileTheSourceIsBusy(t *testing.T) {
	s := newStock(t, mysqltest.Shared(t, 0))
	holder, err := s.from.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := holder.ExecContext(t.Context(), "UPDATE tags SET n=0 WHERE id=1"); err != nil {
		t.Fatal(err)
	}
	const busy = 16
	var waiters sync.WaitGroup
	for range busy {
		waiters.Go(func() {
			_, _ = s.from.ExecContext(context.WithoutCancel(t.Context()), "UPDATE tags SET n=n+1 WHERE id=1")
		})
	}
	mysqltest.Eventually(t, "the source to be busy", func() error {
		if got := s.from.Value(t, "SELECT COUNT(*) FROM information_schema.processlist WHERE db=DATABASE() AND info LIKE 'UPDATE%'"); got != fmt.Sprint(busy) {
			return fmt.Errorf("%s are waiting", got)
		}
		return nil
	})
	n := syncertest.Start(t, s.file(t, "tables: [items], copy: {max_threads_running: 12}"))
	s.wantResting(t, n, "threads")
	if err := holder.Rollback(); err != nil {
		t.Fatal(err)
	}
	waiters.Wait()
	s.wantEqual(t, n, "items")
}

func TestCopyReadsAReplicaAndRestsWhileItLags(t *testing.T) {
	t.Parallel()
	primary := mysqltest.Own(t, testbed.Options{})
	s := newStock(t, primary)
	replica := mysqltest.Replica(t, primary)
	asRoot(t, replica, "STOP REPLICA SQL_THREAD; CHANGE REPLICATION SOURCE TO SOURCE_DELAY=3600; START REPLICA SQL_THREAD")
	s.from.Exec(t, "UPDATE items SET n=-1 WHERE id=1")
	time.Sleep(2500 * time.Millisecond) // The replica's lag is counted in whole seconds.

	rowsRead := func(server *testbed.MySQL) (rows int) {
		err := server.Admin().QueryRowContext(t.Context(), "SELECT IFNULL(SUM(count_fetch), 0) FROM performance_schema.table_io_waits_summary_by_table "+
			"WHERE object_schema=? AND object_name='tags'", s.from.Name).Scan(&rows)
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	n := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [{dsn: %q, replicas: [%q]}]}
  new: {mysql: [%q]}
pipelines:
  move: {from: old, to: new, tables: [items, tags], copy: {from_replica: true, max_replica_lag: 1s}}
`, s.from.DSN, replica.DSN(s.from.Name), s.to.DSN))
	s.wantResting(t, n, "replica")
	asRoot(t, replica, "STOP REPLICA SQL_THREAD; CHANGE REPLICATION SOURCE TO SOURCE_DELAY=0; START REPLICA SQL_THREAD")
	n.Wait(t, "move")
	if onPrimary, onReplica := rowsRead(primary), rowsRead(replica); onPrimary >= stockRows || onReplica < stockRows {
		t.Errorf("of %d rows, %d were read on the primary and %d on the replica", stockRows, onPrimary, onReplica)
	}
	s.wantEqual(t, n, "items", "tags")
}
