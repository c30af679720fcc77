package mysqlrow_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"syncer/change"
	"syncer/internal/mysqlrow"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/random"
)

const sequence = "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d)"

func testJSON(t *testing.T, server *testbed.MySQL) {
	f := newFixture(t, server)
	f.run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, doc JSON, other JSON)",
		`CREATE TABLE kinds (a BINARY(3), b BINARY(0), c TINYBLOB, d BLOB, e MEDIUMBLOB, f LONGBLOB, g BIT(12), h BIT(64),
			i YEAR, j TIMESTAMP(3) NULL, k FLOAT, l DECIMAL(65,30), m TIME, n INT UNSIGNED, o BIGINT)`,
		`INSERT INTO kinds VALUES (x'ff', '', x'ff27', x'005c', x'ff', REPEAT(x'ff', 70000), 258, ~0, 2001, '2001-02-03 04:05:06.7', 1.1, -0.5, '100:00:01', 7, 1 << 40),
			('', '', '', '', '', '', 0, 0, 0, 0, 0, 0, 0, 0, 0)`,
		"INSERT INTO t (doc, other) SELECT JSON_ARRAY(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o), CAST(j AS JSON) FROM kinds",
		"INSERT INTO t (doc) "+fmt.Sprintf(sequence, 500)+" SELECT JSON_ARRAYAGG(JSON_ARRAY(a, d, g, j)) FROM kinds, s")
	statements := []string{"SET cte_max_recursion_depth = 20000"}
	for _, doc := range []string{
		"NULL", "'null'", "'{}'", `'{"": [[], {}], "a\\u0000\\"\\\\": 1.0, "*": 2, "a.b[0]": 3}'`, `'"\\u007f\\u0001\\ud83d\\ude42/"'`,
		"'[4294967295, 4294967296, -9223372036854775808, 18446744073709551615, 1e15, 1e14, 1e-15, 1e-16, -0.0, 5e-324, 1e23]'",
		"JSON_ARRAY(1/3, 1/7/7/7/7/7/7/7, -0.0, CAST(-1 AS DECIMAL), 1234567890123456.5e0, 9007199254740993e0)",
		"CAST(1.50 AS JSON)", "CAST(DATE'0000-00-00' AS JSON)", "JSON_ARRAY(REPEAT('z', 70000), 70000, CAST(70000 AS UNSIGNED), 1.0)",
		"JSON_ARRAY(CAST(REPEAT(x'27', 300000) AS BINARY))",
		strings.Repeat("JSON_ARRAY(", 99) + "1.0" + strings.Repeat(")", 99),
		"(" + fmt.Sprintf(sequence, 5000) + " SELECT JSON_ARRAYAGG(JSON_OBJECT('d', n * 0.01, 'f', n / 7e0, 'on', DATE'2000-01-01')) FROM s)",
	} {
		statements = append(statements, "INSERT INTO t (doc, other) VALUES ("+doc+", JSON_ARRAY(2.0))")
	}
	g := random.New(1)
	for range 300 * seeds {
		statements = append(statements, "INSERT INTO t (doc, other) VALUES ("+g.JSON()+", "+g.JSON()+")")
	}
	f.run(statements...)
	f.wantLaw("t")

	printed := f.query("SELECT doc FROM " + f.Name + ".t ORDER BY id")
	for i, row := range f.scan(f.source("t"), mysqlrow.Range{}) {
		if got, want := row.Value(1).JSONText(), printed[i].Value(0); !bytes.Equal(got, want) {
			t.Errorf("got the text %.500s, but MySQL prints %.500s", got, want)
		}
	}
}

