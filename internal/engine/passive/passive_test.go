package passive_test

import (
	"slices"
	"testing"

	"syncer/change"
	"syncer/internal/engine/passive"
	"syncer/loopguard"
	"syncer/source"
)

var (
	shards = []source.Shard{
		{Database: "shop", Table: "orders_3", Of: "orders", Index: 3},
		{Database: "shop", Table: "items", Of: "items"},
	}
	orders = &change.Table{Name: "orders", Columns: []change.Column{{Name: "id", Kind: change.Int}}, Key: []int{0}}
	lanes  = &change.Table{Name: loopguard.Lanes.Of, Columns: []change.Column{{Name: "identity", Kind: change.Text}}}
)

func row(value string) change.Row { return change.Row{}.Append(change.Value(value)) }

func TestSight(t *testing.T) {
	rekey := change.Change{Table: orders, Shard: 3, Before: row("1"), After: row("2")}
	trace := change.Change{Table: &change.Table{Name: loopguard.DualWrites.Of}, After: row("9")}
	var untraced bool
	judge := passive.New("ours", shards, func() bool { return untraced })
	for _, step := range []struct {
		name     string
		txn      change.Transaction
		untraced bool
		doubts   int
		stray    bool
	}{
		{name: "our own", txn: change.Transaction{Changes: []change.Change{{Table: lanes, After: row("ours")}, rekey}}},
		{name: "a dual write", txn: change.Transaction{Changes: []change.Change{trace, rekey}, More: true}, doubts: 2},
		{name: "its next piece", txn: change.Transaction{Changes: []change.Change{rekey}, Offset: 2}, doubts: 2},
		{name: "a stray", txn: change.Transaction{Changes: []change.Change{rekey}}, doubts: 2, stray: true},
		{name: "before arming", txn: change.Transaction{Changes: []change.Change{rekey}}, untraced: true, doubts: 2},
	} {
		untraced = step.untraced
		seen := judge.Sight(&step.txn)
		if len(seen.Doubts) != step.doubts || seen.Rows != int64(step.doubts/2) || (seen.Stray != nil) != step.stray {
			t.Errorf("%s: %+v", step.name, seen)
		}
		if seen.Stray != nil && (seen.Stray.Place != "shop.orders_3" || seen.Stray.Key != "id=2" || !seen.Doubts[0].Damage) {
			t.Errorf("%s: %+v, %+v", step.name, *seen.Stray, seen.Doubts)
		}
	}
}

func TestDisturbed(t *testing.T) {
	for sql, want := range map[string][]string{
		"TRUNCATE ORDERS_3":                            {"orders"},
		"RENAME TABLE other TO items":                  {"items"},
		"DROP DATABASE shop":                           {"orders", "items"},
		"UPDATE other SET a = 1":                       {"orders", "items"}, // A trigger may take it anywhere.
		"DROP TABLE elsewhere.items":                   nil,
		"CREATE TABLE IF NOT EXISTS items (a INT)":     nil,
		"CREATE TABLE other LIKE items":                nil,
		loopguard.StatementMark + "ALTER TABLE items ": nil,
	} {
		txn := change.Transaction{Statements: []change.Statement{{Database: "shop", SQL: sql}}}
		if got, _ := passive.New("ours", shards, nil).Disturbed(&txn); !slices.Equal(got, want) {
			t.Errorf("%s disturbs %q, want %q", sql, got, want)
		}
	}
}
