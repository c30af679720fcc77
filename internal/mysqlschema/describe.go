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

// These settings decide what SHOW CREATE TABLE prints. Only sql_mode matters to
// the connection's next user, so only it is put back.
const (
	plainOutput = "SET @syncer_mode = @@sql_mode, sql_mode = '', sql_quote_show_create = ON" +
		" /*!80030 , show_gipk_in_create_table_and_information_schema = ON */"
	usualOutput = "SET sql_mode = @syncer_mode"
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

// DescribeOn is Describe on a given connection.
func DescribeOn(ctx context.Context, conn *sql.Conn, database, table string) (*schema.Table, error) {
	text, err := showCreate(ctx, conn, mysqlconn.QuoteName(database, table))
	if code := mysqlconn.Code(err); code == errNoDatabase || code == errNoTable {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("describe %s.%s: %w", database, table, mysqlconn.Classify(err))
	}
	return schema.Parse(text)
}

func showCreate(ctx context.Context, conn *sql.Conn, table string) (text string, err error) {
	if _, err := conn.ExecContext(ctx, plainOutput); err != nil {
		return "", err
	}
	defer func() {
		if _, failed := conn.ExecContext(ctx, usualOutput); err == nil {
			err = failed
		}
	}()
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
