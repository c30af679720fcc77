package mysql

import (
	"context"
	"fmt"
	"time"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/internal/mysqlschema"
	"syncer/position"
	"syncer/schema"
	"syncer/source"
)

// Reader reads rows over a connection of its own.
type Reader struct {
	server Server
	// primary is the server whose log the rows are matched with. A replica's own
	// position may hold transactions that this log will never deliver.
	primary Server
	conn    *mysqlconn.Conn
	widened bool
}

// Open connects a reader to the server. It lasts no longer than ctx.
func (s Server) Open(ctx context.Context) (source.Reader, error) { return s.OpenReplicaOf(ctx, s) }

// OpenReplicaOf connects a reader to a server that replicates the primary.
func (s Server) OpenReplicaOf(ctx context.Context, primary Server) (source.Reader, error) {
	conn, err := s.Endpoint.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return &Reader{server: s, primary: primary, conn: conn}, nil
}

// Close ends the reader's connection.
func (r *Reader) Close() { r.conn.Close() }

// Describe implements source.Reader.
func (r *Reader) Describe(ctx context.Context, at source.Place) (*schema.Table, error) {
	return mysqlschema.Describe(ctx, r.server.Pool, at.Database, at.Table)
}

// Executed implements source.Positions.
func (r *Reader) Executed(ctx context.Context) (position.Set, error) {
	observed, err := r.primary.Observe(ctx)
	return observed.Executed, err
}

// Await implements source.Positions.
func (r *Reader) Await(ctx context.Context, set position.Set, limit time.Duration) (done bool, err error) {
	if set.IsEmpty() {
		return true, nil
	}
	err = r.conn.Query(ctx, fmt.Appendf(nil, "SELECT WAIT_FOR_EXECUTED_GTID_SET('%s', %.3f)", set, limit.Seconds()),
		func(row change.Row) error {
			done = string(row.Value(0)) == "0"
			return nil
		})
	return done, r.server.wrap("wait for", err)
}

// LastKey implements source.Rows.
func (r *Reader) LastKey(ctx context.Context, at source.Place, shape *change.Table) (change.Row, error) {
	return mysqlrow.LastKey(ctx, r.conn, rowsOf(at, shape))
}

// longScan is how many rows make it worth widening the connection.
const longScan = 2000

// Scan implements source.Rows.
func (r *Reader) Scan(ctx context.Context, at source.Place, shape *change.Table, within source.Range) ([]change.Row, bool, error) {
	if within.Limit >= longScan && !r.widened {
		if err := r.conn.Widen(ctx); err != nil {
			return nil, false, r.server.wrap("read from", err)
		}
		r.widened = true
	}
	return mysqlrow.Scan(ctx, r.conn, rowsOf(at, shape), within)
}

// Lookup implements source.Rows.
func (r *Reader) Lookup(ctx context.Context, at source.Place, shape *change.Table, keys []change.Row, maxBytes int) ([]change.Row, error) {
	return mysqlrow.LookupWithin(ctx, r.conn, rowsOf(at, shape), keys, false, maxBytes)
}

// Sift implements source.Sifter.
func (r *Reader) Sift(ctx context.Context, places []source.Place, shapes []*change.Table, keys []change.Row) ([]bool, error) {
	tables := make([]mysqlrow.Source, len(places))
	for i, at := range places {
		tables[i] = rowsOf(at, shapes[i])
	}
	return mysqlrow.Sift(ctx, r.conn, tables, keys)
}

func rowsOf(at source.Place, shape *change.Table) mysqlrow.Source {
	return mysqlrow.Source{Database: at.Database, Table: at.Table, Shape: shape}
}
