package e2e

import (
	"fmt"
	"strings"
	"testing"

	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A shardSet is an orders table in a store: one plain table, or shards by buyer.
type shardSet struct {
	databases []*mysqltest.DB
	shards    int
}

// spread makes room for shards in a new database on each of the numbered shared servers.
func spread(t *testing.T, shards int, servers ...int) shardSet {
	s := shardSet{shards: shards}
	for _, n := range servers {
		s.databases = append(s.databases, mysqltest.AbsentDB(t, mysqltest.Shared(t, n)))
	}
	return s
}

func (s shardSet) tables() []testbed.Table {
	if s.shards == 1 {
		return s.databases[0].Tables("orders")
	}
	tables := make([]testbed.Table, s.shards)
	for i := range tables {
		tables[i] = s.databases[i*len(s.databases)/s.shards].Table(fmt.Sprintf("orders_%02d", i))
	}
	return tables
}

// store returns the store's YAML, with further entries for its layout.
func (s shardSet) store(layout ...string) string {
	var dsns []string
	for _, db := range s.databases {
		dsns = append(dsns, fmt.Sprintf("%q", db.DSN))
	}
	if s.shards > 1 {
		layout = append(layout, fmt.Sprintf(`orders: {key: user_id, route: mod, shards: %d, name: "orders_{shard:02}"}`, s.shards))
	}
	return fmt.Sprintf("{mysql: [%s], layout: {%s}}", strings.Join(dsns, ", "), strings.Join(layout, ", "))
}

// load shares that many orders out among the shards.
func (s shardSet) load(t *testing.T, rows int64, seed uint64) (books []orders.Book) {
	for i, table := range s.tables() {
		book := orders.Book{Table: table, Rows: rows / int64(s.shards), Seed: seed, Shard: i, Shards: s.shards}
		if err := book.Load(t.Context()); err != nil {
			t.Fatal(err)
		}
		books = append(books, book)
	}
	return books
}

func (s shardSet) holds(source shardSet) testbed.Comparison {
	return testbed.Comparison{Sources: source.tables(), Shards: s.tables(), Place: testbed.Mod("user_id", s.shards)}
}

// moveFile describes the pipeline "move", which copies at a limited rate so that writes overlap with the copy.
func moveFile(t *testing.T, from, to shardSet, copyRate int) string {
	return syncertest.File(t, "stores:\n  old: %s\n  new: %s\npipelines:\n  move: {from: old, to: new, tables: [orders], copy: {rows_per_second: %d}}\n",
		from.store(), to.store(), copyRate)
}

// An application does everything to some books.
type application []*orders.Writer

func startApplication(t *testing.T, books []orders.Book, perSecond int) (app application) {
	for _, book := range books {
		writer := book.Write(t.Context(), orders.Traffic{Mix: orders.Everything, PerSecond: perSecond / len(books)})
		t.Cleanup(func() { _ = writer.Stop() })
		app = append(app, writer)
	}
	return app
}

// awaitKeyChanges lets every writer change some more keys of each kind.
func (app application) awaitKeyChanges(t *testing.T) {
	for _, kind := range []orders.Action{orders.ChangeID, orders.ChangeBuyer, orders.Delete} {
		for _, writer := range app {
			want := writer.Count(kind) + 3
			mysqltest.Eventually(t, "more writes", func() error {
				if got := writer.Count(kind); got < want {
					return fmt.Errorf("%d of %d", got, want)
				}
				return nil
			})
		}
	}
}

func (app application) stop(t *testing.T) {
	for _, writer := range app {
		if err := writer.Stop(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryTopologyUnderWrites(t *testing.T) {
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
