package ddl

import (
	"errors"
	"testing"

	"syncer/change"
	"syncer/schema"
	"syncer/schema/statement"
)

// These statements need no trial. The others are tested on real servers, in e2e.
func TestWhichStatementsAreHeld(t *testing.T) {
	def, err := schema.Parse("CREATE TABLE `orders` (`id` int NOT NULL, PRIMARY KEY (`id`))")
	if err != nil {
		t.Fatal(err)
	}
	table := Table{Name: "orders", Origins: []statement.Name{{Database: "shop", Table: "orders"}}}
	record := &Record{Target: def, Origins: []int{0}, Definitions: []*schema.Table{def}}
	for _, c := range []struct {
		sql       string
		foldsCase bool
		want      string
	}{
		{"TRUNCATE Shop.Orders", true, "held"},
		{"TRUNCATE Shop.Orders", false, "passes"},
		{"TRUNCATE other.orders", false, "passes"},
		{"ALTER TABLE archive EXCHANGE PARTITION p WITH TABLE orders", false, "held"},
		{"DROP DATABASE shop", false, "held"},
		{"DROP DATABASE shop2", false, "passes"},
		{"CREATE TABLE backup LIKE orders", false, "passes"},
		{"DROP TABLE _orders_new, _orders_old", false, "passes"},
		{"RENAME TABLE orders TO _orders_old", false, "held"},
		{"RENAME TABLE orders TO _orders_old, ___orders_new TO orders", false, "recopy"},
		{"RENAME TABLE orders TO backup, _orders_new TO orders", false, "held"},
		{"RENAME TABLE orders TO _orders_old, orders_new TO orders", false, "held"},
		{"RENAME TABLE orders TO _orders_old, other._orders_new TO orders", false, "held"},
		{"UPDATE some_view SET a = 1", false, "held"},
		{"REPLACE INTO percona.checksums SELECT COUNT(*) FROM orders", false, "passes"},
	} {
		effects := statement.Read(change.Statement{Database: "shop", SQL: c.sql})
		outcome, err := table.Follow(t.Context(), record, Event{Effects: effects, Shards: []int{0}, FoldsCase: c.foldsCase})
		got := "passes"
		if _, held := errors.AsType[*Held](err); held {
			got = "held"
		} else if err != nil {
			got = err.Error()
		} else if outcome.Recopy {
			got = "recopy"
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.sql, got, c.want)
		}
	}
}
