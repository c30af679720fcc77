package tables

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncer/internal/mysqlconn"
	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
)

const (
	// createSessions is for each of one or two databases. More than databasesAtOnce in
	// all only contend for a server's dictionary.
	createSessions = 4
	// deferFromRows is the size of a shard from which an ALTER costs less than keeping
	// its indexes up during the copy.
	deferFromRows = 10_000
)

// Create makes the databases and shard tables that are missing, and leaves existing
// tables as they are. If the shards will hold many rows in all, it leaves out the
// indexes that BuildIndexes adds later.
func (s *Set) Create(ctx context.Context, shards []route.Shard, def *schema.Table, rows int64) error {
	deferred := rows >= deferFromRows*int64(len(shards))
	sessions := max(1, min(createSessions, databasesAtOnce/len(s.Databases)))
	return s.eachDatabase(ctx, shards, func(ctx context.Context, d Database, tables []string) error {
		if err := d.create(ctx, tables, def, deferred, sessions); err != nil {
			return fmt.Errorf("create the tables for %s in database %s: %w", def.Name, d.Name, err)
		}
		return nil
	})
}

func (d Database) create(ctx context.Context, tables []string, def *schema.Table, deferred bool, sessions int) error {
	existing, err := d.names(ctx, "SHOW TABLES FROM "+mysqlconn.QuoteName(d.Name))
	if mysqlconn.Code(err) == errNoDatabase {
		err = d.with(ctx, func(s *session) error {
			return s.exec(ctx, "CREATE DATABASE IF NOT EXISTS "+mysqlconn.QuoteName(d.Name))
		})
	}
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(tables, func(table string) bool { return slices.Contains(existing, table) })
	if len(missing) == 0 {
		return nil
	}
	if deferred {
		if err := d.with(ctx, func(s *session) error { return s.markUnindexed(ctx, missing) }); err != nil {
			return err
		}
		def = def.Bare()
	}
	return d.eachTable(ctx, missing, sessions, func(ctx context.Context, s *session, table string) error {
		return s.execIn(ctx, statement.Session{}.ForSteps(), "CREATE TABLE IF NOT EXISTS "+s.quote(table)+" "+def.Shard(table).Body())
	})
}

// markUnindexed records tables before they are made. Invariant: _syncer.unindexed
// lists every table of our making that may lack an index, and none of the user's.
func (s *session) markUnindexed(ctx context.Context, tables []string) error {
	rows := make([]string, len(tables))
	for i, table := range tables {
		rows[i] = "(" + mysqlconn.QuoteText(s.database) + "," + mysqlconn.QuoteText(table) + ")"
	}
	insert := "INSERT IGNORE INTO _syncer.unindexed VALUES " + strings.Join(rows, ",")
	err := s.exec(ctx, insert)
	if !mysqlconn.Absent(err) {
		return err
	}
	// Two sessions that create one table can deadlock.
	return (&session{s.conn, "_syncer"}).exclusively(ctx, "unindexed", func() error {
		return s.exec(ctx, "CREATE DATABASE IF NOT EXISTS _syncer",
			`CREATE TABLE IF NOT EXISTS _syncer.unindexed (
				database_name VARBINARY(256) NOT NULL, table_name VARBINARY(256) NOT NULL,
				PRIMARY KEY (database_name, table_name)) ENGINE=InnoDB`, insert)
	})
}
