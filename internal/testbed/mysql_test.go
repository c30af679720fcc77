package testbed_test

import (
	"os"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

func TestServerKeepsCommitsAcrossACrashAndLeavesNothingBehind(t *testing.T) {
	server := mysqltest.Own(t, testbed.Options{})
	db := mysqltest.NewDB(t, server)
	const settings = "SELECT CONCAT_WS(' ', @@gtid_mode, @@binlog_format, @@binlog_row_image, @@binlog_row_metadata)"
	if got := db.Value(t, settings); got != "ON ROW FULL FULL" {
		t.Errorf("settings are %s", got)
	}
	other := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	for _, identity := range []string{"SELECT @@server_uuid", "SELECT @@server_id"} {
		if db.Value(t, identity) == other.Value(t, identity) {
			t.Errorf("two servers give the same answer to %s", identity)
		}
	}

	db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (7)")
	server.Kill()
	if err := server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := db.Value(t, "SELECT id FROM t"); got != "7" {
		t.Errorf("after the crash the row is %s", got)
	}

	server.Stop()
	if _, err := os.Stat(server.DataDir()); !os.IsNotExist(err) {
		t.Errorf("the data directory is still there: %v", err)
	}
}
