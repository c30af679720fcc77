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
