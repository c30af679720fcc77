package binlog

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
	"syncer/internal/mysqlrow"
	"syncer/internal/mysqlschema"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

// columnType is a type and a maker of SQL values for it.
type columnType struct {
	sql   string
	value func() string
}

func everyType(random *rand.Rand, version string) []columnType {
	pick := func(values ...string) func() string {
		return func() string { return values[random.IntN(len(values))] }
	}
	digits := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = "000999123456789"[random.IntN(15)]
		}
		return string(text)
	}
	// Every magnitude is as likely as any other, and so are the limits.
	number := func(bits int) uint64 {
		return (random.Uint64() | -random.Uint64N(2)) >> (64 - bits) >> (random.IntN(2) * random.IntN(bits+1))
	}
	octets := func(most int) func() string {
		return func() string {
			b := make([]byte, random.IntN(most+1))
			for i := range b {
				b[i] = "\x00\x00 \xff\xfba"[random.IntN(6)]
			}
			return fmt.Sprintf("x'%x'", b)
		}
	}
	labels := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf("'m%d'", i)
		}
		return strings.Join(list, ",")
	}

	var types []columnType
	add := func(sql string, value func() string) { types = append(types, columnType{sql, value}) }
	for i, name := range []string{"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT"} {
		bits := []int{8, 16, 24, 32, 64}[i]
		add(name, func() string { return fmt.Sprint(int64(number(bits-1)) ^ -random.Int64N(2)) })
		add(name+" UNSIGNED", func() string { return fmt.Sprint(number(bits)) })
		add("YEAR", pick("0", "1901", "2000", "2155"))
	}
	add("INT(9) ZEROFILL", pick("0", "42"))
	for _, size := range [][2]int{{1, 0}, {1, 1}, {9, 0}, {10, 2}, {18, 9}, {20, 20}, {28, 5}, {65, 0}, {65, 30}, {13, 6}, {15, 7}} {
		add(fmt.Sprintf("DECIMAL(%d,%d)", size[0], size[1]), func() string {
			return pick("0", "-0")() + digits(random.IntN(size[0]-size[1]+1)) + "." + digits(size[1])
		})
	}
	add("FLOAT", func() string {
		return fmt.Sprintf("%.17e", math.Float32frombits(random.Uint32()&^(1<<23)))
	})
	add("DOUBLE", func() string { return fmt.Sprintf("%.17e", math.Float64frombits(random.Uint64()&^(1<<52))) })
	add("DOUBLE(8,3) UNSIGNED", pick("0", "0.1", "12345.678"))
	for _, bits := range []int{1, 7, 8, 9, 33, 64} {
		add(fmt.Sprintf("BIT(%d)", bits), func() string { return fmt.Sprint(number(bits)) })
		add("SET("+labels(bits)+")", func() string { return fmt.Sprint(number(bits)) })
	}
	add("ENUM("+labels(300)+")", pick("0", "1", "255", "256", "300"))
	add("ENUM('été','2','1') CHARACTER SET latin1", pick("1", "2", "3"))
	add("ENUM('plain','数') CHARACTER SET utf16", pick("1", "2"))
	add("SET('数据','b') CHARACTER SET gbk", pick("0", "1", "3"))

	day := func() string {
		return fmt.Sprintf("%04d-%02d-%02d", number(14)%10000, random.IntN(13), random.IntN(32))
	}
	clock := func(hours, scale int) string {
		return fmt.Sprintf("%02d:%02d:%02d.%s", number(10)%uint64(hours), number(6)%60, number(6)%60, digits(scale))
	}
	add("DATE", func() string { return "'" + day() + "'" })
	for scale := range 7 {
		add(fmt.Sprintf("TIME(%d)", scale), func() string {
			return "'" + pick("", "-")() + pick(clock(838, scale), "00:00:00."+digits(scale), "838:59:59")() + "'"
		})
		add(fmt.Sprintf("DATETIME(%d)", scale), func() string { return "'" + day() + " " + clock(24, scale) + "'" })
		add(fmt.Sprintf("TIMESTAMP(%d) NULL", scale), func() string {
			return pick("0", fmt.Sprintf("FROM_UNIXTIME(%d.%s)", max(1, number(31)), digits(scale)))()
		})
	}

	text := pick("''", "' '", "'a  '", "'é'", `'\0x\0'`, "REPEAT('ü', 60)")
	for _, charset := range []string{"latin1", "utf8mb3", "utf8mb4", "utf16", "utf32", "gb18030"} {
		for _, name := range []string{"CHAR(60)", "CHAR(255)", "VARCHAR(63)", "VARCHAR(300)", "TEXT"} {
			add(name+" CHARACTER SET "+charset, text)
		}
	}
	add("CHAR(0)", pick("''"))
	for _, most := range []int{3, 254} {
		add(fmt.Sprintf("BINARY(%d)", most+1), octets(most+1))
		add(fmt.Sprintf("VARBINARY(%d)", most+2), octets(most+2))
	}
	for _, name := range []string{"TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB"} {
		add(name, octets(255))
	}
	add("GEOMETRY", pick("POINT(1, 2)", "ST_GeomFromText('LINESTRING(1 2, 3 4)', 4326)"))
	for range 3 {
		add("JSON", pick("'null'", `'{"a": [1, 2.0, "é"], "b": {"c": true}}'`, "JSON_OBJECT('a', 1.50, 'b', DATE'2020-02-03')"))
	}
	if version == testbed.MySQL9 {
		add("VECTOR(2)", pick("STRING_TO_VECTOR('[1.5, 0]')", "STRING_TO_VECTOR('[0]')"))
	}
	return types
}

