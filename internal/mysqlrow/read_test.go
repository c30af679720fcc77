package mysqlrow_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"syncer/change"
	"syncer/internal/mysqlrow"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/random"
	"syncer/source"
)

// testKeyTypes puts every type into a key: alone, and in front of another column.
func testKeyTypes(t *testing.T, server *testbed.MySQL) {
	f := newFixture(t, server)
	for seed := range seeds {
		g := random.New(seed)
		for _, c := range g.Types() {
			if c.Indexed == random.Never {
				continue
			}
			part := "c0"
			if c.Indexed == random.PrefixOnly {
				part = "c0(3)"
			}
			keys := []string{part, part + ", id"}
			if strings.Contains(c.SQL, "CHARACTER SET") || strings.Contains(c.SQL, "INT") {
				keys = keys[g.IntN(2):][:1] // these are many, and much alike
			}
			for _, key := range keys {
				t.Run(fmt.Sprintf("seed %d %.60s (%s)", seed, c.SQL, key), func(t *testing.T) {
					f.t = t
					f.run("DROP TABLE IF EXISTS t")
					createWith(f, []random.Type{c}, 120, key, "")
					f.wantKeysWork(10)
				})
			}
		}
	}
}

// wantKeysWork checks that chunks of table t hold every row once, that bounds
// agree with that order, and that keys find exactly their rows.
func (f *fixture) wantKeysWork(chunk int) {
	t, src := f.t, f.source("t")
	all := f.scan(src, mysqlrow.Range{})
	if want := f.Value(t, "SELECT COUNT(*) FROM t"); strconv.Itoa(len(all)) != want {
		t.Fatalf("the scan has %d rows, want %s", len(all), want)
	}
	wantRun := func(what string, got, want []change.Row) {
		t.Helper()
		if !slices.EqualFunc(got, want, func(a, b change.Row) bool { return bytes.Equal(a, b) }) {
			t.Fatalf("%s: got the ids %s, want %s", what, ids(got), ids(want))
		}
	}
	keys, last := keysOf(src, all), len(all)-1
	wantRun("LastKey", []change.Row{must(mysqlrow.LastKey(t.Context(), f.conn, src))(t)}, keys[last:])
	wantRun("chunks", f.scan(src, mysqlrow.Range{Through: keys[last], Limit: chunk}), all)
	wantRun("the middle", f.scan(src, mysqlrow.Range{After: keys[last/3], Through: keys[last/2]}), all[last/3+1:last/2+1])

	var someKeys, someRows []change.Row
	for i := 0; i <= last; i += 2 + last/100 {
		someKeys, someRows = append(someKeys, keys[i]), append(someRows, all[i])
	}
	for _, n := range []int{1, len(someKeys)} {
		f.wantSame("Lookup", src.Shape, must(mysqlrow.Lookup(t.Context(), f.conn, src, someKeys[:n], false))(t), someRows[:n])
		match := string(mysqlrow.AppendKeyMatch(nil, src.Shape, someKeys[:n]))
		if got := f.query("SELECT id FROM " + src.String() + " IGNORE INDEX (PRIMARY) WHERE " + match); len(got) != n {
			t.Fatalf("without the index %d keys match %d rows", n, len(got))
		}
	}
	if few := someKeys[:min(len(someKeys), 3)]; len(all) > 60 {
		plan := f.query("EXPLAIN FORMAT=TRADITIONAL DELETE FROM " + src.String() + " WHERE " + string(mysqlrow.AppendKeyMatch(nil, src.Shape, few)))
		if access := string(plan[0].Value(4)); access != "range" {
			t.Fatalf("keys are matched by the access type %q", access)
		}
	}
	// In a strict session, a DELETE fails on what a SELECT only warns of.
	sql := mysqlrow.AppendKeyMatch([]byte("DELETE FROM "+src.String()+" WHERE "), src.Shape, someKeys)
	if got := must(f.lane.Exec(t.Context(), sql))(t)[0].Affected; int(got) != len(someKeys) {
		t.Fatalf("%d keys deleted %d rows", len(someKeys), got)
	}
}

