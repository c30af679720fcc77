package engine_test

import (
	"errors"
	"fmt"
	"testing"

	"syncer/internal/engine"
	"syncer/internal/fault"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/sink"
)

// countWrites makes a target count the rows that are written to it from now on.
func countWrites(t *testing.T, db *mysqltest.DB) {
	db.Exec(t, "CREATE TABLE writes (n INT)", "INSERT INTO writes VALUES (0)",
		"CREATE TRIGGER count_writes BEFORE INSERT ON items FOR EACH ROW UPDATE writes SET n=n+1")
}

func TestLaneSkipsWhatItHasWhileAnotherReplays(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(2))
	r.start()
	r.wait()
	r.lanes[1].shut(0)
	r.from[0].Exec(t, "UPDATE items SET note='second'", "UPDATE items SET note='third'")
	awaitValue(t, r.to[0], "SELECT note FROM items", "third")
	r.halt()
	wantValue(t, r.to[1], "SELECT note FROM items", "first")

	countWrites(t, r.to[0])
	r.lanes[1].open()
	r.start()
	r.wantEqual()
	wantValue(t, r.to[0], "SELECT n FROM writes", "0")
}

func TestCommitOfUnknownOutcomeIsNotRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable)
	r.start()
	r.wait()
	countWrites(t, r.to[0])
	r.afterCommit.Store(new(func(_ int, b *sink.Batch) error {
		if len(b.Groups) == 0 {
			return nil
		}
		return errors.New("reply lost")
	}))
	r.from[0].Exec(t, "INSERT INTO items VALUES (1, 0, 1, '')")
	_ = r.wantEnd("reply lost")
	r.afterCommit.Store(nil)
	r.start()
	r.wantEqual()
	wantValue(t, r.to[0], "SELECT n FROM writes", "1")
}

// Everything after the first statement is folded into one batch behind the held commit.
func TestFoldedBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, "CREATE TABLE items (id VARCHAR(9) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, owner INT NOT NULL, code INT, note TEXT, UNIQUE (code))",
		"INSERT INTO items VALUES ('a',0,1,''), ('b',0,2,''), ('c',0,3,''), ('d',0,4,''), ('e',0,5,'')")
	r.start()
	r.wait()
	r.to[0].Exec(t, "INSERT INTO items VALUES ('early',0,NULL,'as a dual write would put it')")
	r.lanes[0].shut(0)
	r.from[0].Exec(t, "UPDATE items SET note='held' WHERE id='e'")
	r.lanes[0].awaitArrival(t)
	r.from[0].Exec(t,
		"UPDATE items SET code=0 WHERE id='a'", "UPDATE items SET code=1 WHERE id='b'", "UPDATE items SET code=2 WHERE id='a'",
		"UPDATE items SET id='C' WHERE id='c'", "UPDATE items SET id='ç' WHERE id='c'",
		"UPDATE items SET owner=1 WHERE id='d'", "UPDATE items SET owner=2 WHERE id='d'",
		"INSERT INTO items VALUES ('early',0,NULL,'')", "DELETE FROM items WHERE id='early'")
	r.awaitRead(0)
	r.lanes[0].open()
	r.wantEqual()
}

func TestUniqueConflictStopsAndKeepsBothRows(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, "ALTER TABLE items ADD UNIQUE by_code (code)", fill(4))
	r.start()
	r.wait()
	r.to[0].Exec(t, "INSERT INTO items VALUES (50, 0, 7771, 'not ours')")
	r.from[0].Exec(t, "UPDATE items SET code=7771 WHERE id=2")
	if err := r.wantEnd("row id=2 and row id=50", "by_code"); fault.IsTransient(err) {
		t.Fatal("the conflict is marked transient")
	}
	wantValue(t, r.to[0], "SELECT GROUP_CONCAT(id, ':', code ORDER BY id) FROM items", "2:2,4:4,50:7771")
	r.to[0].Exec(t, "DELETE FROM items WHERE id=50")
	r.start()
	r.wantEqual()
}

func TestUnroutableRowStopsBeforeItsTransaction(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, "ALTER TABLE items MODIFY owner INT NULL")
	r.start()
	r.wait()
	r.from[0].Exec(t, "INSERT INTO items VALUES (1,0,1,'')", "INSERT INTO items VALUES (2,0,2,''), (3,NULL,3,'')")
	_ = r.wantEnd("row id=3", "NULL", "syncer recopy move items")
	wantValue(t, r.to[0], "SELECT GROUP_CONCAT(id) FROM items", "1")

	r.from[0].Exec(t, "UPDATE items SET owner=1 WHERE id=3")
	r.orders.Recopy = map[string]string{"items": "once"}
	r.start()
	r.wantEqual()
}

