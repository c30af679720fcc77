// Package starter writes a first pipeline file from what a live database holds.
package starter

import (
	"context"
	"fmt"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/sample"
)

// Request says what the file is to do. It names databases only by the environment
// variables that hold their DSNs, so no password can reach the file.
type Request struct {
	From   string
	To     []string
	Shards int // of each table that is split, in all of To together
}

// Write returns the text of a file for the tables of the source's database.
func Write(ctx context.Context, source mysqlconn.Endpoint, r Request) ([]byte, error) {
	tables, err := survey(ctx, source)
	if err != nil {
		return nil, err
	}
	return r.compose(tables)
}

func survey(ctx context.Context, source mysqlconn.Endpoint) ([]sample.Table, error) {
	conn, err := sample.Connect(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("%w; correct the DSN's address, account or TLS settings", err)
	}
	defer conn.Close()
	database := source.Database()
	var names []string
	err = conn.Query(ctx, []byte("SHOW FULL TABLES FROM "+mysqlconn.QuoteName(database)+" WHERE Table_type = 'BASE TABLE'"), func(row change.Row) error {
		names = append(names, string(row.Value(0)))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the tables of %s: %w; correct the database's name, or GRANT SELECT ON %s.* to the account",
			source, err, mysqlconn.QuoteName(database))
	}
	var tables []sample.Table
	for _, name := range names {
		t, err := conn.Describe(ctx, database, name)
		if err != nil {
			return nil, err
		}
		if t.Def != nil { // It may have been dropped meanwhile.
			tables = append(tables, t)
		}
	}
	return tables, nil
}
