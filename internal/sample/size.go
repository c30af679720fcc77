package sample

import (
	"context"
	"fmt"
	"strconv"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
)

// Size is what a server's statistics say of a table. All of it is estimated.
type Size struct {
	Rows, RowBytes int64
	DiskBytes      int64  // with its indexes
	NextID         uint64 // of its AUTO_INCREMENT column
	// WritesPerSecond counts rows, averaged since the server started. It is nil
	// if the account cannot read performance_schema.
	WritesPerSecond *float64
}

// sizeOf reads the statistics of a table.
func sizeOf(ctx context.Context, conn mysqlrow.Querier, database, table string) (size Size, err error) {
	names := []any{mysqlconn.QuoteText(database), mysqlconn.QuoteText(table)}
	err = conn.Query(ctx, fmt.Appendf(nil, `SELECT table_rows, avg_row_length, data_length + index_length, auto_increment
		FROM information_schema.tables WHERE table_schema = %s AND table_name = %s`, names...), func(row change.Row) error {
		v := row.Values(nil)
		size.Rows, size.RowBytes, size.DiskBytes = integer(v[0]), integer(v[1]), integer(v[2])
		size.NextID, _ = strconv.ParseUint(string(v[3]), 10, 64)
		return nil
	})
	if err != nil {
		return size, fmt.Errorf("read the statistics of %s.%s: %w", database, table, err)
	}
	err = conn.Query(ctx, fmt.Appendf(nil, `SELECT count_write, (SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Uptime')
		FROM performance_schema.table_io_waits_summary_by_table WHERE object_schema = %s AND object_name = %s`, names...), func(row change.Row) error {
		size.WritesPerSecond = new(float64(integer(row.Value(0))) / float64(max(1, integer(row.Value(1)))))
		return nil
	})
	if fault.IsTransient(err) || mysqlconn.Code(err) == 0 {
		return size, err
	}
	return size, nil
}
