package mysql

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/sink"
)

func TestRoutineRepairsPushOutNoDamagedRow(t *testing.T) {
	db := newTarget(t)
	db.Exec(t, "INSERT INTO items VALUES (1,'damaged'),(2,'first'),(3,'second'),(4,'last')")
	lane, _ := mustClaim(t, db, 1)
	remove := func(id string, damage bool) {
		b := new(sink.Batch)
		b.Group(sink.Destination{Table: items}).Force(sink.NoOrigin, sink.Doubt{Key: change.NewRow([]byte(id)), Damage: damage}, nil)
		if _, err := lane.Commit(t.Context(), b); err != nil {
			t.Fatal(err)
		}
	}
	remove("1", true)
	remove("2", false)
	remove("3", false)
	db.Exec(t, fmt.Sprintf("UPDATE _syncer.kept SET number=%d WHERE %s AND image LIKE '%%second'", keptRows, lane.row))
	remove("4", false)

	endpoint, err := mysqlconn.ParseEndpoint(db.DSN, mysqlconn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var notes []string
	err = ReadKept(t.Context(), endpoint, "it's", time.Unix(0, 0), func(k Kept) error {
		notes = append(notes, *k.Values["note"])
		return nil
	})
	if err != nil || !slices.Equal(notes, []string{"damaged", "second", "last"}) {
		t.Fatalf("kept %v, %v", notes, err)
	}
}

func TestDroppedKeptTableComesBack(t *testing.T) {
	db := newTarget(t)
	db.Exec(t, "INSERT INTO items VALUES (1,'damaged')")
	b := new(sink.Batch)
	b.Group(sink.Destination{Table: items}).Force(sink.NoOrigin, sink.Doubt{Key: change.NewRow([]byte("1"))}, nil)
	lane, _ := mustClaim(t, db, 1)
	db.Exec(t, "DROP TABLE _syncer.kept")
	if _, err := lane.Commit(t.Context(), b); !fault.IsTransient(err) {
		t.Fatalf("a repair with nowhere to keep its row gave %v", err)
	}
	lane, _ = mustClaim(t, db, 2)
	if _, err := lane.Commit(t.Context(), b); err != nil || db.Value(t, "SELECT COUNT(*) FROM _syncer.kept") != "1" {
		t.Fatalf("the row was not kept: %v", err)
	}
}
