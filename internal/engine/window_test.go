package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"syncer/internal/engine"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestStaleChunkLosesToTheStream(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(20))
	read := r.startHeldAt(engine.WindowRead)
	r.from[0].Exec(t,
		"DELETE FROM items WHERE id=7",
		"UPDATE items SET note='second' WHERE id=8",
		"UPDATE items SET id=100 WHERE id=9",
		"UPDATE items SET owner=11 WHERE id=10")
	awaitValue(t, r.to[1], "SELECT COUNT(*) FROM items WHERE id=10", "1")
	read.open()
	r.wantEqual()
}

// The chunk sees row 2 with the code that row 1 has given up, while the target's row 1 still has it.
func TestChunkWaitsForTheStreamToReachIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, "ALTER TABLE items ADD UNIQUE (code)", "INSERT INTO items VALUES (1,0,1,''), (2,0,2,'')")
	opened, read := r.points[engine.WindowOpened], r.points[engine.WindowRead]
	opened.shut(0)
	read.shut(0)
	r.start()
	opened.awaitArrival(t)
	r.from[0].Exec(t, "UPDATE items SET note='streamed' WHERE id=1")
	awaitValue(t, r.to[0], "SELECT COUNT(*) FROM items", "1")
	r.streams[0].shut(0)
	r.from[0].Exec(t, "UPDATE items SET code=3 WHERE id=1", "UPDATE items SET code=1 WHERE id=2")
	opened.open()
	read.awaitArrival(t)
	read.open()
	mysqltest.Eventually(t, "lag shows the held stream", func() error { return lagAbove(r.flow, 0.5) })
	if rows := r.flow.Status().Copy.Rows; rows != 0 {
		t.Fatalf("%d rows of the chunk entered ahead of the stream", rows)
	}
	r.streams[0].open()
	r.wantEqual()
}

func lagAbove(flow *engine.Flow, seconds float64) error {
	if lag := flow.Status().LagSeconds; lag == nil || *lag <= seconds {
		return errors.New("lag is unknown or small")
	}
	return nil
}

// A stopped replica stands for any server on which a delivered event is not yet visible.
func TestWindowWaitsUntilDeliveredEventsAreVisible(t *testing.T) {
	t.Parallel()
	primary := mysqltest.Own(t, testbed.Options{})
	r := &rig{t: t, from: []*mysqltest.DB{mysqltest.NewDB(t, primary)}, to: targets(t, 2)}
	r.from[0].Exec(t, itemsTable, fill(2000))
	replica := mysqltest.Replica(t, primary)
	r.configure(fmt.Sprintf("{dsn: %q, replicas: [%q]}", r.from[0].DSN, replica.DSN(r.from[0].Name)),
		"copy: {from_replica: true, max_replica_lag: 0s}")
	onReplica := func(statement string) {
		if _, err := replica.Admin().ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	read := r.startHeldAt(engine.WindowRead)
	onReplica("STOP REPLICA")
	r.from[0].Exec(t, "DELETE FROM items WHERE id=1999", "UPDATE items SET note='second' WHERE id=2000")
	r.awaitRead(0)
	read.open()
	mysqltest.Eventually(t, "the second chunk waits for the replica", func() error {
		if status := r.flow.Status(); !strings.Contains(status.Activity, "catch up") {
			return fmt.Errorf("%+v", status)
		}
		return nil
	})
	onReplica("START REPLICA")
	r.wantEqual()
}

func TestNoWindowOpensWhileALaneIsAheadOfTheStream(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(20))
	opened := r.points[engine.WindowOpened]
	opened.shut(0)
	r.lanes[1].shut(0)
	r.start()
	opened.awaitArrival(t)
	r.from[0].Exec(t, "UPDATE items SET note='second' WHERE id<=2")
	awaitValue(t, r.to[0], "SELECT COUNT(*) FROM items", "1")
	r.halt()

	r.lanes[1].open()
	opened.shut(0)
	r.streams[0].shut(0)
	r.start()
	mysqltest.Eventually(t, "lag shows the held stream", func() error {
		if status := r.flow.Status(); status.Copy.Estimate == 0 || status.Sources[0].Behind == 0 || r.streams[0].arrived.Load() == 0 {
			return errors.New("not yet")
		}
		return nil
	})
	if opened.arrived.Load() > 0 {
		t.Fatal("a window opened during the replay")
	}
	r.streams[0].open()
	opened.open()
	r.wantEqual()
}

func TestCopyResumesFromTheSlowestLane(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(9000))
	read := r.points[engine.WindowRead]
	read.shut(1)
	r.start()
	awaitCopied := func(lane, rows int) {
		mysqltest.Eventually(t, "the lane has its rows", func() error {
			var n int
			if err := r.to[lane].QueryRowContext(t.Context(), "SELECT COUNT(*) FROM items").Scan(&n); err != nil || n != rows {
				return fmt.Errorf("%d rows: %w", n, err)
			}
			return nil
		})
	}
	awaitCopied(1, 512)
	r.lanes[1].shut(0)
	read.open()
	awaitCopied(0, 4500)
	r.halt()

	r.lanes[1].open()
	before := r.counters.Copied.Load()
	r.start()
	r.wantEqual()
	if again := r.counters.Copied.Load() - before; again != 9000-1024 {
		t.Fatalf("read %d rows again, want all but the first chunk's 1024", again)
	}
}

func TestSchemaChangeVoidsAnOpenWindow(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(20))
	read := r.startHeldAt(engine.WindowRead)
	r.from[0].Exec(t, "ALTER TABLE items RENAME COLUMN note TO remark, ADD COLUMN size INT NOT NULL DEFAULT 4 FIRST")
	r.awaitRead(0)
	read.open()
	r.wantEqual()
}

func TestRecopyRemovesAndRewritesRows(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, "ALTER TABLE items ADD UNIQUE (code)", fill(3000))
	r.start()
	r.wantEqual()
	r.halt()
	r.from[0].Exec(t, "SET sql_log_bin=0",
		"DELETE FROM items WHERE id<=10",
		"UPDATE items SET owner=owner+1 WHERE id BETWEEN 11 AND 20",
		"UPDATE items SET code=-code", "UPDATE items SET code=3002+code",
		"INSERT INTO items VALUES (5000, 1, NULL, 'unlogged')")
	r.orders.Recopy = map[string]string{"items": "once"}
	r.start()
	r.wantEqual()

	r.halt()
	before := r.counters.Copied.Load()
	r.start()
	r.wantEqual()
	if again := r.counters.Copied.Load() - before; again != 0 {
		t.Fatalf("a served order copied %d rows again", again)
	}
}

func TestDroppedShardTableIsCopiedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(50))
	r.start()
	r.wantEqual()
	r.halt()
	r.to[1].Exec(t, "DROP TABLE items")
	r.from[0].Exec(t, "DELETE FROM items WHERE id<=4")
	r.start()
	r.wantEqual()
}
