// Package mysql reads MySQL servers: their binlogs, and their tables by key.
package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/position"
	"syncer/source"
	"syncer/source/mysql/binlog"
)

// Server is one MySQL server, with any number of databases.
type Server struct {
	Endpoint mysqlconn.Endpoint
	Pool     *sql.DB // of Endpoint
}

// Follow implements source.Server.
func (s Server) Follow(ctx context.Context, shards []source.Shard, from position.Set, deliver func(change.Block) error) error {
	return binlog.Follow(ctx, s.Endpoint, shards, from, deliver)
}

// Observe implements source.Server.
func (s Server) Observe(ctx context.Context) (source.Observation, error) {
	var executed string
	var micros, retention int64
	var readOnly bool
	err := s.Pool.QueryRowContext(ctx,
		"SELECT @@gtid_executed, CAST(UNIX_TIMESTAMP(NOW(6))*1000000 AS SIGNED), @@binlog_expire_logs_seconds, @@read_only").
		Scan(&executed, &micros, &retention, &readOnly)
	if err == nil && readOnly {
		err = s.Endpoint.Superseded(ctx)
	}
	if err != nil {
		return source.Observation{}, s.wrap("read the position of", err)
	}
	set, err := position.Parse(executed)
	return source.Observation{Executed: set, Clock: time.UnixMicro(micros), Retention: time.Duration(retention) * time.Second}, err
}

// Estimate implements source.Server with InnoDB's statistics.
func (s Server) Estimate(ctx context.Context, places []source.Place) (map[source.Place]int64, error) {
	var databases []string
	for _, place := range places {
		databases = append(databases, place.Database)
	}
	slices.Sort(databases)
	all := map[source.Place]int64{}
	for _, database := range slices.Compact(databases) {
		if err := s.estimate(ctx, database, all); err != nil {
			return nil, s.wrap("read the table sizes of", err)
		}
	}
	sizes := make(map[source.Place]int64, len(places))
	for _, place := range places {
		sizes[place] = all[place]
	}
	return sizes, nil
}

func (s Server) estimate(ctx context.Context, database string, into map[source.Place]int64) error {
	// By default the server answers from a cache that may be a day old.
	rows, err := s.Pool.QueryContext(ctx, "SELECT /*+ SET_VAR(information_schema_stats_expiry=0) */ table_name, IFNULL(table_rows, 0)"+
		" FROM information_schema.tables WHERE table_schema=?", database)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		place, size := source.Place{Database: database}, int64(0)
		if err := rows.Scan(&place.Table, &size); err != nil {
			return err
		}
		into[place] = size
	}
	return rows.Err()
}

// Identity returns the server's UUID, by which two addresses are known to be one server.
func (s Server) Identity(ctx context.Context) (uuid string, err error) {
	err = s.Pool.QueryRowContext(ctx, "SELECT @@server_uuid").Scan(&uuid)
	return uuid, s.wrap("identify", err)
}

func (s Server) wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, s.Endpoint.Addr(), mysqlconn.Classify(err))
}
