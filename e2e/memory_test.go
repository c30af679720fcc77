//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

const memoryLimit = 256 << 20

// A flood is a streaming pipeline on servers of its own, which is to get more bytes than it may hold.
type flood struct {
	source, target *mysqltest.DB
	node           *syncertest.Node
}

func newFlood(t *testing.T) flood {
	options := testbed.Options{Flags: []string{"--innodb-buffer-pool-size=512M", "--loose-innodb-redo-log-capacity=512M"}}
	f := flood{source: mysqltest.NewDB(t, mysqltest.Own(t, options)), target: mysqltest.AbsentDB(t, mysqltest.Own(t, options))}
	// Dropping gigabytes is slow, and the servers are about to go.
	t.Cleanup(f.source.Server.Kill)
	t.Cleanup(f.target.Server.Kill)
	f.source.Exec(t, "CREATE TABLE notes (id INT AUTO_INCREMENT PRIMARY KEY, body VARCHAR(4000) CHARSET ascii)")
	f.node = syncertest.NewPlainNode(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q], layout: {notes: {key: id, route: mod, shards: 2, name: "notes_{shard}"}}}
pipelines:
  move: {from: old, to: new, tables: [notes]}
`, f.source.DSN, f.target.DSN))
	f.node.Start(t)
	f.node.Wait(t, "move")
	return f
}

// megabyteInserts returns statements that each add a megabyte of rows.
func megabyteInserts(megabytes int) []string {
	return slices.Repeat([]string{`INSERT INTO notes (body) WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 512)
		SELECT REPEAT(HEX(RANDOM_BYTES(8)), 128) FROM s`}, megabytes)
}

// drain checks that all rows arrive, and that the process never went over the limit.
func (f flood) drain(t *testing.T) {
	if err := f.node.CatchUp(t.Context(), "move"); err != nil {
		t.Fatal(err)
	}
	usage, err := testbed.UsageOf(f.node.PID())
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("peak RSS %d MB", usage.PeakRSS>>20)
	if usage.PeakRSS >= memoryLimit {
		t.Errorf("the peak is over %d MB", memoryLimit>>20)
	}
	mysqltest.WantEqual(t, testbed.Comparison{Sources: f.source.Tables("notes"), Shards: f.target.Tables("notes_0", "notes_1"), Place: testbed.Mod("id", 2)})
}

func hugeTransaction(t *testing.T, megabytes int) {
	f := newFlood(t)
	f.source.Exec(t, slices.Concat([]string{"BEGIN"}, megabyteInserts(megabytes), []string{"COMMIT"})...)
	f.drain(t)
}

func stalledTarget(t *testing.T, megabytes int, stall time.Duration) {
	f := newFlood(t)
	holder, err := f.target.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer testbed.Discard(holder)
	if _, err := holder.ExecContext(t.Context(), "LOCK TABLES notes_0 WRITE"); err != nil {
		t.Fatal(err)
	}
	f.source.Exec(t, megabyteInserts(megabytes)...)
	time.Sleep(stall)
	f.node.Await(t, "move", fmt.Sprint("a lag of ", stall), func(s testbed.PipelineStatus) bool {
		return s.State != "stopped" && (s.Lag == nil || *s.Lag >= stall.Seconds())
	})
	testbed.Discard(holder)
	f.drain(t)
}

func TestTransactionLargerThanMemory(t *testing.T) { hugeTransaction(t, 300) }

func TestStalledTargetDoesNotFillMemory(t *testing.T) { stalledTarget(t, 300, 2*time.Second) }
