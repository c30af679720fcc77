package mysqlconn

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"syncer/change"
	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

func endpoint(t testing.TB, dsn string, o Options) Endpoint {
	t.Helper()
	e, err := ParseEndpoint(dsn, o)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func dial(t testing.TB, e Endpoint) *Conn {
	t.Helper()
	conn, err := e.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

// session runs statements on one connection, and returns the rows' first values joined by commas.
type session func(query string) (string, error)

func (s session) want(t *testing.T, query, want string) {
	t.Helper()
	if got, err := s(query); err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", query, got, err, want)
	}
}

// drivers opens a session in each of the two ways, which must behave alike.
var drivers = map[string]func(*testing.T, Endpoint) (session, error){"conn": connSession, "pool": poolSession}

func connSession(t *testing.T, e Endpoint) (session, error) {
	conn, err := e.Dial(t.Context())
	if err != nil {
		return nil, err
	}
	t.Cleanup(conn.Close)
	return func(query string) (string, error) {
		var values []string
		err := conn.Query(t.Context(), []byte(query), func(row change.Row) error {
			values = append(values, string(row.Value(0)))
			return nil
		})
		return strings.Join(values, ","), err
	}, nil
}

func poolSession(t *testing.T, e Endpoint) (session, error) {
	pool := e.Pool()
	t.Cleanup(func() { pool.Close() })
	conn, err := pool.Conn(t.Context())
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { conn.Close() })
	return func(query string) (string, error) {
		rows, err := conn.QueryContext(t.Context(), query)
		if err != nil {
			return "", Classify(err)
		}
		defer rows.Close()
		var values []string
		for rows.Next() {
			var v sql.NullString
			if err := rows.Scan(&v); err != nil {
				return "", err
			}
			values = append(values, v.String)
		}
		return strings.Join(values, ","), Classify(rows.Err())
	}, nil
}

// eachDriver runs a test for both drivers at once. Its open fails the test if it cannot connect.
func eachDriver(t *testing.T, test func(t *testing.T, open func(Endpoint) session)) {
	for name, connect := range drivers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(e Endpoint) session {
				t.Helper()
				s, err := connect(t, e)
				if err != nil {
					t.Fatal(err)
				}
				return s
			})
		})
	}
}

// account creates a user who may use db and nothing else, and returns its DSN by way of addr.
func account(t *testing.T, db *mysqltest.DB, addr, clauses string) string {
	user := db.Name[max(0, len(db.Name)-30):]
	db.Exec(t, fmt.Sprintf("CREATE USER `%s` IDENTIFIED BY 's3cr3t' %s", user, clauses), fmt.Sprintf("GRANT ALL ON `%s`.* TO `%s`", db.Name, user))
	return fmt.Sprintf("%s:s3cr3t@tcp(%s)/%s", user, addr, db.Name)
}
