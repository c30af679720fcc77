package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"syncer/change"
	"syncer/internal/mysqlrow"
	"syncer/internal/mysqlschema"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/random"
	"syncer/loopguard"
	"syncer/position"
	"syncer/sink"
	"syncer/source"
	"syncer/source/mysql/binlog"
)

// chunkRows of items are enough for every loader, and for prepared statements in each.
const chunkRows = 60_000

func item(id int, note string) (key, row change.Row) {
	key = change.NewRow([]byte(strconv.Itoa(id)))
	return key, slices.Clone(key).Append([]byte(note))
}

func chunkOfItems() *sink.Batch {
	b := &sink.Batch{Copying: true}
	g := b.Group(sink.Destination{Table: items})
	for id := range chunkRows {
		key, row := item(id, fmt.Sprint("n", id))
		g.Copy(false, 0, key, row)
	}
	b.Note("cursor", []byte("past the chunk"))
	return b
}

func newLoadTarget(t *testing.T, server *testbed.MySQL, indexes string) *mysqltest.DB {
	db := mysqltest.NewDB(t, server)
	db.Exec(t, "CREATE TABLE items (id INT PRIMARY KEY, note VARCHAR(8)"+indexes+")")
	return db
}

// claimLoadTarget returns a lane to an empty table on the shared server.
func claimLoadTarget(t *testing.T, indexes string) (*mysqltest.DB, *Lane) {
	t.Helper()
	db := newLoadTarget(t, mysqltest.Shared(t, 0), indexes)
	lane, _ := mustClaim(t, db, 1)
	return db, lane
}

