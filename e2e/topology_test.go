package e2e

import (
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestEveryTopologyUnderWrites(t *testing.T) {
	t.Parallel()
	type side struct {
		shards  int
		servers []int
	}
	for name, c := range map[string]struct{ from, to side }{
		"one to one":             {side{1, []int{0}}, side{1, []int{1}}},
		"one to many":            {side{1, []int{0}}, side{8, []int{1, 1}}},
		"many to one":            {side{4, []int{0, 1}}, side{1, []int{2}}},
		"many to many":           {side{2, []int{0, 1}}, side{6, []int{0, 1, 2}}},
		"all on a single server": {side{2, []int{0, 0}}, side{3, []int{0, 0, 0}}},
	} {
		t.Run(name, func(t *testing.T) {
			from, to := spread(t, c.from.shards, c.from.servers...), spread(t, c.to.shards, c.to.servers...)
			app := startApplication(t, from.load(t, 8000, 1), 800)
			node := syncertest.Start(t, moveFile(t, from, to, 10_000))
			node.AwaitState(t, "move", "streaming")
			app.awaitKeyChanges(t)
			app.stop(t)
			node.Wait(t, "move")
			mysqltest.WantEqual(t, to.holds(from))
			node.Stop(t)
		})
	}
}

func TestBroadcastTableReachesEveryDatabaseAndIsReadBackOnce(t *testing.T) {
	t.Parallel()
	old, shards, merged := spread(t, 1, 0), spread(t, 4, 0, 1), spread(t, 1, 1)
	old.load(t, 500, 1)
	source := old.databases[0]
	source.Exec(t, "CREATE TABLE regions (id INT PRIMARY KEY, name VARCHAR(20) UNIQUE)", "INSERT INTO regions VALUES (1, 'north'), (2, 'south'), (3, 'east')")
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: %s
  new: %s
  merged: %s
pipelines:
  split: {from: old, to: new, tables: [orders, regions]}
  merge: {from: new, to: merged, tables: [orders, regions]}
`, old.store(), shards.store("regions: {route: broadcast}"), merged.store()))
	check := func() {
		t.Helper()
		node.Wait(t, "split")
		node.Wait(t, "merge")
		copies := []testbed.Table{shards.databases[0].Table("regions"), shards.databases[1].Table("regions"), merged.databases[0].Table("regions")}
		mysqltest.WantEqual(t, testbed.Comparison{Sources: source.Tables("regions"), Shards: copies})
		mysqltest.WantEqual(t, shards.holds(old))
		mysqltest.WantEqual(t, merged.holds(old))
	}
	check()
	source.Exec(t, "DELETE FROM regions WHERE id = 1", "UPDATE regions SET id = 9, name = 'north' WHERE id = 2", "INSERT INTO regions VALUES (4, 'west')",
		"UPDATE orders SET user_id = user_id + 1 WHERE id <= 200")
	check()
}

func TestRunOnceCopiesWithIndexesAndThenCatchesUp(t *testing.T) {
	t.Parallel()
	from, to := spread(t, 1, 0), spread(t, 4, 1, 1)
	book := from.load(t, 5000, 1)[0]
	node := syncertest.NewNode(t, moveFile(t, from, to, 1_000_000))
	node.Once(t).Want(t, 0)
	mysqltest.WantEqual(t, to.holds(from))
	for _, db := range to.databases {
		const indexes = `SELECT GROUP_CONCAT(index_name ORDER BY index_name) FROM information_schema.statistics
			WHERE table_schema = DATABASE() AND index_name <> 'PRIMARY'`
		if got := db.Value(t, indexes); got != "by_buyer,by_buyer,by_seller,by_seller" {
			t.Errorf("the two shards in %s have the indexes %s", db.Name, got)
		}
	}

	if err := book.Backlog(t.Context(), 4000, 1000); err != nil {
		t.Fatal(err)
	}
	node.Once(t).Want(t, 0)
	mysqltest.WantEqual(t, to.holds(from))
	node.Once(t).Want(t, 0) // With nothing to do, it still ends.
}
