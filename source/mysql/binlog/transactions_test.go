package binlog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/position"
	"syncer/source"
)

// newTable returns a database with the followed table t and the unfollowed other.
func newTable(t testing.TB, server *testbed.MySQL) (*mysqltest.DB, []source.Shard) {
	db := mysqltest.NewDB(t, server)
	db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)", "CREATE TABLE other LIKE t")
	return db, tablesOf(db, "t")
}

func checkShapes(t *testing.T, server *testbed.MySQL) {
	db, _ := newTable(t, server)
	tables := []source.Shard{shardAt(db.Name, "t", "orders", 3), shardAt(db.Name, "other", "orders", 5)}
	got := logged(t, db, tables,
		"INSERT INTO t VALUES (1, 'a')", "INSERT INTO other VALUES (1, 'b')",
		"FLUSH LOCAL TABLES", "UPDATE t, other SET t.v = 'c', other.v = 'd'",
		"ALTER TABLE t ADD n INT DEFAULT 7 FIRST", "DELETE FROM t", "DELETE FROM other")
	wantOutlines(t, got, "+1,a", "+1,b", "1,a>1,c 1,b>1,d", "ALTER", "-7,1,c", "-1,d")

	first := got[0].Changes[0].Table
	for i, c := range []change.Change{got[0].Changes[0], got[1].Changes[0], got[2].Changes[0], got[2].Changes[1], got[4].Changes[0], got[5].Changes[0]} {
		if c.Table.Name != "orders" || c.Shard != 3+i%2*2 || (c.Table == first) == (i == 4) {
			t.Errorf("change %d is to shard %d of %p %+v; the first shape was %p", i, c.Shard, c.Table, c.Table, first)
		}
	}
}

