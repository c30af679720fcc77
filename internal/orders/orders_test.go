package orders

import (
	"fmt"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

func load(t *testing.T, book Book) (Book, *mysqltest.DB) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	book.Table = db.Table("orders")
	if err := book.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return book, db
}

func TestRowsFollowFromTheSeed(t *testing.T) {
	first, db := load(t, Book{Rows: 21_000, Seed: 1})
	again, _ := load(t, Book{Rows: 21_000, Seed: 1})
	other, _ := load(t, Book{Rows: 21_000, Seed: 2})
	mysqltest.WantEqual(t, testbed.Comparison{Sources: []testbed.Table{first.Table}, Shards: []testbed.Table{again.Table}})
	if (testbed.Comparison{Sources: []testbed.Table{first.Table}, Shards: []testbed.Table{other.Table}}).Check(t.Context()) == nil {
		t.Error("two seeds made the same rows")
	}
	const shape = `SELECT CONCAT_WS(' ', COUNT(*), SUM(` + Changed + `), SUM(user_id % 4 = 0) BETWEEN 5000 AND 5500,
		AVG(LENGTH(CONCAT(id, user_id, seller_id, status, amount, address, created_at, updated_at))) BETWEEN 120 AND 140) FROM orders`
	if got := db.Value(t, shape); got != "21000 0 1 1" {
		t.Errorf("rows, changed rows, evenly spread, about 130 bytes: %s", got)
	}
}

func TestBacklogIsOneTransactionARow(t *testing.T) {
	book, db := load(t, Book{Rows: 5000})
	before, err := db.Server.Executed(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := book.Backlog(t.Context(), 2000, 100); err != nil {
		t.Fatal(err)
	}
	added := "GTID_SUBTRACT(@@gtid_executed, '" + before + "')"
	got := db.Value(t, `SELECT CONCAT_WS(' ', 1 + SUBSTRING_INDEX(`+added+`, '-', -1) - SUBSTRING_INDEX(SUBSTRING_INDEX(`+added+`, ':', -1), '-', 1),
		MAX(id), SUM(status), MIN(id) > 4900) FROM orders WHERE `+Changed)
	if got != "2000 5500 1500 1" {
		t.Errorf("transactions, newest order, updates, only new orders touched: %s", got)
	}
}

func TestWriterDoesEverythingAndKeepsToItsShard(t *testing.T) {
	book, db := load(t, Book{Rows: 200, Shard: 2, Shards: 3})
	writer := book.Write(t.Context(), Traffic{Mix: Everything, PerSecond: 2000})
	mysqltest.Eventually(t, "every action", func() error {
		for action := range actions {
			if writer.Count(action) < 20 {
				return fmt.Errorf("action %d is rare", action)
			}
		}
		return nil
	})
	if err := writer.Stop(); err != nil {
		t.Fatal(err)
	}
	if got := db.Value(t, "SELECT COUNT(*) FROM orders WHERE user_id % 3 <> 2 OR ABS(id) DIV 1000000000 <> 2"); got != "0" {
		t.Errorf("%s rows belong to another shard", got)
	}
}
