package mysql

import (
	"errors"
	"strings"
	"testing"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/testbed/mysqltest"
	"syncer/route"
	"syncer/sink"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

var items = &change.Table{Name: "items", Key: []int{0},
	Columns: []change.Column{{Name: "id", Kind: change.Int}, {Name: "note", Kind: change.Text, Charset: "utf8mb4"}}}

func newTarget(t *testing.T) *mysqltest.DB {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, "CREATE TABLE items (id INT PRIMARY KEY, note VARCHAR(8) CHARACTER SET latin1)")
	return db
}

func claim(t *testing.T, db *mysqltest.DB, epoch uint64) (*Lane, sink.State, error) {
	t.Helper()
	endpoint, err := mysqlconn.ParseEndpoint(db.DSN, mysqlconn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pool := endpoint.Pool()
	lane := NewLane(Config{Pipeline: "it's", Endpoint: endpoint, Pool: pool, Shards: map[string][]route.Shard{"items": {{Table: "items"}}}})
	t.Cleanup(func() { lane.Close(); _ = pool.Close() })
	state, err := lane.Claim(t.Context(), sink.Owner{Identity: "one", Epoch: epoch})
	return lane, state, err
}

func mustClaim(t *testing.T, db *mysqltest.DB, epoch uint64) (*Lane, sink.State) {
	t.Helper()
	lane, state, err := claim(t, db, epoch)
	if err != nil {
		t.Fatal(err)
	}
	return lane, state
}

func batchOf(note string) *sink.Batch {
	b := new(sink.Batch)
	b.Group(sink.Destination{Table: items}).Put(change.NewRow([]byte("1")), change.NewRow([]byte("1"), []byte(note)))
	b.Note("who's", []byte(note))
	return b
}

func TestNewLeaderEndsAFrozenTransaction(t *testing.T) {
	db := newTarget(t)
	old, _ := mustClaim(t, db, 1)
	if _, err := old.Commit(t.Context(), batchOf("kept")); err != nil {
		t.Fatal(err)
	}
	frozen := batchOf("frozen")
	parts, err := old.partsOf(t.Context(), frozen)
	if err == nil {
		_, err = old.try(t.Context(), frozen, parts, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	_, state := mustClaim(t, db, 2)
	if _, err := old.conn.Exec(t.Context(), []byte("COMMIT")); err == nil {
		t.Error("the old leader could still commit")
	}
	if row, note := db.Value(t, "SELECT note FROM items"), string(state.Notes["who's"]); row != "kept" || note != "kept" {
		t.Errorf("row is %q and note %q, want what was committed", row, note)
	}
}

func TestLaneRowFencesAWriterThatSurvived(t *testing.T) {
	for name, advance := range map[string]string{"epoch": "epoch=2", "commit number": "commit_number=commit_number+1"} {
		t.Run(name, func(t *testing.T) {
			db := newTarget(t)
			lane, _ := mustClaim(t, db, 1)
			db.Exec(t, "UPDATE _syncer.lanes SET "+advance+" WHERE db=DATABASE()")
			if _, err := lane.Commit(t.Context(), batchOf("late")); !errors.Is(err, errFenced) {
				t.Errorf("got %v, want to be fenced", err)
			}
			if rows := db.Value(t, "SELECT COUNT(*) FROM items"); rows != "0" {
				t.Errorf("%s rows were written", rows)
			}
		})
	}
}

func TestOlderEpochCannotClaimOrDisturb(t *testing.T) {
	db := newTarget(t)
	lane, _ := mustClaim(t, db, 5)
	for _, epoch := range []uint64{4, 5} {
		if _, _, err := claim(t, db, epoch); !errors.Is(err, errFenced) {
			t.Errorf("epoch %d: got %v, want to be fenced", epoch, err)
		}
	}
	if _, err := lane.Commit(t.Context(), batchOf("fine")); err != nil {
		t.Error(err)
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	db := newTarget(t)
	mustClaim(t, db, 1)
	db.Exec(t, "UPDATE _syncer.lanes SET format=format+1 WHERE db=DATABASE()")
	if _, _, err := claim(t, db, 2); !errors.As(err, new(fault.Problem)) || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestRefusalNamesTheRowButNotItsValues(t *testing.T) {
	for _, value := range []string{"a secret that is too long", "秘密"} {
		lane, _ := mustClaim(t, newTarget(t), 1)
		_, err := lane.Commit(t.Context(), batchOf(value))
		if err == nil || fault.IsTransient(err) {
			t.Fatalf("got %v, want a stop", err)
		}
		if text := err.Error(); !strings.Contains(text, "row id=1") || !strings.Contains(text, "'note'") ||
			strings.Contains(text, "secret") || strings.Contains(text, `\xE7`) {
			t.Errorf("got %q", text)
		}
	}
}