func ids(rows []change.Row) string {
	var list []string
	for _, row := range rows[:min(len(rows), 150)] {
		list = append(list, string(row.Value(0)))
	}
	return strings.Join(list, " ")
}

// testKeyLayouts checks that the server reads each row about once, however the key is built.
func testKeyLayouts(t *testing.T, server *testbed.MySQL) {
	const rows, chunk = 3000, 100
	for _, c := range []struct{ a, value, key, options string }{
		{"BIGINT UNSIGNED", "18446744073709551615 - n", "a", ""},
		{"INT", "n", "a DESC", ""},
		{"INT", "n MOD 2", "a, id", ""},
		{"INT", "n MOD 2", "a, id DESC", ""},
		{"INT", "n MOD 2", "a DESC, id", "PARTITION BY HASH (id) PARTITIONS 2"},
		{"ENUM('z','y','x')", "n MOD 4", "a, id", ""},
		{"ENUM('z','y','x')", "n MOD 4", "a DESC, id", ""},
		{"SET('z','y','x','w','v','u')", "n MOD 64", "a, id", ""},
		{"SET('z')", "n MOD 2", "a, id", ""},
		{"TINYINT", "126 + n MOD 2", "a, id", ""},
		{"YEAR", "2154 + n MOD 2", "a, id", ""},
		{"BIT(1)", "n MOD 2", "a, id", ""},
		{"BIT(64)", "~(n MOD 100)", "a, id", ""},
		{"DECIMAL(40,2)", "700000000000000000000000000 + n * 0.01", "a", ""},
		{"FLOAT(9,2)", "n / 10", "a", ""},
		{"DATE", "IF(n < 1500, '0000-00-00', '2023-02-30')", "a, id", ""},
		{"TIME(1)", "SEC_TO_TIME(n - 1500)", "a", ""},
		{"VARCHAR(40) COLLATE utf8mb4_general_ci", "CONCAT(ELT(1 + n MOD 3, 'a', 'B', 'é'), n)", "a", ""},
		{"VARCHAR(40) CHARACTER SET gbk", "CONCAT('乗', n)", "a, id", ""},
		{"TEXT CHARACTER SET utf16", "SHA2(n, 256)", "a(12)", ""},
		{"VARCHAR(64) CHARACTER SET latin1", "SHA2(n, 256)", "a(2), id", ""},
		{"BLOB", "UNHEX(SHA2(n, 256))", "a(8)", ""},
	} {
		t.Run(c.a+" ("+c.key+")", func(t *testing.T) {
			f := newFixture(t, server)
			f.run("SET cte_max_recursion_depth = 10000",
				fmt.Sprintf("CREATE TABLE t (id INT NOT NULL, a %s NOT NULL, v INT, PRIMARY KEY (%s), KEY (v)) %s", c.a, c.key, c.options),
				fmt.Sprintf("INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) SELECT n, %s, n MOD 7 FROM s", rows, c.value),
				"ANALYZE TABLE t")
			src := f.source("t")
			last := must(mysqlrow.LastKey(t.Context(), f.conn, src))(t)
			var all []change.Row
			if reads := f.counted("Handler_read%", func() { all = f.scan(src, mysqlrow.Range{Through: last, Limit: chunk}) }); reads > 2*rows {
				t.Errorf("a scan of %d rows took %d reads", rows, reads)
			}
			keys := keysOf(src, all[:100])
			if reads := f.counted("Handler_read%", func() { must(mysqlrow.Lookup(t.Context(), f.conn, src, keys, false))(t) }); reads > 5*len(keys) {
				t.Errorf("a lookup of %d keys took %d reads", len(keys), reads)
			}
			f.wantKeysWork(chunk)
		})
	}
}

