// Package mysqlschema reads table definitions from a MySQL server.
package mysqlschema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"syncer/internal/mysqlconn"
	"syncer/schema"
)

// Describe returns the definition of a table, or nil if there is none. Its errors are classified.
func Describe(ctx context.Context, db *sql.DB, database, table string) (*schema.Table, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("describe %s.%s: %w", database, table, mysqlconn.Classify(err))
	}
	defer conn.Close()
	return DescribeOn(ctx, conn, database, table)
}

// DescribeOn is Describe on a connection of mysqlconn. Its sql_mode and time zone
// must be unchanged, since they decide what SHOW CREATE TABLE prints.
func DescribeOn(ctx context.Context, conn *sql.Conn, database, table string) (def *schema.Table, err error) {
	text, err := showCreate(ctx, conn, mysqlconn.QuoteName(database, table))
	switch {
	case mysqlconn.Absent(err):
		return nil, nil
	case err != nil:
	case strings.Contains(text, "?"):
		def, err = describeExactly(ctx, conn, database, table)
	default:
		def, err = schema.Parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("describe %s.%s: %w", database, table, mysqlconn.Classify(err))
	}
	return def, nil
}

func showCreate(ctx context.Context, conn *sql.Conn, table string) (text string, err error) {
	rows, err := conn.QueryContext(ctx, "SHOW CREATE TABLE "+table)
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
