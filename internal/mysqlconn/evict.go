package mysqlconn

import (
	"context"

	"syncer/change"
)

// Evict ends the connection that holds a user lock, if there is one. Another
// account's connection cannot be ended, which is not an error.
func (c *Conn) Evict(ctx context.Context, lock string) error {
	const noThread, notOwner = 1094, 1095
	var holder string
	err := c.Query(ctx, []byte("SELECT IS_USED_LOCK("+QuoteText(lock)+")"), func(row change.Row) error {
		holder = string(row.Value(0))
		return nil
	})
	if err == nil && holder != "" {
		_, err = c.Exec(ctx, []byte("KILL "+holder))
	}
	if code := Code(err); code == noThread || code == notOwner {
		return nil
	}
	return err
}
