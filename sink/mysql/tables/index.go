package tables

import (
	"context"
	"fmt"
	"slices"

	"syncer/internal/mysqlconn"
	"syncer/route"
	"syncer/schema"
)

const indexSessions = 2

// BuildIndexes adds the indexes that Create left out. Writes go on meanwhile,
// except during the build of a FULLTEXT or SPATIAL index.
func (s *Set) BuildIndexes(ctx context.Context, shards []route.Shard, def *schema.Table) error {
	return s.eachDatabase(ctx, shards, func(ctx context.Context, d Database, tables []string) error {
		here := " FROM _syncer.unindexed WHERE database_name = " + mysqlconn.QuoteText(d.Name)
		unindexed, err := d.names(ctx, "SELECT table_name"+here)
		if code := mysqlconn.Code(err); err != nil && code != errNoDatabase && code != errNoTable {
			return fmt.Errorf("list the tables that lack indexes in database %s: %w", d.Name, err)
		}
		tables = slices.DeleteFunc(tables, func(table string) bool { return !slices.Contains(unindexed, table) })
		bare, _ := def.Defer()
		return d.eachTable(ctx, tables, indexSessions, func(ctx context.Context, s *session, table string) error {
			if err := s.alter(ctx, table, schema.Change{Before: bare, After: def}); err != nil {
				return err
			}
			return s.exec(ctx, "DELETE"+here+" AND table_name = "+mysqlconn.QuoteText(table))
		})
	})
}

// alter takes whichever steps of a change the table has yet to take.
func (s *session) alter(ctx context.Context, table string, c schema.Change) error {
	err := s.exclusively(ctx, table, func() error {
		actual, err := s.describe(ctx, table)
		if err != nil {
			return err
		}
		for _, step := range c.Steps(actual) {
			if err := s.exec(ctx, "ALTER TABLE "+s.quote(table)+" "+step); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("alter table %s.%s: %w", s.database, table, err)
	}
	return nil
}