// checkValues shuffles every type into tables, changes their rows at random, and
// holds what is decoded against two other readers.
func checkValues(t *testing.T, server *testbed.MySQL) {
	const rows, width = 40, 24
	random := rand.New(rand.NewPCG(20, 26))
	types := everyType(random, server.Version())
	random.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
	value := func(c columnType) string {
		if random.IntN(8) == 0 {
			return "NULL"
		}
		return c.value()
	}

	db := mysqltest.NewDB(t, server)
	var names []string
	script := []string{"FLUSH BINARY LOGS", "SET sql_mode = 'ALLOW_INVALID_DATES'"}
	for ; len(types) > 0; types = types[min(width, len(types)):] {
		columns, name := types[:min(width, len(types))], fmt.Sprint("t", len(names))
		names = append(names, name)
		list := func(format func(int, columnType) string) (text string) {
			for i, c := range columns {
				text += format(i, c)
			}
			return text
		}
		script = append(script, fmt.Sprintf("CREATE TABLE %s (id INT PRIMARY KEY %s)", name,
			list(func(i int, c columnType) string { return fmt.Sprintf(", c%d %s", i, c.sql) })))
		for id := range rows {
			script = append(script, fmt.Sprintf("INSERT INTO %s VALUES (%d %s)", name, id,
				list(func(_ int, c columnType) string { return ", " + value(c) })))
		}
		for range rows / 2 {
			script = append(script, fmt.Sprintf("UPDATE %s SET id = id %s WHERE id MOD 20 = %d", name,
				list(func(i int, c columnType) string {
					return strings.Repeat(fmt.Sprintf(", c%d = %s", i, value(c)), random.IntN(2))
				}), random.IntN(20)))
		}
		script = append(script, fmt.Sprintf("DELETE FROM %s WHERE id MOD 10 = 3", name))
	}
	transactions := logged(t, db, tablesOf(db, names...), script...)
	for _, name := range names {
		wantTableContents(t, db, name, transactions)
	}
	wantLibraryAgrees(t, server, transactions)
}

