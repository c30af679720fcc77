// Package tables creates, indexes and alters the shard tables of a MySQL target.
// Every operation looks at what a table is like first, so it can be repeated
// after a crash, even while the statement of the crashed process still runs.
package tables

import (
	"context"
	"database/sql"
	"slices"

	"golang.org/x/sync/errgroup"

	"syncer/internal/mysqlconn"
	"syncer/route"
)

// Set is the databases of one store, in the order that route.Shard counts them.
// The errors of its methods are classified.
type Set struct {
	Databases []Database
}

// Database is one database of a store, which need not exist yet.
type Database struct {
	Name string
	Pool *sql.DB
}

// eachDatabase calls do, in parallel, for every database that has some of the shards.
func (s *Set) eachDatabase(ctx context.Context, shards []route.Shard, do func(context.Context, Database, []string) error) error {
	tables := map[int][]string{}
	for _, shard := range shards {
		tables[shard.Database] = append(tables[shard.Database], shard.Table)
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(databasesAtOnce)
	for database, names := range tables {
		g.Go(func() error { return do(ctx, s.Databases[database], names) })
	}
	return g.Wait()
}

// databasesAtOnce bounds the connections used, since all databases may share a server.
const databasesAtOnce = 8

// eachTable shares the tables among a few sessions.
func (d Database) eachTable(ctx context.Context, tables []string, sessions int, do func(context.Context, *session, string) error) error {
	if len(tables) == 0 {
		return nil
	}
	g, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(tables, (len(tables)+sessions-1)/sessions) {
		g.Go(func() error {
			return d.with(ctx, func(s *session) error {
				for _, table := range share {
					if err := do(ctx, s, table); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	return g.Wait()
}

// names returns the values of a query's one column.
func (d Database) names(ctx context.Context, query string) ([]string, error) {
	rows, err := d.Pool.QueryContext(ctx, query)
	if err != nil {
		return nil, mysqlconn.Classify(err)
	}
	defer rows.Close()
	var names []string
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, mysqlconn.Classify(rows.Err())
}