func TestPrefixKeysThatSortUnlikeTheirValues(t *testing.T) {
	for _, table := range []string{
		"a TEXT NOT NULL, PRIMARY KEY (a(2), id)) ENGINE=MyISAM",
		"a VARCHAR(9) NOT NULL, PRIMARY KEY (a(2), id)) PARTITION BY HASH (id) PARTITIONS 3",
		"a VARCHAR(9) CHARACTER SET big5 NOT NULL, PRIMARY KEY (a(2), id)) PARTITION BY HASH (id) PARTITIONS 2",
		"a VARCHAR(9) COLLATE utf8mb4_unicode_ci NOT NULL, PRIMARY KEY (a(2) DESC, id))",
	} {
		f := newFixture(t, mysqltest.Shared(t, 0))
		f.run("CREATE TABLE t (id INT NOT NULL, "+table,
			`INSERT IGNORE INTO t VALUES (1,'ssz'), (2,'ßa'), (3,'ab\t'), (4,'ab'), (5,'abz'), (6,'AB\0'), (7,'a'), (8,'%'), (9,'ssa'), (10, 'a \t'), (11, ''),
			(12, '功'), (13, '表'), (14, '乂'), (15, '一'), (16, '龜'), (17, '丌')`)
		f.wantKeysWork(1)
	}
}

func TestScanLimits(t *testing.T) {
	f := newFixture(t, mysqltest.Shared(t, 0))
	f.run("CREATE TABLE t (id INT PRIMARY KEY, b BLOB)")
	src := f.source("t")
	if key := must(mysqlrow.LastKey(t.Context(), f.conn, src))(t); key != nil || f.scan(src, mysqlrow.Range{}) != nil {
		t.Fatalf("an empty table has rows, or the last key %q", key)
	}
	f.run("INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM s WHERE n < 999) SELECT n, REPEAT('x', 993) FROM s")
	for _, c := range []struct {
		limit, maxBytes, rows int
	}{{1, 0, 1}, {8, 0, 8}, {899, 0, 899}, {900, 0, 900}, {5000, 1, 1}, {5000, 50_000, 50}, {0, 900_000, 900}} {
		sent := f.counted("Bytes_sent", func() {
			rows, more, err := mysqlrow.Scan(t.Context(), f.conn, src, mysqlrow.Range{Limit: c.limit, MaxBytes: c.maxBytes})
			if err != nil || len(rows) != c.rows || more != (c.rows < 900) {
				t.Errorf("%+v: got %d rows, more=%t, %v", c, len(rows), more, err)
			}
		})
		if sent > (c.rows+15)*1005 {
			t.Errorf("%+v: the server sent %d bytes", c, sent)
		}
	}
}

func TestLookupLocks(t *testing.T) {
	f := newFixture(t, mysqltest.Shared(t, 0))
	f.run("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
	must(f.conn.Exec(t.Context(), []byte("BEGIN")))(t)
	must(mysqlrow.Lookup(t.Context(), f.conn, f.source("t"), []change.Row{change.NewRow([]byte("2"))}, true))(t)
	if free := f.Value(t, "SELECT GROUP_CONCAT(id) FROM t FOR UPDATE SKIP LOCKED"); free != "1,3" {
		t.Errorf("the unlocked rows are %s, want 1,3", free)
	}
}

func TestLargeRowsAreLookedUpAFewAtATime(t *testing.T) {
	f := newFixture(t, mysqltest.Shared(t, 0))
	f.run("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)",
		"INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 40) SELECT n, REPEAT('x', IF(n = 20, 5e6, 1e5)) FROM s")
	src := f.source("t")
	want := f.scan(src, mysqlrow.Range{})
	keys := keysOf(src, want)
	if _, err := mysqlrow.LookupWithin(t.Context(), f.conn, src, keys[:2], false, 15e4); !errors.Is(err, source.ErrTooLarge) {
		t.Errorf("two rows over the limit gave %v", err)
	}
	var got []change.Row
	err := mysqlrow.LockEach(t.Context(), f.conn, src, keys, func(row change.Row) error {
		got = append(got, row)
		return nil
	})
	f.wantSame("LockEach", src.Shape, must(got, err)(t), want)
}
