// Package mysqlschema reads table definitions from a MySQL server.
package mysqlschema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"syncer/internal/mysqlconn"
	"syncer/schema"
)

const (
	errNoDatabase = 1049
	errNoTable    = 1146
)

// Querier is a pool or a connection of mysqlconn, with its sql_mode and time zone
// unchanged: they decide what SHOW CREATE TABLE prints.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Describe returns the definition of a table, or nil if there is none. Its errors are classified.
func Describe(ctx context.Context, db Querier, database, table string) (*schema.Table, error) {
	text, err := showCreate(ctx, db, mysqlconn.QuoteName(database, table))
	if code := mysqlconn.Code(err); code == errNoDatabase || code == errNoTable {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("describe %s.%s: %w", database, table, mysqlconn.Classify(err))
	}
	return schema.Parse(text)
}

func showCreate(ctx context.Context, db Querier, table string) (text string, err error) {
	rows, err := db.QueryContext(ctx, "SHOW CREATE TABLE "+table)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	if columns, _ := rows.Columns(); len(columns) > 2 {
		return "", errors.New("it is a view, not a table")
	}
	for rows.Next() {
		if err := rows.Scan(new(string), &text); err != nil {
			return "", err
		}
	}
	return text, rows.Err()
}
