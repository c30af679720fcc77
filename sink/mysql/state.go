// Package mysql writes batches to MySQL databases, exactly once.
//
// A lane's row in `_syncer.lanes` is updated first in each of its transactions.
// It is the checkpoint, the fence against old leaders and the loop marker.
package mysql

import (
	"context"
	"database/sql"
	"fmt"

	"syncer/internal/mysqlconn"
)

// format is the version of the `_syncer` tables and of the records in them.
const format = 1

const (
	laneColumns = "pipeline VARCHAR(80) NOT NULL, db VARCHAR(64) NOT NULL"
	tableTail   = " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
)

// stateSchema creates `_syncer`. The lanes table is last: where it exists, all do.
var stateSchema = []string{
	"CREATE DATABASE IF NOT EXISTS _syncer",
	"CREATE TABLE IF NOT EXISTS _syncer.notes (" + laneColumns +
		", name VARCHAR(191) NOT NULL, record LONGTEXT NOT NULL, PRIMARY KEY (pipeline, db, name))" + tableTail,
	"CREATE TABLE IF NOT EXISTS _syncer.doubts (" + laneColumns +
		", commit_number BIGINT UNSIGNED NOT NULL, part INT UNSIGNED NOT NULL, size INT UNSIGNED NOT NULL" +
		", record LONGTEXT NOT NULL, PRIMARY KEY (pipeline, db, commit_number, part))" + tableTail,
	keptSchema,
	"CREATE TABLE IF NOT EXISTS _syncer.lanes (" + laneColumns +
		", format INT UNSIGNED NOT NULL, identity VARCHAR(32) NOT NULL, epoch BIGINT UNSIGNED NOT NULL, turn BIGINT UNSIGNED NOT NULL DEFAULT 0" +
		", commit_number BIGINT UNSIGNED NOT NULL, checkpoint MEDIUMTEXT NOT NULL, PRIMARY KEY (pipeline, db))" + tableTail,
}

const errDuplicate = 1062 // ER_DUP_ENTRY

// Tables lists the tables of the lane's database.
func (l *Lane) Tables(ctx context.Context) (map[string]bool, error) {
	return names(ctx, l.pool, "SELECT table_name FROM information_schema.tables WHERE table_schema=?", l.database)
}

// names collects the one column that a query returns.
func names(ctx context.Context, db *sql.DB, query string, args ...any) (map[string]bool, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, fmt.Errorf("list tables: %w", mysqlconn.Classify(err))
	}
	defer rows.Close()
	found := map[string]bool{}
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, mysqlconn.Classify(err)
		}
		found[name] = true
	}
	return found, mysqlconn.Classify(rows.Err())
}