func TestLargeTransactionResumesInTheMiddle(t *testing.T) {
	t.Parallel()
	const rows = 400
	r := newRig(t, itemsTable)
	r.start()
	r.wait()
	countWrites(t, r.to[0])
	r.streams[0].shut(1)
	r.from[0].Exec(t, fmt.Sprintf("INSERT INTO items WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n<%d) "+
		"SELECT n, 0, n, REPEAT('x', 50000) FROM s", rows))
	r.streams[0].awaitArrival(t)
	awaitValue(t, r.to[0], fmt.Sprintf("SELECT COUNT(*) BETWEEN 1 AND %d FROM items", rows-1), "1")
	r.halt()
	r.streams[0].open()
	r.start()
	r.wantEqual()
	wantValue(t, r.to[0], "SELECT n FROM writes", fmt.Sprint(rows))
}

// A prepared XA transaction is a fact of the whole server, so these tests have their own.
func TestXAAcrossStartAndRestart(t *testing.T) {
	t.Parallel()
	r := &rig{t: t, from: []*mysqltest.DB{mysqltest.NewDB(t, mysqltest.Own(t, testbed.Options{}))}, to: targets(t, 2)}
	r.configure(quote(r.from), "")
	prepare := func(xid, statement string) {
		r.from[0].Exec(t, "XA START '"+xid+"'", statement, "XA END '"+xid+"'", "XA PREPARE '"+xid+"'")
	}
	r.from[0].Exec(t, itemsTable, fill(10))
	prepare("early", "DELETE FROM items WHERE id=1")
	r.start()
	r.wantEqual()
	r.from[0].Exec(t, "XA COMMIT 'early'")
	if err := r.wantEnd("copying again"); !fault.IsTransient(err) {
		t.Fatal("an unseen XA commit needs a person")
	}
	r.start()
	r.wantEqual()

	prepare("kept", "UPDATE items SET note='kept' WHERE id IN (2, 3)")
	prepare("undone", "DELETE FROM items WHERE id IN (4, 5)")
	r.from[0].Exec(t, "UPDATE items SET note='between' WHERE id IN (6, 7)")
	r.wantEqual()
	r.halt()
	r.from[0].Exec(t, "XA COMMIT 'kept'", "XA ROLLBACK 'undone'")
	r.start()
	r.wantEqual()
}

// With both ends on one server, every saved position is itself a transaction in the stream.
func TestIdleLaneSavesItsPositionAndThenFallsQuiet(t *testing.T) {
	t.Parallel()
	server := mysqltest.Own(t, testbed.Options{})
	r := &rig{t: t, from: []*mysqltest.DB{mysqltest.NewDB(t, server)}, to: []*mysqltest.DB{mysqltest.NewDB(t, server), mysqltest.NewDB(t, server)}}
	r.configure(quote(r.from), "")
	r.from[0].Exec(t, itemsTable, fill(10), "CREATE TABLE other (id INT PRIMARY KEY)")
	r.start()
	r.wantEqual()
	r.from[0].Exec(t, "INSERT INTO other VALUES (1)")
	unrelated := r.from[0].Value(t, "SELECT @@gtid_executed")
	awaitValue(t, r.from[0], fmt.Sprintf(`SELECT MIN(GTID_SUBSET('%s', checkpoint->>'$."0".done')) FROM _syncer.lanes`, unrelated), "1")

	r.wait() // Saves whatever is still worth saving.
	r.awaitRead(0)
	commits := r.counters.Commits.Load()
	r.wait()
	if more := r.counters.Commits.Load() - commits; more != 0 {
		t.Fatalf("markers alone caused %d more commits", more)
	}
	mysqltest.Eventually(t, "lag is zero", func() error {
		if status := r.flow.Status(); status.LagSeconds == nil || *status.LagSeconds != 0 || status.Phase != engine.Streaming {
			return fmt.Errorf("%+v", status)
		}
		return nil
	})
}

func TestLagGrowsWhileALaneIsStuck(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable)
	r.start()
	r.wait()
	r.lanes[1].shut(0)
	r.from[0].Exec(t, "INSERT INTO items VALUES (1,1,1,'')")
	mysqltest.Eventually(t, "lag grows", func() error { return lagAbove(r.flow, 0.5) })
	if behind := r.flow.Status().Sources[0].Behind; behind == 0 {
		t.Fatal("no transaction is counted as behind")
	}
	r.lanes[1].open()
	r.wantEqual()
}
