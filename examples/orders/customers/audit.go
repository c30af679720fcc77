package customers

import (
	"context"
	"database/sql"
	"fmt"
)

// Table is a physical table of orders, by its quoted name.
type Table struct {
	DB   *sql.DB
	Name string
}

// Audit reads one side's tables directly once the crowd has stopped. They must hold
// each of its orders once and as promised, and no other of its buyers'.
func (c *Crowd) Audit(ctx context.Context, tables []Table) error {
	promised := map[int64]string{}
	for _, o := range c.Paid() {
		if _, taken := promised[o.ID]; taken {
			return fmt.Errorf("two orders were given the id %d", o.ID)
		}
		promised[o.ID] = fmt.Sprintf("%d %d 1 %s", o.User, o.Seller, o.Amount)
	}
	for _, table := range tables {
		if err := c.strike(ctx, table, promised); err != nil {
			return fmt.Errorf("%s: %w", table.Name, err)
		}
	}
	for id := range promised {
		return fmt.Errorf("%d orders are lost, such as %d", len(promised), id)
	}
	return nil
}

// strike removes a table's orders from those promised.
func (c *Crowd) strike(ctx context.Context, table Table, promised map[int64]string) error {
	rows, err := table.DB.QueryContext(ctx, "SELECT id, CONCAT_WS(' ', user_id, seller_id, status, amount) FROM "+table.Name+" WHERE user_id >= ?", c.options.Regulars)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id int64
		var found string
		if err := rows.Scan(&id, &found); err != nil {
			return err
		}
		if promised[id] != found {
			return fmt.Errorf("order %d is %q, and %q is still owed", id, found, promised[id])
		}
		delete(promised, id)
	}
	return rows.Err()
}
