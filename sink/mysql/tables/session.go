package tables

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/cespare/xxhash/v2"

	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlschema"
	"syncer/loopguard"
	"syncer/schema"
	"syncer/schema/statement"
)

// MySQL's error numbers.
const (
	errNoDatabase  = 1049
	errLockTimeout = 1205
	errDeadlock    = 1213
)

// A statement that waits for a table's metadata lock blocks everyone who comes after
// it, so it gives way after a second. A session whose client is frozen or cut off would
// hold its table for good, so the server ends it after a silence that is longer than
// any pause of a live one.
const (
	ddlSettings  = "SET lock_wait_timeout = 1, wait_timeout = 10, net_read_timeout = 10, net_write_timeout = 10, @usual_mode = @@sql_mode"
	longestPause = 3 * time.Second // before the backoff's jitter of a half
)

// session is a connection set up for DDL in one database.
type session struct {
	conn     *sql.Conn
	database string
}

// with runs do in a session of its own, whose settings and locks end with it.
func (d Database) with(ctx context.Context, do func(*session) error) error {
	conn, err := d.Pool.Conn(ctx)
	if err != nil {
		return mysqlconn.Classify(err)
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	s := &session{conn, d.Name}
	if err := s.exec(ctx, ddlSettings); err != nil {
		return err
	}
	return do(s)
}

func (s *session) exec(ctx context.Context, statements ...string) error {
	for _, text := range statements {
		if _, err := s.conn.ExecContext(ctx, loopguard.StatementMark+text); err != nil {
			return mysqlconn.Classify(err)
		}
	}
	return nil
}

// execIn runs a statement in a session state that the source had.
func (s *session) execIn(ctx context.Context, state statement.Session, text string) error {
	enter := fmt.Sprintf("SET sql_mode = %d, explicit_defaults_for_timestamp = %t, time_zone = %s",
		state.Mode, !state.ImplicitTimestamps, mysqlconn.QuoteText(cmp.Or(state.Offset, "+00:00")))
	if !state.Time.IsZero() {
		// MySQL reads a double, which is up to 0.12 µs off. The last digit keeps it within
		// the same microsecond whether the server rounds or truncates.
		enter += fmt.Sprintf(", timestamp = %d.%06d2", state.Time.Unix(), state.Time.Nanosecond()/1000)
	}
	err := s.exec(ctx, enter, text)
	return cmp.Or(err, s.exec(ctx, "SET sql_mode = @usual_mode, explicit_defaults_for_timestamp = ON, time_zone = '+00:00'"))
}

func (s *session) quote(table string) string { return mysqlconn.QuoteName(s.database, table) }

func (s *session) describe(ctx context.Context, table string) (*schema.Table, error) {
	def, err := mysqlschema.DescribeOn(ctx, s.conn, s.database, table)
	if err == nil && def == nil {
		err = fmt.Errorf("table %s.%s does not exist", s.database, table)
	}
	return def, err
}

// exclusively runs do while no other session of any syncer works on the table,
// and again for as long as it finds the table in use. The server frees the lock
// of a killed process only when its statement has ended, so what do sees of the
// table stays true until it acts.
func (s *session) exclusively(ctx context.Context, table string, do func() error) error {
	lock := fmt.Sprintf("'_syncer.ddl.%016x'", xxhash.Sum64String(s.quote(table)))
	for granted := false; !granted; {
		if err := s.conn.QueryRowContext(ctx, "SELECT GET_LOCK("+lock+", 2) <=> 1").Scan(&granted); err != nil {
			return mysqlconn.Classify(err)
		}
	}
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 100*time.Millisecond, longestPause
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := do()
		if code := mysqlconn.Code(err); err != nil && code != errLockTimeout && code != errDeadlock {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pause), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return backoff.LastError(err)
	}
	return s.exec(ctx, "DO RELEASE_LOCK("+lock+")")
}
