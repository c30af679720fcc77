package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"syncer/internal/fault"
)

// Overloaded says why, if more than that many of the server's threads are running.
func (s Server) Overloaded(ctx context.Context, maxRunning int) (string, error) {
	var name string
	var running int
	if err := s.Pool.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Threads_running'").Scan(&name, &running); err != nil {
		return "", s.wrap("read the load of", err)
	}
	if running <= maxRunning {
		return "", nil
	}
	return fmt.Sprintf("source %s is busy, with %d threads running (limit %d)", s.Endpoint.Addr(), running, maxRunning), nil
}

// Lagging says why, if the server is a replica that is not known to be within the
// limit. One that is down or stopped only falls further behind.
func (s Server) Lagging(ctx context.Context, limit time.Duration) (string, error) {
	lag, err := s.replicaLag(ctx)
	err = s.wrap("read the lag of replica", err)
	switch {
	case fault.IsTransient(err):
		return fmt.Sprintf("the lag of replica %s is unknown, as it does not answer", s.Endpoint.Addr()), nil
	case err != nil:
		return "", err
	case !lag.Valid:
		return fmt.Sprintf("the lag of replica %s is unknown, as it is not replicating", s.Endpoint.Addr()), nil
	case time.Duration(lag.Int64)*time.Second > limit:
		return fmt.Sprintf("replica %s lags by %d s (limit %s)", s.Endpoint.Addr(), lag.Int64, limit), nil
	}
	return "", nil
}

// replicaLag returns the seconds that the server's slowest channel is behind. A
// server with no channel, such as a replica that was promoted, has no lag.
func (s Server) replicaLag(ctx context.Context) (sql.NullInt64, error) {
	worst := sql.NullInt64{Valid: true}
	rows, err := s.Pool.QueryContext(ctx, "SHOW REPLICA STATUS")
	if err != nil {
		return worst, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return worst, err
	}
	var lag sql.NullInt64
	into := slices.Repeat([]any{new(sql.RawBytes)}, len(columns))
	if i := slices.Index(columns, "Seconds_Behind_Source"); i >= 0 {
		into[i] = &lag
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return worst, err
		}
		worst = sql.NullInt64{Int64: max(worst.Int64, lag.Int64), Valid: worst.Valid && lag.Valid}
	}
	return worst, rows.Err()
}
