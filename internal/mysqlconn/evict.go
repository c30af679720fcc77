package mysqlconn

import (
	"context"
	"strings"

	"syncer/change"
)

// Holders returns the ids of the connections to this server that hold any of some user locks.
func (c *Conn) Holders(ctx context.Context, locks ...string) (ids []string, err error) {
	questions := make([]string, len(locks))
	for i, lock := range locks {
		questions[i] = "IS_USED_LOCK(" + QuoteText(lock) + ")"
	}
	err = c.Query(ctx, []byte("SELECT "+strings.Join(questions, ",")), func(row change.Row) error {
		for _, holder := range row.Values(nil) {
			if holder != nil {
				ids = append(ids, string(holder))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// Evict ends the connections that hold any of some user locks. Another account's
// connection cannot be ended, which is not an error.
func (c *Conn) Evict(ctx context.Context, locks ...string) error {
	const noThread, notOwner = 1094, 1095
	holders, err := c.Holders(ctx, locks...)
	if err != nil {
		return err
	}
	for _, id := range holders {
		if _, err := c.Exec(ctx, []byte("KILL "+id)); err != nil && Code(err) != noThread && Code(err) != notOwner {
			return err
		}
	}
	return nil
}
