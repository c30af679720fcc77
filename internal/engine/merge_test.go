package engine_test

import (
	"fmt"
	"testing"

	"syncer/internal/engine"
)

// The application updates a row, inserts it on its new shard and deletes it on the old.
func TestMovedRowSurvivesEveryArrivalOrder(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]int{"insert, stale update, delete": 0, "update, delete, insert": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newMergeRig(t, itemsTable)
			r.from[0].Exec(t, "INSERT INTO items VALUES (1,0,1,'first')")
			r.start()
			r.wait()
			r.streams[late].shut(0)
			r.from[0].Exec(t, "UPDATE items SET note='second'")
			r.from[1].Exec(t, "INSERT INTO items VALUES (1,1,1,'moved')")
			r.from[0].Exec(t, "DELETE FROM items")
			r.awaitRead(1 - late)
			r.streams[late].open()
			r.wantEqual()
		})
	}
}

func TestMovesAloneKeepNoRow(t *testing.T) {
	t.Parallel()
	r := newMergeRig(t, itemsTable)
	r.from[0].Exec(t, "INSERT INTO items VALUES (1,0,1,'first'), (2,0,2,'first')")
	r.start()
	r.wait()
	for move := range 60 {
		from, to := r.from[move%2], r.from[1-move%2]
		from.Exec(t, "DELETE FROM items WHERE id=1")
		to.Exec(t, fmt.Sprintf("INSERT INTO items VALUES (1,0,1,'move %d'), (2,0,2,'move %[1]d')", move))
		from.Exec(t, "DELETE FROM items")
		to.Exec(t, "UPDATE items SET note=CONCAT(note, ', updated')")
	}
	r.wantEqual()
	const kept = "SELECT COUNT(*) FROM _syncer.kept WHERE db=DATABASE()"
	wantValue(t, r.to[0], kept, "0")

	r.to[0].Exec(t, "UPDATE items SET note='the only copy' WHERE id=1")
	r.from[0].Exec(t, "DELETE FROM items WHERE id=1")
	r.from[1].Exec(t, "INSERT INTO items VALUES (1,0,1,'last')")
	r.wantEqual()
	wantValue(t, r.to[0], kept, "1")
}

// The row moves unchanged before its old shard is copied, so the late delete matches it exactly.
func TestRepairAfterADeleteSurvivesARestart(t *testing.T) {
	t.Parallel()
	r := newMergeRig(t, itemsTable)
	r.from[0].Exec(t, "INSERT INTO items VALUES (1,0,1,'same')")
	opened := r.points[engine.WindowOpened]
	opened.shut(1) // One source may finish its copy; it is then the turn of the repair to be held.
	r.streams[0].shut(0)
	r.points[engine.WindowRead].shut(0)
	r.start()
	opened.awaitArrival(t)
	r.from[1].Exec(t, "INSERT INTO items VALUES (1,0,1,'same')")
	r.from[0].Exec(t, "DELETE FROM items")
	awaitValue(t, r.to[0], "SELECT COUNT(*) FROM items", "1")
	r.streams[0].open()
	awaitValue(t, r.to[0], "SELECT COUNT(*) FROM items", "0")
	r.halt()
	wantValue(t, r.to[0], "SELECT COUNT(*) FROM _syncer.doubts WHERE db=DATABASE()", "1")

	opened.open()
	r.points[engine.WindowRead].open()
	r.start()
	r.wantEqual()
	wantValue(t, r.to[0], "SELECT COUNT(*) FROM _syncer.doubts WHERE db=DATABASE()", "0")
}

func TestRepairTakesWhatTheStreamSaysDuringItsWindow(t *testing.T) {
	t.Parallel()
	r := newMergeRig(t, itemsTable)
	r.from[0].Exec(t, "INSERT INTO items VALUES (1,0,1,'first')")
	r.start()
	r.wait()
	read := r.points[engine.WindowRead]
	read.shut(0)
	r.from[0].Exec(t, "DELETE FROM items")
	read.awaitArrival(t)
	r.from[1].Exec(t, "INSERT INTO items VALUES (1,1,1,'after the read')")
	awaitValue(t, r.to[0], "SELECT COUNT(*) FROM items", "1")
	read.open()
	r.wantEqual()
}

func TestUniqueValueMovesBetweenSources(t *testing.T) {
	t.Parallel()
	r := newMergeRig(t, itemsTable, "ALTER TABLE items ADD UNIQUE (code)")
	r.from[0].Exec(t, "INSERT INTO items VALUES (1,0,1,'')")
	r.from[1].Exec(t, "INSERT INTO items VALUES (2,1,2,'')")
	r.start()
	r.wait()
	r.streams[0].shut(0)
	r.from[0].Exec(t, "UPDATE items SET code=3")
	r.from[1].Exec(t, "UPDATE items SET code=1")
	awaitValue(t, r.to[0], "SELECT COUNT(*) FROM _syncer.doubts WHERE db=DATABASE()", "1")
	wantValue(t, r.to[0], "SELECT GROUP_CONCAT(id, ':', code ORDER BY id) FROM items", "1:1,2:2")
	r.streams[0].open()
	r.wantEqual()
}

func TestTwoSourcesThatKeepARowStop(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ second, message string }{
		"one key":          {"(1,1,2,'second')", "two source shards keep holding this key"},
		"one unique value": {"(2,1,1,'second')", "row id=2 and row id=1 hold the same value"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newMergeRig(t, itemsTable, "ALTER TABLE items ADD UNIQUE (code)")
			r.from[0].Exec(t, "INSERT INTO items VALUES (1,0,1,'first')")
			r.start()
			r.wait()
			r.from[1].Exec(t, "INSERT INTO items VALUES "+c.second, "UPDATE items SET note='third'")
			_ = r.wantEnd(c.message, "id=1")
			wantValue(t, r.to[0], "SELECT GROUP_CONCAT(id, ':', note) FROM items", "1:first")

			r.from[0].Exec(t, "DELETE FROM items")
			r.start()
			r.wantEqual()
		})
	}
}
