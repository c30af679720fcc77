package shardkit

import (
	"context"
	"database/sql"

	"syncer/cutover"
	"syncer/internal/mysqlconn"
)

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Reader runs queries on one shard of one side, for one goroutine.
type Reader struct {
	at   At
	side cutover.Side
	on   querier
	// doomed is an error after which nothing more may run. MySQL may have ended the
	// transaction, so that any further statement would commit by itself.
	doomed error
}

func (at At) reader(s cutover.Side) *Reader { return &Reader{at: at, side: s, on: at.place(s).DB} }

// Store names the side, for statements that differ between the two.
func (r *Reader) Store() string { return r.at.table.kit.sides[r.side].Name }

func (r *Reader) note(err error) error {
	switch mysqlconn.Code(err) {
	case cutover.ErrorNumber, errDeadlock, errLockTimeout, errLockTableFull:
		r.doomed = err
	}
	return err
}

func (r *Reader) prepare(statement string) (string, error) {
	if r.doomed != nil {
		return "", r.doomed
	}
	return r.at.expand(r.side, statement)
}

// Query calls each for every row.
func (r *Reader) Query(ctx context.Context, each func(*sql.Rows) error, query string, args ...any) error {
	query, err := r.prepare(query)
	if err != nil {
		return err
	}
	rows, err := r.on.QueryContext(ctx, query, args...)
	if err != nil {
		return r.note(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return r.note(rows.Err())
}

// Row is a query that runs when it is scanned.
type Row func(dest []any) error

// Scan reads the first row, or returns sql.ErrNoRows.
func (r Row) Scan(dest ...any) error { return r(dest) }

// QueryRow is Query for one row.
func (r *Reader) QueryRow(ctx context.Context, query string, args ...any) Row {
	return func(dest []any) error {
		found := false
		err := r.Query(ctx, func(rows *sql.Rows) error {
			if found {
				return nil
			}
			found = true
			return rows.Scan(dest...)
		}, query, args...)
		if err == nil && !found {
			return sql.ErrNoRows
		}
		return err
	}
}
