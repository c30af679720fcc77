package testbed

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Replicate makes m a read-only GTID replica of source. It replays the source's
// binlog from the first transaction that it lacks.
func (m *MySQL) Replicate(ctx context.Context, source *MySQL) error {
	_, err := m.admin.ExecContext(ctx, fmt.Sprintf(`STOP REPLICA; SET GLOBAL super_read_only = ON;
		CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'root',
			SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1, GET_SOURCE_PUBLIC_KEY = 1;
		START REPLICA`, source.Port()))
	if err != nil {
		return fmt.Errorf("make %s a replica of %s: %w", m.addr, source.addr, err)
	}
	return nil
}

// Promote turns a replica into a writable server that follows nobody.
func (m *MySQL) Promote(ctx context.Context) error {
	if _, err := m.admin.ExecContext(ctx, "STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF"); err != nil {
		return fmt.Errorf("promote %s: %w", m.addr, err)
	}
	return nil
}

// Executed returns the server's gtid_executed.
func (m *MySQL) Executed(ctx context.Context) (set string, err error) {
	if err := m.admin.QueryRowContext(ctx, "SELECT @@global.gtid_executed").Scan(&set); err != nil {
		return "", fmt.Errorf("read the position of %s: %w", m.addr, err)
	}
	return set, nil
}

// CatchUp returns once the replica m has executed all that source has now.
func (m *MySQL) CatchUp(ctx context.Context, source *MySQL) error {
	set, err := source.Executed(ctx)
	if err != nil {
		return err
	}
	for {
		var timedOut bool
		if err := m.admin.QueryRowContext(ctx, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 1)", set).Scan(&timedOut); err != nil {
			return fmt.Errorf("wait for the replica %s: %w", m.addr, err)
		}
		if !timedOut {
			return nil
		}
		var failure string
		err := m.admin.QueryRowContext(ctx, `SELECT last_error_message FROM performance_schema.replication_applier_status_by_worker
			WHERE last_error_number <> 0 LIMIT 1`).Scan(&failure)
		if err == nil {
			err = errors.New(failure)
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("wait for the replica %s: %w", m.addr, err)
		}
	}
}