// wantTableContents replays a table's changes from its creation, and compares the
// outcome with what a SELECT gives, and its shape with that of the definition.
func wantTableContents(t *testing.T, db *mysqltest.DB, name string, transactions []change.Transaction) {
	t.Helper()
	shape := must(mysqlschema.Describe(t.Context(), db.DB, db.Name, name)).Shape(name)
	same := func(what string, got, want change.Row) {
		t.Helper()
		if got == nil || want == nil {
			t.Fatalf("%s, %s: got %q, want %q", name, what, got, want)
		}
		for i, column := range shape.Columns {
			if g, w := got.Value(i), want.Value(i); !reflect.DeepEqual(g, w) {
				t.Fatalf("%s, %s: %s (%s) is %q, want %q", name, what, column.Name, column.Kind, g, w)
			}
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("%s, %s: got %q, want %q", name, what, got, want)
		}
	}

	rows := make(map[string]change.Row)
	for _, txn := range transactions {
		for _, c := range txn.Changes {
			if c.Table.Name != name {
				continue
			}
			if !reflect.DeepEqual(c.Table, shape) {
				t.Fatalf("the binlog's shape is\n%+v\nand the definition's\n%+v", c.Table, shape)
			}
			if c.Before != nil {
				key := string(shape.AppendKey(nil, c.Before))
				same("a before image against the last after image", c.Before, rows[key])
				delete(rows, key)
			}
			if c.After != nil {
				rows[string(shape.AppendKey(nil, c.After))] = c.After
			}
		}
	}

	conn := must(endpoint(db.DSN).Dial(t.Context()))
	defer conn.Close()
	selected, _, err := mysqlrow.Scan(t.Context(), conn, mysqlrow.Source{Database: db.Name, Table: name, Shape: shape}, mysqlrow.Range{})
	if err != nil || len(selected) != len(rows) || len(rows) == 0 {
		t.Fatalf("%s: the binlog leaves %d rows, and a scan finds %d (%v)", name, len(rows), len(selected), err)
	}
	for _, row := range selected {
		same("the binlog against a scan", rows[string(shape.AppendKey(nil, row))], row)
	}
}

func newestLog(server *testbed.MySQL) string {
	files := must(filepath.Glob(filepath.Join(server.DataDir(), "binlog.[0-9]*")))
	return files[len(files)-1]
}

