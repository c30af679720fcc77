package mysql

import (
	"context"
	"fmt"
	"strconv"

	"syncer/change"
	"syncer/internal/mysqlconn"
)

// Retirement prepares to shut every flow from before a turn out of the lane, for
// the database is about to take the application's writes. It ends the lane's
// connections, which may be frozen in a transaction, and returns an UPDATE for the
// caller to run, to whose WHERE it may add. That is empty if nothing is to be done.
func Retirement(ctx context.Context, conn *mysqlconn.Conn, pipeline, database string, turn uint64) (string, error) {
	key := newLaneKey(pipeline, database)
	stale := fmt.Sprintf("%s AND turn<%d", key.row, turn)
	var epoch uint64
	found := false
	err := conn.Query(ctx, []byte("SELECT epoch FROM _syncer.lanes WHERE "+stale), func(row change.Row) (err error) {
		epoch, err = strconv.ParseUint(string(row.Value(0)), 10, 64)
		found = true
		return err
	})
	if mysqlconn.Absent(err) || err == nil && !found {
		return "", nil
	}
	if err == nil {
		err = key.evict(ctx, conn, epoch)
	}
	// With another commit number no marker matches, and with this turn no claim.
	return fmt.Sprintf("UPDATE _syncer.lanes SET turn=%d, commit_number=commit_number+1 WHERE %s", turn, stale), err
}
