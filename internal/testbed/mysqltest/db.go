package mysqltest

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"syncer/internal/testbed"
)

// DB is a database that belongs to one test. Its pool has it as the default
// database, is in UTC, and takes several statements in one string.
type DB struct {
	*sql.DB
	Name   string
	DSN    string
	Server *testbed.MySQL
}

var databases atomic.Int64

// NewDB creates an empty database, which is dropped when the test ends.
func NewDB(t testing.TB, server *testbed.MySQL) *DB {
	t.Helper()
	db := AbsentDB(t, server)
	if _, err := server.Admin().ExecContext(t.Context(), "CREATE DATABASE "+db.Name); err != nil {
		t.Fatalf("create database %s: %v", db.Name, err)
	}
	return db
}

// AbsentDB is NewDB for a database that the code under test is to create.
func AbsentDB(t testing.TB, server *testbed.MySQL) *DB {
	t.Helper()
	name := fmt.Sprintf("db%04d", databases.Add(1))
	pool, err := server.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = pool.Close()
		// The test may have killed the server or left a lock, and the name is never used again.
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, _ = server.Admin().ExecContext(ctx, "DROP DATABASE IF EXISTS "+name)
	})
	return &DB{DB: pool, Name: name, DSN: server.DSN(name), Server: server}
}

// Exec runs the statements in order on one connection, so they may form a
// transaction or depend on a session variable. The session ends with the call.
func (db *DB) Exec(t testing.TB, statements ...string) {
	t.Helper()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatalf("connect to %s: %v", db.Name, err)
	}
	defer testbed.Discard(conn)
	for _, statement := range statements {
		if _, err := conn.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%.300s: %v", statement, err)
		}
	}
}

// Value returns the single value that a query selects, as text. NULL is "NULL".
func (db *DB) Value(t testing.TB, query string) string {
	t.Helper()
	var value sql.NullString
	if err := db.QueryRowContext(t.Context(), query).Scan(&value); err != nil {
		t.Fatalf("%.300s: %v", query, err)
	}
	if !value.Valid {
		return "NULL"
	}
	return value.String
}

// Table names one of the database's tables for the comparer.
func (db *DB) Table(name string) testbed.Table {
	return testbed.Table{Server: db.Server, Database: db.Name, Name: name}
}

// Tables names several of the database's tables for the comparer.
func (db *DB) Tables(names ...string) []testbed.Table {
	tables := make([]testbed.Table, len(names))
	for i, name := range names {
		tables[i] = db.Table(name)
	}
	return tables
}
