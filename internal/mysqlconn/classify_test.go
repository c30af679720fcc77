package mysqlconn

import (
	"testing"

	"syncer/internal/fault"
	"syncer/internal/testbed/mysqltest"
)

func TestServerErrorsAreClassified(t *testing.T) {
	eachDriver(t, func(t *testing.T, open func(Endpoint) session) {
		db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
		db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)",
			"SET max_heap_table_size = 16384", "CREATE TABLE small (c CHAR(255)) ENGINE=MEMORY")
		e, table := endpoint(t, db.DSN, Options{}), QuoteName(db.Name, "t")
		holder, s := open(e), open(e)
		holder.want(t, "BEGIN", "")
		holder.want(t, "SELECT id FROM "+table+" FOR UPDATE", "1")
		s.want(t, "SET innodb_lock_wait_timeout = 1", "")
		for _, c := range []struct {
			statement string
			code      uint16
			transient bool
		}{
			{"SELECT * FROM " + QuoteName(db.Name, "absent"), 1146, false},
			{"SET GLOBAL no_such_variable = 1", 1193, false},
			{"DELETE FROM " + table, 1205, true},
			{"INSERT INTO " + QuoteName(db.Name, "small") + " SELECT 'x' FROM information_schema.collations", 1114, true},
			{"KILL QUERY CONNECTION_ID()", 1317, true},
			{"KILL CONNECTION_ID()", 1317, true},
			{"SELECT 1", 0, true},
		} {
			if _, err := s(c.statement); err == nil || Code(err) != c.code || fault.IsTransient(err) != c.transient {
				t.Errorf("%s: %v, transient: %t; want code %d, transient: %t", c.statement, err, fault.IsTransient(err), c.code, c.transient)
			}
		}
	})
}
