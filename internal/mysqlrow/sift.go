package mysqlrow

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"syncer/change"
)

// One query of Sift names at most this many tables, and this many keys in all.
const (
	siftTables = 128
	siftKeys   = 16 * MaxKeys
)

// Sift reports which of many tables have any of the keys, in few round trips.
func Sift(ctx context.Context, conn Querier, tables []Source, keys []change.Row) ([]bool, error) {
	holds := make([]bool, len(tables))
	var query []byte
	for some := range slices.Chunk(keys, MaxKeys) {
		step := min(siftTables, siftKeys/len(some))
		for first := 0; first < len(tables); first += step {
			query = query[:0]
			for i, table := range tables[first:min(first+step, len(tables))] {
				query = fmt.Appendf(separate(query, i, " UNION ALL "), "SELECT %d", first+i)
				query = table.appendWhereKeys(table.appendFrom(query), some, false)
			}
			err := conn.Query(ctx, query, func(row change.Row) error {
				i, err := strconv.Atoi(string(row.Value(0)))
				holds[i] = true
				return err
			})
			if err != nil {
				return nil, fmt.Errorf("look for rows in %s and others: %w", tables[first], err)
			}
		}
	}
	return holds, nil
}
