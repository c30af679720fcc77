// Package brake takes reads back from a pipeline's target without the cluster: by a
// row on the first server of its source, at which every application looks each second.
package brake

import (
	"context"
	"database/sql"
	"fmt"

	"syncer/internal/mysqlconn"
)

// Pull sets the brake, which stays until Release.
func Pull(ctx context.Context, db *sql.DB, pipeline string) error {
	for _, statement := range []string{
		"CREATE DATABASE IF NOT EXISTS _syncer",
		"CREATE TABLE IF NOT EXISTS _syncer.brakes (pipeline VARCHAR(64) NOT NULL PRIMARY KEY) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin",
		"REPLACE INTO _syncer.brakes VALUES (" + mysqlconn.QuoteText(pipeline) + ")",
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("pull the brake: %w", mysqlconn.Classify(err))
		}
	}
	return nil
}

// Release lifts the brake.
func Release(ctx context.Context, db *sql.DB, pipeline string) error {
	if _, err := db.ExecContext(ctx, "DELETE FROM _syncer.brakes WHERE pipeline = ?", pipeline); err != nil && !mysqlconn.Absent(err) {
		return fmt.Errorf("release the brake: %w", mysqlconn.Classify(err))
	}
	return nil
}

// Pulled reports whether the brake is set.
func Pulled(ctx context.Context, db *sql.DB, pipeline string) (pulled bool, err error) {
	err = db.QueryRowContext(ctx, "SELECT COUNT(*) > 0 FROM _syncer.brakes WHERE pipeline = ?", pipeline).Scan(&pulled)
	if mysqlconn.Absent(err) {
		return false, nil
	}
	return pulled, err
}
