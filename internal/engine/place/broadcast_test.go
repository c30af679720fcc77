package place

import (
	"fmt"
	"slices"
	"testing"

	"syncer/change"
)

func TestBroadcastsAreAdmittedInPortions(t *testing.T) {
	// Four of these make a portion.
	wide := change.Change{Table: &change.Table{Name: "regions"}, After: make(change.Row, portionBytes/4/16)}
	plain := change.Change{Table: &change.Table{Name: "orders"}, After: wide.After}
	of := func(c change.Change, n int) []change.Change { return slices.Repeat([]change.Change{c}, n) }
	txns := []change.Transaction{
		{Changes: of(plain, 9)}, {Changes: of(wide, 3)}, {Changes: of(wide, 3)},
		{Changes: of(wide, 9)}, {}, {Changes: of(wide, 8), Offset: 100, More: true},
	}
	got := ""
	err := Broadcasts{"regions": 17}.InPortions(txns, func(some []change.Transaction) error {
		for _, txn := range some {
			got += fmt.Sprintf("%d+%d%s ", txn.Offset, len(txn.Changes), map[bool]string{true: "…"}[txn.More])
		}
		got += "| "
		return nil
	})
	if want := "0+9 0+3 0+3 | 0+4… | 4+4… | 8+1 0+0 100+4… | 104+4… | | "; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