// mustLoad runs only the loaders' part of a commit, and counts the rows that they leave to the lane.
func mustLoad(t *testing.T, lane *Lane, b *sink.Batch) (left int) {
	t.Helper()
	parts, err := lane.partsOf(t.Context(), b)
	if err == nil {
		parts, err = lane.load(t.Context(), parts)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range parts {
		left += len(p.writes)
	}
	return left
}

func mustCommit(t *testing.T, lane *Lane, b *sink.Batch) sink.Receipt {
	t.Helper()
	receipt, err := lane.Commit(t.Context(), b)
	if err != nil {
		t.Fatal(err)
	}
	return receipt
}

func wantCopied(t *testing.T, db *mysqltest.DB, rows int) {
	t.Helper()
	if got := db.Value(t, "SELECT COUNT(*) FROM items WHERE note = CONCAT('n', id)"); got != strconv.Itoa(rows) {
		t.Errorf("%s rows are copied, want %d", got, rows)
	}
}

func TestLoadersMarkTheirTransactionsAndLeaveTheStreamToTheLane(t *testing.T) {
	db, lane := claimLoadTarget(t, "")
	from, err := position.Parse(db.Value(t, "SELECT @@gtid_executed"))
	if err != nil {
		t.Fatal(err)
	}
	b := chunkOfItems()
	b.Groups[0].Put(item(7, "streamed"))
	mustCommit(t, lane, b)
	wantCopied(t, db, chunkRows-1)

	ours, theirs := loopguard.New("one"), loopguard.New("another")
	tables := []source.Shard{{Database: db.Name, Table: "items", Of: "items"}, loopguard.Lanes}
	var sizes []int
	ctx, stop := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer stop()
	_ = binlog.Follow(ctx, lane.endpoint, tables, from, func(block change.Block) error {
		for i := range block.Transactions {
			if changes, _, _ := ours.Filter(&block.Transactions[i]); len(changes) > 0 {
				t.Errorf("%d of the pipeline's own changes would be carried back", len(changes))
			}
			if changes, _, _ := theirs.Filter(&block.Transactions[i]); len(changes) > 0 {
				if sizes = append(sizes, len(changes)); string(changes[0].After.Value(1)) == "streamed" {
					stop()
				}
			}
		}
		return nil
	})
	if len(sizes) != maxLoaders+1 || sizes[maxLoaders] != 1 {
		t.Errorf("transactions of %v rows, want one for each loader and then the stream's row", sizes)
	}
	if rows := db.Value(t, "SELECT COUNT(*) FROM _syncer.lanes WHERE db = ''"); rows != "0" {
		t.Errorf("%s markers were left behind", rows)
	}
	mustCommit(t, lane, new(sink.Batch))
	if slices.ContainsFunc(lane.loaders, func(s *loader) bool { return s != nil }) {
		t.Error("a loader outlasts the copy")
	}
}

func TestLaneRowFencesLoaders(t *testing.T) {
	db, lane := claimLoadTarget(t, "")
	db.Exec(t, "UPDATE _syncer.lanes SET epoch=2 WHERE db=DATABASE()")
	if _, err := lane.Commit(t.Context(), chunkOfItems()); !errors.Is(err, errFenced) {
		t.Errorf("got %v, want to be fenced", err)
	}
	wantCopied(t, db, 0)
}

func TestNewLeaderEndsAFrozenLoader(t *testing.T) {
	db, old := claimLoadTarget(t, "")
	mustCommit(t, old, chunkOfItems())
	frozen := old.loaders[maxLoaders-1].begin()
	frozen.sql = loopguard.AppendSideMarker(frozen.sql, old.row, old.epoch, old.number, "frozen")
	if err := frozen.send(t.Context()); err != nil {
		t.Fatal(err)
	}
	old.conn.Close()
	mustClaim(t, db, 2)
	if err := frozen.end(t.Context(), "COMMIT"); err == nil {
		t.Error("the old leader's loader could still commit")
	}
}

func TestLoadersKeepToTheServerOfTheirLane(t *testing.T) {
	db, lane := claimLoadTarget(t, "")
	// The lane's address now leads to a promoted replica, which has the same row for it.
	other := mysqltest.Shared(t, 1)
	mysqltest.NewDB(t, other).Exec(t, "CREATE DATABASE "+db.Name, "CREATE TABLE "+db.Name+".items (id INT PRIMARY KEY, note VARCHAR(8))")
	twin, _ := mustClaim(t, &mysqltest.DB{DSN: other.DSN(db.Name)}, 1)
	if _, err := twin.conn.Exec(t.Context(), []byte("DO RELEASE_ALL_LOCKS()")); err != nil {
		t.Fatal(err)
	}
	lane.endpoint = twin.endpoint
	mustCommit(t, lane, chunkOfItems())
	wantCopied(t, db, chunkRows)
}

func TestRefusedShareFallsToTheLane(t *testing.T) {
	db, lane := claimLoadTarget(t, ", UNIQUE (note)")
	// One row is left from a loader whose lane died, and one is in a copied row's way.
	db.Exec(t, "INSERT INTO items VALUES (5, 'n5'), (-1, 'n40000')")
	b := chunkOfItems()
	b.Groups[0].Patient = true
	if doubts := mustCommit(t, lane, b).Doubts; len(doubts) != 1 || string(doubts[0].Key.Value(0)) != "40000" {
		t.Errorf("doubts are %v, want the refused row", doubts)
	}
	wantCopied(t, db, chunkRows-1)
	if note := db.Value(t, "SELECT note FROM items WHERE id = -1"); note != "n40000" {
		t.Errorf("the row in the way now has %q", note)
	}
}

func TestLoadersLeaveTheLaneOnlyTheRowsThatAreThere(t *testing.T) {
	db, lane := claimLoadTarget(t, ", UNIQUE (note)")
	db.Exec(t, "INSERT INTO items VALUES (5, 'n5'), (20000, 'old'), (40000, 'n40000'), (59999, 'stale')")
	b := chunkOfItems()
	if left := mustLoad(t, lane, b); left != 4 {
		t.Errorf("%d rows are left to the lane, want 4", left)
	}
	wantCopied(t, db, chunkRows-2)
	// As after a crash, the rows that are there now come again.
	mustCommit(t, lane, b)
	wantCopied(t, db, chunkRows)
}

func TestLoadersOverwriteRowsThatNoUniqueKeyProtects(t *testing.T) {
	db, lane := claimLoadTarget(t, "")
	db.Exec(t, "INSERT INTO items VALUES (5, 'n5'), (20000, 'old'), (59999, 'stale')")
	if left := mustLoad(t, lane, chunkOfItems()); left != 0 {
		t.Errorf("%d rows are left to the lane, want none", left)
	}
	wantCopied(t, db, chunkRows)
}

func TestNamesAndDocumentsBeyondASCII(t *testing.T) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, "CREATE TABLE items (id INT PRIMARY KEY, `größe 表\\` VARCHAR(8) CHARACTER SET utf8mb4, doc JSON)")
	def, err := mysqlschema.Describe(t.Context(), db.DB, db.Name, "items")
	if err != nil {
		t.Fatal(err)
	}
	lane, _ := mustClaim(t, db, 1)
	b, shape := new(sink.Batch), def.Shape("items")
	const rows = 101 // Some go as parameters, and the last few as text.
	for id := range rows {
		key, row := item(id, "é'\\😀")
		b.Group(sink.Destination{Table: shape}).Put(key, row.Append([]byte(`["`+strings.Repeat("é😀", 12_000)+`"]`)))
	}
	mustCommit(t, lane, b)
	right := db.Value(t, "SELECT COUNT(*) FROM items WHERE HEX(`größe 表\\`) = 'C3A9275CF09F9880' AND HEX(doc->>'$[0]') = REPEAT('C3A9F09F9880', 12000)")
	if right != strconv.Itoa(rows) || len(lane.prepared) == 0 {
		t.Errorf("%s of %d rows are right, after %d prepared statements", right, rows, len(lane.prepared))
	}
}

