package sample

import (
	"context"
	"database/sql"
	"fmt"

	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlschema"
)

// Server is the connections to one server, whichever of its databases is read.
type Server struct {
	*mysqlconn.Conn
	pool *sql.DB
}

// Connect opens a session that sees fresh statistics, and whose statements give
// up rather than load the server for long.
func Connect(ctx context.Context, endpoint mysqlconn.Endpoint) (*Server, error) {
	conn, err := endpoint.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, []byte("SET max_execution_time = 60000, lock_wait_timeout = 10")); err != nil {
		conn.Close()
		return nil, fmt.Errorf("set up a session on %s: %w", endpoint.Addr(), err)
	}
	return &Server{conn, endpoint.Pool()}, nil
}

// Close hangs up.
func (s *Server) Close() {
	s.Conn.Close()
	_ = s.pool.Close() // Nothing is pending on a pool.
}

// Describe returns a table's definition and statistics. Def is nil if there is no such table.
func (s *Server) Describe(ctx context.Context, database, table string) (t Table, err error) {
	t.Database = database
	if t.Def, err = mysqlschema.Describe(ctx, s.pool, database, table); err == nil && t.Def != nil {
		t.Size, err = sizeOf(ctx, s, database, table)
	}
	return t, err
}
