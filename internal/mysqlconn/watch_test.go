package mysqlconn

import (
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"syncer/internal/fault"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

// The cases spend their time waiting, so all run at once however few cores there are.
func TestSilence(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*testing.T, *silence){
		"slow statement":               slowStatement,
		"slow statement, no free slot": slowStatementWithoutProbe,
		"server out of reach":          serverOutOfReach,
		"request lost":                 requestLost,
		"reply lost":                   replyLost,
		"write blocked":                writeBlocked,
	}
	var running sync.WaitGroup
	for name, test := range cases {
		for driver, connect := range drivers {
			running.Go(func() {
				t.Run(driver+"/"+name, func(t *testing.T) {
					server := mysqltest.Shared(t, 0)
					s := &silence{db: mysqltest.NewDB(t, server), proxy: mysqltest.Proxy(t, server)}
					s.endpoint = endpoint(t, account(t, s.db, s.proxy.Addr(), "")+"?tls=skip-verify", Options{})
					var err error
					if s.session, err = connect(t, s.endpoint); err != nil {
						t.Fatal(err)
					}
					test(t, s)
				})
			})
		}
	}
	running.Wait()
}

func TestALongStatementOutlastsAHiccup(t *testing.T) {
	// The server answers that the session is working (w) or sleeping (s), or does not answer (-).
	// Each history ends with the answer at which the link is given up.
	for _, history := range []string{"-", "s", "wws", "w--", "ww-w---", "wwwwwwwwww-------"} {
		var trust credit
		for i, answer := range history {
			var err error
			state := sessionState{command: map[rune]string{'w': "Query", 's': "Sleep"}[answer]}
			if answer == '-' {
				err = io.EOF
			}
			if spared := trust.spares(state, err); spared != (i < len(history)-1) {
				t.Errorf("after %s the link is spared: %t", history[:i+1], spared)
			}
		}
	}
}

type silence struct {
	session
	endpoint Endpoint
	db       *mysqltest.DB
	proxy    *testbed.Proxy
}

// loseLink silences the open connection and lets new ones through.
func (s *silence) loseLink() {
	s.proxy.Blackhole()
	s.proxy.Restore()
}

func (s *silence) wantLost(t *testing.T, query string) {
	t.Helper()
	if _, err := s.session(query); !fault.IsTransient(err) {
		t.Errorf("error = %v, want a transient one", err)
	}
}

func slowStatement(t *testing.T, s *silence) { s.want(t, "SELECT SLEEP(9)", "0") }

func slowStatementWithoutProbe(t *testing.T, s *silence) {
	s.db.Exec(t, "ALTER USER "+QuoteName(s.endpoint.User())+" WITH MAX_USER_CONNECTIONS 1")
	slowStatement(t, s)
}

func serverOutOfReach(t *testing.T, s *silence) {
	s.proxy.Blackhole()
	s.wantLost(t, "SELECT 1")
}

func requestLost(t *testing.T, s *silence) {
	s.db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	s.want(t, "BEGIN", "")
	s.want(t, "INSERT INTO "+QuoteName(s.db.Name, "t")+" VALUES (1)", "")
	s.loseLink()
	s.wantLost(t, "COMMIT")
	s.db.Exec(t, "INSERT INTO t VALUES (1)") // would wait for ever on the abandoned session's lock
}

func replyLost(t *testing.T, s *silence) {
	s.db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	holder, err := s.db.BeginTx(t.Context(), nil)
	if err == nil {
		_, err = holder.ExecContext(t.Context(), "SELECT * FROM t FOR UPDATE")
	}
	if err != nil {
		t.Fatal(err)
	}
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() { s.wantLost(t, "SELECT REPEAT('x', 30e6) FROM "+QuoteName(s.db.Name, "t")+" FOR UPDATE") })
	mysqltest.Eventually(t, "the statement to arrive", func() error {
		if s.db.Value(t, "SELECT COUNT(*) FROM information_schema.processlist WHERE command = 'Query' AND user = "+QuoteText(s.endpoint.User())) == "0" {
			return errors.New("not running")
		}
		return nil
	})
	s.loseLink()
	if err := holder.Rollback(); err != nil {
		t.Error(err)
	}
}

func writeBlocked(t *testing.T, s *silence) {
	s.loseLink()
	s.wantLost(t, "DO '"+strings.Repeat("x", 15<<20)+"'")
}
