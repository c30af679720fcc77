package orders

import (
	"context"
	"fmt"
	"maps"

	"syncer/internal/testbed"
)

// Audit checks that a store holds exactly what the stopped shop was promised. It
// passes over an order whose COMMIT got no answer.
func (s *Shop) Audit(ctx context.Context, store int) error {
	found := map[int64]int{}
	for _, table := range s.stores[store] {
		if err := readAmounts(ctx, table, found); err != nil {
			return err
		}
	}
	for _, c := range s.clerks {
		for id, want := range c.amounts {
			if got, ok := found[id]; !c.unsure[id] && (!ok || got != want) {
				return fmt.Errorf("order %d was acknowledged with %d updates; present: %t, with %d", id, want, ok, got)
			}
			delete(found, id)
		}
		maps.DeleteFunc(found, func(id int64, _ int) bool { return c.unsure[id] })
	}
	for id := range found {
		return fmt.Errorf("order %d is there, though it was refused or deleted", id)
	}
	return nil
}

func readAmounts(ctx context.Context, table testbed.Table, into map[int64]int) error {
	rows, err := table.Server.Admin().QueryContext(ctx, fmt.Sprintf("SELECT id, FLOOR(amount) FROM %s WHERE id > %d", table, firstShopID))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id int64
		var amount int
		if err := rows.Scan(&id, &amount); err != nil {
			return err
		}
		into[id] = amount
	}
	return rows.Err()
}
