package mysqlconn

import (
	"context"
	"strings"

	"syncer/change"
)

// Evict ends the connections that hold any of some user locks. Another account's
// connection cannot be ended, which is not an error.
func (c *Conn) Evict(ctx context.Context, locks ...string) error {
	const noThread, notOwner = 1094, 1095
	questions := make([]string, len(locks))
	for i, lock := range locks {
		questions[i] = "IS_USED_LOCK(" + QuoteText(lock) + ")"
	}
	var holders []string
	err := c.Query(ctx, []byte("SELECT "+strings.Join(questions, ",")), func(row change.Row) error {
		for _, holder := range row.Values(nil) {
			if holder != nil {
				holders = append(holders, string(holder))
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(holders); i++ {
		if _, err = c.Exec(ctx, []byte("KILL "+holders[i])); Code(err) == noThread || Code(err) == notOwner {
			err = nil
		}
	}
	return err
}