func TestCopyNeedsNeitherSpareConnectionsNorPreparedStatements(t *testing.T) {
	db := newLoadTarget(t, mysqltest.Own(t, testbed.Options{Flags: []string{"--max-prepared-stmt-count=0"}}), "")
	db.Exec(t, "CREATE USER few WITH MAX_USER_CONNECTIONS 3", "GRANT ALL ON *.* TO few")
	limited := *db
	limited.DSN = strings.Replace(db.DSN, "root", "few", 1)
	lane, _ := mustClaim(t, &limited, 1)
	mustCommit(t, lane, chunkOfItems())
	wantCopied(t, db, chunkRows)
}

func TestPreparedStatementsStoreEveryTypeExactly(t *testing.T) {
	const columns, rows = 40, 300
	types := random.New(1).Types()
	for some := range slices.Chunk(types, columns) {
		from, to := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.NewDB(t, mysqltest.Shared(t, 0))
		create := "CREATE TABLE items (id INT PRIMARY KEY"
		for i, c := range some {
			create += fmt.Sprintf(", c%d %s", i, c.SQL)
		}
		from.Exec(t, random.Session, create+")")
		to.Exec(t, random.Session, create+")")
		def, err := mysqlschema.Describe(t.Context(), from.DB, from.Name, "items")
		if err != nil {
			t.Fatal(err)
		}
		src := mysqlrow.Source{Database: from.Name, Table: "items", Shape: def.Shape("items")}
		lane, _ := mustClaim(t, to, 1)
		for range 2 { // The second round overwrites the first.
			from.Exec(t, random.Session, "DELETE FROM items", sparseRows(some, rows))
			read, _, err := mysqlrow.Scan(t.Context(), lane.conn, src, mysqlrow.Range{})
			if err != nil {
				t.Fatal(err)
			}
			b := new(sink.Batch)
			for _, row := range read {
				b.Group(sink.Destination{Table: src.Shape}).Put(src.Shape.AppendKey(nil, row), row)
			}
			mustCommit(t, lane, b)
			mysqltest.WantEqual(t, testbed.Comparison{Sources: from.Tables("items"), Shards: to.Tables("items")})
			lane.Close()
			if len(lane.prepared) == 0 {
				t.Fatalf("no statement was prepared for %s", create)
			}
			lane, _ = mustClaim(t, to, lane.epoch+1)
		}
	}
}

// sparseRows leaves most values NULL, so that few rows have one that needs a literal.
func sparseRows(types []random.Type, rows int) string {
	tuples := make([]string, rows)
	for id := range tuples {
		values := []string{strconv.Itoa(id)}
		for i, c := range types {
			if values = append(values, "NULL"); (id+i)%4 == 0 {
				values[i+1] = c.Value()
			}
		}
		tuples[id] = "(" + strings.Join(values, ",") + ")"
	}
	return "INSERT IGNORE INTO items VALUES " + strings.Join(tuples, ",")
}