func testPartialJSON(t *testing.T, server *testbed.MySQL) {
	f := newFixture(t, server)
	statements := []string{
		"CREATE TABLE t (id INT PRIMARY KEY, doc JSON)",
		"INSERT INTO t " + fmt.Sprintf(sequence, 40) + ` SELECT n, JSON_OBJECT('pad', REPEAT('p', 5000), 'a', 1.50,
			'list', JSON_ARRAY(1, 'two', JSON_OBJECT('x', 3), 4), 'b "c', JSON_OBJECT('é', 1, '', 2)) FROM s`,
		"SET binlog_row_value_options = 'PARTIAL_JSON'",
	}
	paths := []string{`$.a`, `$.new`, `$.aa`, `$.list[0]`, `$.list[1]`, `$.list[9]`, `$.list[last]`, `$.list[last-1]`, `$.list[last-9]`,
		`$.list[2].x`, `$.list[last-1].y`, `$."b \\"c".é`, `$."b \\"c".""`, `$."b \\"c"."\\n"`, `$.a[0]`, `$.a[1]`, `$[0].a`}
	g := random.New(2)
	for range 400 * seeds {
		doc := "doc"
		for range 1 + g.IntN(3) {
			function, value := []string{"JSON_SET", "JSON_REPLACE", "JSON_REMOVE"}[g.IntN(3)], ", "+g.JSON()
			if function == "JSON_REMOVE" {
				value = ""
			}
			doc = fmt.Sprintf("%s(%s, '%s'%s)", function, doc, paths[g.IntN(len(paths))], value)
		}
		statements = append(statements, fmt.Sprintf("UPDATE t SET doc = %s WHERE id = %d", doc, 1+g.IntN(40)))
	}
	f.run(statements...)
	f.wantLaw("t")
}

// interrupted calls before ahead of every statement that asks for the types of leaves.
type interrupted struct {
	mysqlrow.Querier
	before func()
}

func (q interrupted) Query(ctx context.Context, sql []byte, each func(change.Row) error) error {
	if bytes.Contains(sql, []byte("JSON_TYPE")) {
		q.before()
	}
	return q.Querier.Query(ctx, sql, each)
}

func TestJSONTypesBelongToTheRowThatIsReturned(t *testing.T) {
	for name, c := range map[string]struct{ meanwhile, want string }{
		"type":      {"UPDATE t SET doc = JSON_ARRAY(1.5e0), v = 1", "1 [1.5] 1"},
		"structure": {"UPDATE t SET doc = JSON_OBJECT('a', 2.50), v = 1", "1 {\"a\": 2.50}\x000d 1"},
		"deleted":   {"DELETE FROM t WHERE id = 1", "2 [2.5]\x000d 0"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, mysqltest.Shared(t, 0))
			f.run("CREATE TABLE t (id INT PRIMARY KEY, doc JSON, v INT)", "INSERT INTO t VALUES (1, JSON_ARRAY(1.5), 0), (2, JSON_ARRAY(2.5), 0)")
			rows, _, err := mysqlrow.Scan(t.Context(), interrupted{f.conn, func() { f.run(c.meanwhile) }}, f.source("t"), mysqlrow.Range{Limit: 1})
			row := must(rows, err)(t)[0]
			if got := fmt.Sprintf("%s %s %s", row.Value(0), row.Value(1), row.Value(2)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestJSONTypesAreAskedForInBulkAndOnlyIfNeeded(t *testing.T) {
	for doc, want := range map[string]int{
		`JSON_OBJECT('name', CONCAT('n', n), 'on', TRUE, 'at', '2024-01-02T03:04:05Z', 'tags', JSON_ARRAY(NULL, 1e30))`: 0,
		`JSON_OBJECT('count', n, 'price', n * 0.25)`: 1,
	} {
		f := newFixture(t, mysqltest.Shared(t, 0))
		f.run("CREATE TABLE t (id INT PRIMARY KEY, doc JSON)", "INSERT INTO t "+fmt.Sprintf(sequence, 900)+" SELECT n, "+doc+" FROM s")
		asked := 0
		rows, _, err := mysqlrow.Scan(t.Context(), interrupted{f.conn, func() { asked++ }}, f.source("t"), mysqlrow.Range{})
		if len(must(rows, err)(t)) != 900 || asked != want {
			t.Errorf("%s: got %d rows with %d statements for types, want 900 with %d", doc, len(rows), asked, want)
		}
	}
}
