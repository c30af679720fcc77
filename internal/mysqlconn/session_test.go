package mysqlconn

import (
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestSessionsIgnoreServerDefaultsAndDSNParameters(t *testing.T) {
	const params = "?parseTime=true&charset=latin1&sql_mode=ANSI&time_zone=%27%2B03:00%27&readTimeout=1ns&autocommit=0&strict=true&columnsWithAlias=true"
	for _, version := range []string{testbed.MySQL80, testbed.MySQL84, testbed.MySQL9} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Own(t, testbed.Options{Version: version})
			db := mysqltest.NewDB(t, server)
			e := endpoint(t, account(t, db, server.Addr(), "")+params, Options{})
			db.Exec(t, `SET GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,NO_ZERO_DATE', time_zone = '+09:00',
				sql_select_limit = 1, sql_safe_updates = 1, max_execution_time = 50, max_join_size = 1, sql_auto_is_null = 1,
				sql_quote_show_create = 0, explicit_defaults_for_timestamp = 0,
				completion_type = 'RELEASE', transaction_isolation = 'READ-UNCOMMITTED', net_write_timeout = 1, lc_messages = 'de_DE',
				init_connect = 'SET NAMES latin1, autocommit = 0, wait_timeout = 1, transaction_read_only = 1'`)
			for name, connect := range drivers {
				s, err := connect(t, e)
				if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				table := QuoteName(db.Name, name)
				s.want(t, "CREATE TABLE "+table+" (n INT AUTO_INCREMENT UNIQUE, c CHAR(5), d DATE, at TIMESTAMP)", "")
				s.want(t, "INSERT INTO "+table+` VALUES (0, 'é\\', '2001-02-31', '2001-01-01'), (1, "b", '0000-00-00', NULL)`, "")
				s.want(t, "UPDATE "+table+" SET c = c", "")
				s.want(t, "SELECT CONCAT_WS(' ', n, c, d, UNIX_TIMESTAMP(at)) FROM "+table+" ORDER BY n", `0 é\ 2001-02-31 978307200,1 b 0000-00-00`)
				s.want(t, "SELECT CAST('2001-01-01' AS DATE)", "2001-01-01")
				s.want(t, "COMMIT", "")
				s.want(t, "SELECT SLEEP(0.1)", "0")
				s.want(t, "SELECT CONCAT_WS(' ', DATABASE(), @@autocommit, @@transaction_isolation, @@wait_timeout, @@net_write_timeout, @@sql_quote_show_create)",
					"1 REPEATABLE-READ 86400 3600 1")
				if _, err := s("INSERT INTO " + table + " (c) VALUES ('too long')"); err == nil || !strings.Contains(err.Error(), "Data too long") {
					t.Errorf("%s: a value that does not fit: %v", name, err)
				}
			}
			db.Exec(t, "SET GLOBAL sql_generate_invisible_primary_key = 1")
			privileged, err := poolSession(t, endpoint(t, db.DSN, Options{}))
			if err != nil {
				t.Fatal(err)
			}
			privileged.want(t, "SELECT @@sql_generate_invisible_primary_key", "0")
		})
	}
}

func TestUnixSocket(t *testing.T) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	t.Chdir(db.Server.DataDir()) // the socket's full path may be too long
	e := endpoint(t, "root@unix(./"+db.Value(t, "SELECT @@socket")+")/"+db.Name, Options{})
	for _, connect := range drivers {
		s, err := connect(t, e)
		if err != nil {
			t.Fatal(err)
		}
		s.want(t, "SELECT host FROM information_schema.processlist WHERE id = CONNECTION_ID()", "localhost")
	}
}
