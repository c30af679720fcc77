package mysqlrow_test

import (
	"fmt"
	"strings"
	"testing"

	"syncer/change"
	"syncer/internal/mysqlrow"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/random"
)

// seeds is how many random tables each test tries. The build tag soak raises it.
var seeds uint64 = 1

func testEveryType(t *testing.T, server *testbed.MySQL) {
	for seed := range seeds {
		g := random.New(seed)
		g.Vectors = server.Version() == testbed.MySQL9
		types := g.Types()
		// Narrow tables, so that few rows hold a value for which the session is made lax.
		for first := 0; first < len(types); first += 12 {
			t.Run(fmt.Sprint("seed ", seed, " from ", first), func(t *testing.T) {
				f := newFixture(t, server)
				createWith(f, types[first:min(first+12, len(types))], 200, "id", "")
				f.wantLaw("t")
			})
		}
	}
}

// createWith makes a table t of an id and columns c0, c1…, and inserts rows whose keys are free.
func createWith(f *fixture, types []random.Type, rows int, key, options string) {
	f.t.Helper()
	create := "CREATE TABLE t (id INT NOT NULL"
	for i, c := range types {
		create += fmt.Sprintf(", c%d %s", i, c.SQL)
	}
	create += ", PRIMARY KEY (" + key + ")) " + options
	f.t.Logf("%.1500s", create)
	tuples := make([]string, rows)
	for n := range tuples {
		tuples[n] = fmt.Sprint("(", n)
		for _, c := range types {
			if n == 0 && key == "id" {
				tuples[n] += ",NULL"
			} else {
				tuples[n] += "," + c.Value()
			}
		}
		tuples[n] += ")"
	}
	f.run(create, "INSERT IGNORE INTO t VALUES "+strings.Join(tuples, ","))
}

func TestSpellings(t *testing.T) {
	f := newFixture(t, mysqltest.Shared(t, 0))
	for _, c := range []struct{ column, value, want string }{
		{"INT(6) ZEROFILL", "0", "0"},
		{"DECIMAL(8,2) ZEROFILL", "0.5", "0.50"},
		{"FLOAT", "16777213", "1.6777213e+07"},
		{"FLOAT(7,2)", "1.1", "1.100000023841858e+00"},
		{"DOUBLE", "-0e0", "-0e+00"},
		{"BIT(64)", "0xFFFFFFFFFFFFFFFF", "18446744073709551615"},
		{"YEAR", "0", "0"},
		{"ENUM('2','1')", "'1'", "2"},
		{"CHAR(4) CHARACTER SET latin1", "'é '", "\xe9"},
		{"BINARY(3)", "'a'", "a\x00\x00"},
		{"INT INVISIBLE", "7", "7"},
		{"INT AS (id + 1) VIRTUAL", "DEFAULT", "2"},
		{"JSON", "'null'", "null"},
		{"JSON", "JSON_ARRAY(1, 2.50)", "[1, 2.50]\x001d"},
	} {
		f.run("DROP TABLE IF EXISTS t", "CREATE TABLE t (id INT PRIMARY KEY, `a``b` "+c.column+", z INT)",
			"INSERT INTO t (id, `a``b`) VALUES (1, "+c.value+")")
		want := change.NewRow([]byte("1"), []byte(c.want), nil)
		if got := f.scan(f.source("t"), mysqlrow.Range{})[0]; string(got) != string(want) {
			t.Errorf("%s in %s: got %q, want %q", c.value, c.column, got, want)
		}
	}
}

func TestValuesNearThePacketLimit(t *testing.T) {
	f := newFixture(t, mysqltest.Own(t, testbed.Options{Flags: []string{"--max-allowed-packet=20M"}}))
	f.run("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB, s LONGTEXT CHARACTER SET gbk, j JSON)",
		`INSERT INTO t VALUES (1, REPEAT(x'275C', 8500000), REPEAT(_gbk x'815C27', 100000), JSON_ARRAY(1.0, REPEAT('\\', 200000)))`)
	f.wantLaw("t")

	src := f.source("t")
	tooLarge := change.NewRow([]byte("2"), []byte(strings.Repeat("'", 21<<20)), nil, nil)
	if err := f.insert(src, []change.Row{tooLarge}); err == nil || !strings.Contains(err.Error(), "max_allowed_packet") {
		t.Errorf("a value that the server cannot unpack: got %v", err)
	}
	if n := f.Value(t, "SELECT COUNT(*) FROM t"); n != "1" {
		t.Errorf("the table has %s rows after a failed insert, want 1", n)
	}
}

func BenchmarkAppendLiteral(b *testing.B) {
	columns := []change.Column{{Kind: change.Int}, {Kind: change.Decimal}, {Kind: change.DateTime}, {Kind: change.Text, Charset: "utf8mb4"}}
	values := []change.Value{[]byte("1234567"), []byte("199.90"), []byte("2024-05-06 07:08:09"), []byte("leave the parcel at the back door, please")}
	var sql []byte
	for b.Loop() {
		sql = sql[:0]
		for i, v := range values {
			sql = mysqlrow.AppendLiteral(sql, &columns[i], v)
		}
	}
}