// wantLibraryAgrees compares every image with go-mysql's reading of the newest file.
func wantLibraryAgrees(t *testing.T, server *testbed.MySQL, transactions []change.Transaction) {
	var theirs [][]any
	library := replication.NewBinlogParser()
	library.SetTimestampStringLocation(time.UTC)
	err := library.ParseFile(newestLog(server), 0, func(e *replication.BinlogEvent) error {
		if rows, ok := e.Event.(*replication.RowsEvent); ok {
			theirs = append(theirs, rows.Rows...)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, txn := range transactions {
		for _, c := range txn.Changes {
			for _, row := range []change.Row{c.Before, c.After} {
				for i, ours := range row.Values(nil) {
					if column := c.Table.Columns[i]; !agree(column.Kind, ours, theirs[0][i]) {
						t.Fatalf("%s.%s (%s): we read %q and go-mysql %#v", c.Table.Name, column.Name, column.Kind, ours, theirs[0][i])
					}
				}
				if row != nil {
					theirs = theirs[1:]
				}
			}
		}
	}
	if len(theirs) > 0 {
		t.Fatalf("go-mysql found %d more images", len(theirs))
	}
}

func agree(kind change.Kind, ours change.Value, theirs any) bool {
	if ours == nil || theirs == nil {
		return ours == nil && theirs == nil
	}
	switch kind {
	case change.JSON:
		return true // go-mysql's text loses types, and is spelled otherwise.
	case change.Float, change.Double:
		return must(strconv.ParseFloat(string(ours), 64)) == reflect.ValueOf(theirs).Float()
	case change.Bit, change.Set:
		return string(ours) == fmt.Sprint(uint64(theirs.(int64)))
	case change.Binary: // go-mysql does not pad.
		rest, ok := bytes.CutPrefix(ours, fmt.Appendf(nil, "%s", theirs))
		return ok && len(bytes.Trim(rest, "\x00")) == 0
	case change.Text, change.Geometry:
		return string(ours) == fmt.Sprintf("%s", theirs)
	case change.Time: // go-mysql leaves out a fraction of zero.
		rest, ok := strings.CutPrefix(string(ours), fmt.Sprint(theirs))
		return ok && strings.Trim(rest, ".0") == ""
	default:
		return string(ours) == fmt.Sprint(theirs)
	}
}

// checkTableFeatures covers what changes the layout of events rather than of values.
func checkTableFeatures(t *testing.T, server *testbed.MySQL) {
	const big = "JSON_OBJECT('n', 1, 'list', JSON_ARRAY(1, 2, 3), 'pad', REPEAT('x', 500))"
	tables := map[string][]string{
		"indexed": {
			`CREATE TABLE @ (id INT PRIMARY KEY, n INT, doc JSON, KEY ((n + 1)), KEY ((CAST(doc->'$' AS UNSIGNED ARRAY))))`,
			"ALTER TABLE @ ADD late VARCHAR(5) CHARACTER SET latin1 DEFAULT 'é'",
			"INSERT INTO @ (id, n, doc) VALUES (1, 1, '[1, 2]'), (2, 2, '[]'), (3, 3, NULL)",
		},
		"derived": {
			`CREATE TABLE @ (id INT PRIMARY KEY, n INT, v INT AS (n * 2), s TEXT AS (REPEAT('s', n)) STORED,
				w TEXT AS (REPEAT('w', n)), hidden INT INVISIBLE DEFAULT 9)`,
			"INSERT INTO @ (id, n) VALUES (1, 1), (2, 2), (3, 3)",
		},
		"parted": {
			"CREATE TABLE @ (id INT, n INT, PRIMARY KEY (n, id)) PARTITION BY HASH (n) PARTITIONS 3",
			"INSERT INTO @ VALUES (1, 1), (2, 2), (3, 3)",
		},
		"prefixed": {
			"CREATE TABLE @ (id INT, n INT, name VARCHAR(50), PRIMARY KEY (name(3), id))",
			"INSERT INTO @ VALUES (1, 1, 'alpha'), (2, 2, 'beta'), (3, 3, 'gamma')",
		},
		"unique_only": {
			"CREATE TABLE @ (n INT, id INT NOT NULL, UNIQUE (n), UNIQUE (id))",
			"INSERT INTO @ VALUES (10, 1), (20, 2), (NULL, 3)",
		},
		"myisam": {
			"CREATE TABLE @ (id INT PRIMARY KEY, n INT, flag BIT(3)) ENGINE MyISAM",
			"INSERT INTO @ VALUES (1, 1, 5), (2, 2, 7), (3, 3, 0)",
		},
		"edited": {
			"CREATE TABLE @ (id INT PRIMARY KEY, a JSON, n INT, b JSON, c JSON)",
			"INSERT INTO @ VALUES (1, NULL, 1, " + big + ", " + big + "), (2, " + big + ", 2, " + big + ", NULL), (3, NULL, 3, NULL, NULL)",
			"SET binlog_row_value_options = 'PARTIAL_JSON'",
			"UPDATE @ SET b = JSON_REMOVE(JSON_SET(b, '$.n', 2, '$.new', 1.50), '$.list[0]')",
			"UPDATE @ SET a = JSON_SET(a, '$.n', 1), b = '[]', c = JSON_REPLACE(c, '$.list[2]', 'z')",
		},
	}
	db := mysqltest.NewDB(t, server)
	for name, script := range tables {
		script = append(script, "UPDATE @ SET n = n + 1", "DELETE FROM @ WHERE id = 3")
		for _, settings := range []string{"binlog_rows_query_log_events = ON", "binlog_transaction_compression = ON"} {
			sql := "SET " + settings + "; DROP TABLE IF EXISTS @;" + strings.Join(script, ";")
			wantTableContents(t, db, name, logged(t, db, tablesOf(db, name), strings.ReplaceAll(sql, "@", name)))
		}
	}
}
