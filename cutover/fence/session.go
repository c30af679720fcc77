package fence

import (
	"cmp"
	"context"
	"fmt"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/parallel"
)

// MySQL's numbers for the errors that a fence acts on.
const (
	errLockTimeout = 1205
	errDeadlock    = 1213
	errNoTrigger   = 1360
)

// Session is a connection to a site, for one goroutine at a time.
type Session struct {
	Site
	conn   *mysqlconn.Conn
	hangUp context.CancelFunc
	// gate is exact while the session's epoch stands, since no other may change it.
	gate admission
}

// Connect returns a session that lasts until Close, or until a call's context ends.
func (s Site) Connect(ctx context.Context) (*Session, error) {
	primary, err := s.Endpoint.Resolve(ctx)
	if err != nil {
		return nil, s.wrap(err)
	}
	life, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	conn, err := primary.Dial(life)
	if err != nil {
		hangUp()
		return nil, s.wrap(err)
	}
	return &Session{Site: s, conn: conn, hangUp: hangUp}, nil
}

// Close ends the connection.
func (s *Session) Close() { s.hangUp() }

func (s *Session) exec(ctx context.Context, format string, args ...any) ([]mysqlconn.Result, error) {
	return s.conn.Exec(ctx, fmt.Appendf(nil, format, args...))
}

// query returns rows as text, in which NULL is empty.
func (s *Session) query(ctx context.Context, format string, args ...any) (rows [][]string, err error) {
	err = s.conn.Query(ctx, fmt.Appendf(nil, format, args...), func(row change.Row) error {
		var texts []string
		for _, v := range row.Values(nil) {
			texts = append(texts, string(v))
		}
		rows = append(rows, texts)
		return nil
	})
	return rows, err
}

// atOnce calls do for every session, and returns the error of the first that has one.
func atOnce(sessions []*Session, do func(i int, s *Session) error) error {
	return cmp.Or(parallel.All(len(sessions), len(sessions), func(i int) error { return do(i, sessions[i]) })...)
}
