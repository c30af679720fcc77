package tables

import (
	"context"
	"fmt"
	"slices"

	"syncer/internal/mysqlconn"
	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
)

const (
	indexSessions = 2
	// From this many shards on, the builds keep a server's cores busy between them, and
	// sharing the scan of each among threads only costs time.
	manyShards = 4
	// sortRoom spares a build some passes of its merge sort, unless the server gives it more already.
	sortRoom = "/*!80027 SET innodb_ddl_buffer_size = GREATEST(@@innodb_ddl_buffer_size, 8 << 20) */"
)

// BuildIndexes adds the indexes that Create left out. Writes go on meanwhile,
// except during the build of a FULLTEXT or SPATIAL index.
func (s *Set) BuildIndexes(ctx context.Context, shards []route.Shard, def *schema.Table) error {
	settings := []string{sortRoom}
	if len(shards) >= manyShards {
		settings = append(settings, "SET innodb_parallel_read_threads = 1")
	}
	return s.eachDatabase(ctx, shards, func(ctx context.Context, d Database, tables []string) error {
		here := " FROM _syncer.unindexed WHERE database_name = " + mysqlconn.QuoteText(d.Name)
		unindexed, err := d.names(ctx, "SELECT table_name"+here)
		if err != nil && !mysqlconn.Absent(err) {
			return fmt.Errorf("list the tables that lack indexes in database %s: %w", d.Name, err)
		}
		tables = slices.DeleteFunc(tables, func(table string) bool { return !slices.Contains(unindexed, table) })
		bare := def.Bare()
		return d.eachTable(ctx, tables, indexSessions, func(ctx context.Context, s *session, table string) error {
			if err := s.exec(ctx, settings...); err != nil {
				return err
			}
			if err := s.alter(ctx, table, schema.Change{Before: bare, After: def}, statement.Session{}); err != nil {
				return err
			}
			return s.exec(ctx, "DELETE"+here+" AND table_name = "+mysqlconn.QuoteText(table))
		})
	})
}