func checkStatements(t *testing.T, server *testbed.MySQL) {
	db, _ := newTable(t, server)
	file := filepath.Join(t.TempDir(), "rows.txt")
	if err := os.WriteFile(file, []byte("8\tloaded\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := logged(t, db, tablesOf(db, "t", "made"),
		"INSERT INTO other VALUES (1, 'a')",
		"CREATE TABLE made (PRIMARY KEY (id)) AS SELECT * FROM other",
		"SET gtid_next = 'aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:4000000000000000000'", "BEGIN", "COMMIT", "SET gtid_next = 'AUTOMATIC'",
		"SET binlog_format = 'STATEMENT', @v = 'b'",
		"BEGIN", "INSERT INTO t VALUES (2, @v)", "UPDATE t SET v = RAND()", "COMMIT",
		"LOAD DATA INFILE '"+file+"' INTO TABLE t",
		"SET NAMES latin1, sql_mode = 'ANSI_QUOTES', time_zone = '+05:45', timestamp = 1500000000.25, auto_increment_increment = 2",
		"ALTER TABLE t ADD \"caf\xe9\" DATETIME(6) DEFAULT NOW(6)",
		"SET NAMES gbk", "CREATE TABLE \xca\xfd (b BINARY(2) DEFAULT _binary'\xff\x01')")
	wantOutlines(t, got, "", "CREATE +1,a", "", "INSERT UPDATE", "LOAD", "ALTER", "CREATE")

	const ansiQuotes = 4
	want := change.Statement{
		Database: db.Name, SQL: `ALTER TABLE t ADD "café" DATETIME(6) DEFAULT NOW(6)`,
		SQLMode: ansiQuotes, TimeZone: "+05:45", Started: time.Unix(1500000000, 250e6),
	}
	if s := got[5].Statements[0]; s != want {
		t.Errorf("got %+v, want %+v", s, want)
	}
	if sql := got[6].Statements[0].SQL; sql != "CREATE TABLE 数 (b BINARY(2) DEFAULT _binary'\xff\x01')" {
		t.Errorf("a statement in gbk became %q", sql)
	}
}

func checkSavepoints(t *testing.T, server *testbed.MySQL) {
	db, tables := newTable(t, server)
	for _, settings := range []string{"sql_mode = ''", "sql_mode = 'ANSI_QUOTES'", "sql_quote_show_create = OFF", "binlog_transaction_compression = ON"} {
		got := logged(t, db, tables, "SET "+settings,
			"BEGIN", "INSERT INTO t VALUES (1, 'a')", "SAVEPOINT Outer_", "INSERT INTO t VALUES (2, 'b')",
			"SAVEPOINT `in``ner`", "INSERT INTO t VALUES (3, 'c')", "SAVEPOINT outer_", "INSERT INTO t VALUES (4, 'd')",
			"ROLLBACK TO OUTER_", "INSERT INTO t VALUES (5, 'e')",
			"ROLLBACK TO `in``ner`", "INSERT INTO t VALUES (6, 'f')", "COMMIT", "DELETE FROM t")
		wantOutlines(t, got, "+1,a +2,b +6,f", "-1,a -2,b -6,f")
	}
}

func checkXA(t *testing.T, server *testbed.MySQL) {
	db, tables := newTable(t, server)
	branch := func(xid, sql string) string { return fmt.Sprintf("XA START %s; %s; XA END %[1]s", xid, sql) }
	db.Exec(t, branch("'early'", "INSERT INTO t VALUES (1, 'a')"), "XA PREPARE 'early'")
	db.Exec(t, branch("'doomed'", "INSERT INTO t VALUES (2, 'b')"), "XA PREPARE 'doomed'")

	from := executed(t, db)
	db.Exec(t, "XA COMMIT 'early'", "XA ROLLBACK 'doomed'",
		branch("'x', 'one', 7", "INSERT INTO t VALUES (3, 'c'); UPDATE t SET v = 'A' WHERE id = 1"), "XA PREPARE 'x', 'one', 7",
		"SET binlog_transaction_compression = ON",
		branch("'x', 'two', 7", "INSERT INTO t VALUES (4, REPEAT('d', 999))"), "XA PREPARE 'x', 'two', 7",
		branch("'x'", "INSERT INTO t VALUES (5, 'e')"), "XA COMMIT 'x' ONE PHASE",
		"XA ROLLBACK 'x', 'two', 7", "XA COMMIT 'x', 'one', 7")
	got := must(read(t, db, tables, from)).transactions
	wantOutlines(t, got, "unseen", "", "prepared", "prepared", "+5,e", "resolves", "resolves +3,c 1,a>1,A")
	if got[5].Resolves != got[3].GTID || got[6].Resolves != got[2].GTID {
		t.Errorf("%s and %s are resolved, want %s and %s", got[5].Resolves, got[6].Resolves, got[3].GTID, got[2].GTID)
	}

	// A checkpoint leaves out what is undecided, so a new stream has its rows too.
	from = executed(t, db)
	from.Remove(got[2].GTID)
	from.Remove(got[6].GTID)
	wantOutlines(t, must(read(t, db, tables, from)).transactions, "prepared", "resolves +3,c 1,a>1,A")
}

func checkTags(t *testing.T, server *testbed.MySQL) {
	if server.Version() == testbed.MySQL80 {
		return // Tags came with 8.3.
	}
	db, tables := newTable(t, server)
	const foreign = "ff7f8000-c0bf-0102-0304-fefdfcfbfaf9:a_tag_that_is_thirty_two_letters:9000000000000000000"
	got := logged(t, db, tables,
		"SET gtid_next = 'AUTOMATIC:Nightly'", "INSERT INTO t VALUES (1, 'a')",
		"SET gtid_next = '"+foreign+"'", "INSERT INTO t VALUES (2, 'b')")
	wantOutlines(t, got, "+1,a", "+2,b")
	if got[0].GTID.Tag != "nightly" || got[1].GTID.String() != foreign {
		t.Errorf("the GTIDs are %s and %s", got[0].GTID, got[1].GTID)
	}
	wantOutlines(t, logged(t, db, tables, "INSERT INTO t VALUES (3, 'c')"), "+3,c")
}

// checkRotation also changes whether events have checksums, which starts a file.
func checkRotation(t *testing.T, server *testbed.MySQL) {
	db, tables := newTable(t, server)
	from := executed(t, db)
	db.Exec(t, "INSERT INTO t VALUES (1, 'a')")
	if r := must(read(t, db, tables, from)); r.rotations > 0 {
		t.Error("the start of a dump was reported as a new file")
	}
	db.Exec(t, "SET GLOBAL binlog_checksum = 'NONE'", "INSERT INTO t VALUES (2, 'b')",
		"SET GLOBAL binlog_checksum = 'CRC32'", "INSERT INTO t VALUES (3, 'c')")
	r := must(read(t, db, tables, from))
	wantOutlines(t, r.transactions, "+1,a", "+2,b", "+3,c")
	if r.rotations == 0 {
		t.Error("no new file was reported")
	}
}

func checkPartialRows(t *testing.T, server *testbed.MySQL) {
	db, tables := newTable(t, server)
	db.Exec(t, "INSERT INTO t VALUES (1, 'a')", "INSERT INTO other VALUES (1, 'a')")
	for _, c := range []struct{ setting, value string }{
		{"SESSION binlog_row_image", "MINIMAL"}, {"SESSION binlog_row_image", "NOBLOB"}, {"GLOBAL binlog_row_metadata", "MINIMAL"},
	} {
		from := executed(t, db)
		db.Exec(t, "BEGIN", "INSERT INTO t VALUES (0, 'z')", "DELETE FROM t WHERE id = 0", "COMMIT",
			fmt.Sprintf("SET %s = '%s'", c.setting, c.value), "UPDATE other SET id = id + 1",
			"BEGIN", "INSERT INTO t SELECT MAX(id) + 100, 'b' FROM t", "UPDATE t SET id = id + 1", "COMMIT",
			fmt.Sprintf("SET %s = 'FULL'", c.setting))
		r, err := read(t, db, tables, from)
		wantOutlines(t, r.transactions, "+0,z -0,z", "")
		faulty := r.transactions[1].GTID
		faulty.Number++
		wantProblem(t, err, strings.Fields(c.setting)[1], db.Name+".t", faulty.String())
	}
}

// checkHistory spoils the server's binlog, so it must come last.
func checkHistory(t *testing.T, server *testbed.MySQL) {
	db, tables := newTable(t, server)
	own := db.Value(t, "SELECT @@server_uuid") + ":900000"
	for _, extra := range []string{own, "bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb:1-3"} {
		_, err := read(t, db, tables, executed(t, db).Union(must(position.Parse(extra))))
		wantProblem(t, err, "lacks", extra)
	}

	from := executed(t, db)
	db.Exec(t, "INSERT INTO t VALUES (1, 'a')",
		"SET GLOBAL gtid_mode = 'ON_PERMISSIVE'", "SET gtid_next = 'ANONYMOUS'", "INSERT INTO t VALUES (2, 'b')",
		"SET gtid_next = 'AUTOMATIC'")
	_, err := read(t, db, tables, from)
	wantProblem(t, err, "gtid_mode=ON")
	db.Exec(t, "SET GLOBAL gtid_mode = 'ON'", "INSERT INTO t VALUES (3, 'c')")
	r, err := read(t, db, tables, from)
	wantProblem(t, err, "gtid_mode=ON")
	wantOutlines(t, r.transactions, "+1,a")

	mysqltest.Eventually(t, "the purge, which spares files that are being read", func() error {
		db.Exec(t, "FLUSH BINARY LOGS", "PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
		if purged := db.Value(t, "SELECT @@gtid_purged"); from.Contains(must(position.Parse(purged))) {
			return fmt.Errorf("only %s is purged", purged)
		}
		return nil
	})
	_, err = read(t, db, tables, from)
	wantProblem(t, err, "purged")
	// A purge can also come between our check and the server's.
	wantProblem(t, (&sourceServer{endpoint(db.DSN)}).explainRefusal(t.Context(), "any words", from), "purged")
}
