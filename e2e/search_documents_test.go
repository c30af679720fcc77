package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/random"
	"syncer/internal/testbed/searchtest"
	"syncer/internal/testbed/syncertest"
)

// indexing is a database whose table t goes to a search cluster.
type indexing struct {
	*mysqltest.DB
	searchtest.Cluster
}

func newIndexing(t *testing.T, statements ...string) indexing {
	x := indexing{mysqltest.NewDB(t, mysqltest.Shared(t, 0)), searchtest.Shared(t)}
	x.Exec(t, append([]string{random.Session}, statements...)...)
	return x
}

func (x indexing) file(t *testing.T, tablesAndMore string, storeSettings ...string) string {
	return searchFile(t, fmt.Sprintf("{mysql: [%q]}", x.DSN), x.Store(storeSettings...), tablesAndMore)
}

// holds claims that the documents have their row's id, and those further arguments of JSON_OBJECT.
func (x indexing) holds(fields string) testbed.IndexComparison {
	return testbed.IndexComparison{Sources: x.Tables("t"), Search: x.SearchClient, Index: x.Index("t"), ID: "id", Document: "JSON_OBJECT('id', id, " + fields + ")"}
}

func (x indexing) wantCounts(t *testing.T, counts map[string]int) {
	t.Helper()
	for query, want := range counts {
		if got := x.Count(t, "t", query); got != want {
			t.Errorf("%s finds %d documents, want %d", query, got, want)
		}
	}
}

func TestEachTypeCanBeSearchedFor(t *testing.T) {
	t.Parallel()
	x := newIndexing(t, `CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, cents DECIMAL(15,2), wide DECIMAL(30,10), f FLOAT, flags BIT(64), day DATE,
		at DATETIME(6), stamp TIMESTAMP NULL, state ENUM('new','paid'), tags SET('a','b','c'), name VARCHAR(20) CHARSET gbk, doc JSON,
		place POINT SRID 4326, area GEOMETRY SRID 4326, plan GEOMETRY)`,
		`INSERT INTO t VALUES (18446744073709551615, 9999999999999.99, 12345678901234567890.0123456789, 1.1, ~0, '2024-02-29',
		'2024-01-02 03:04:05.678901', '2024-01-02 03:04:05', 'paid', 'a,c', 'Red 茶', '{"a": {"b": 1}, "": 2}',
		ST_GeomFromText('POINT(31 121)', 4326), ST_GeomFromText('POLYGON((0 0,0 9,9 9,0 0))', 4326), ST_GeomFromText('MULTIPOINT(1 2,3 4.5)', 3857)),
		(18446744073709551614, 9999999999999.98, 12345678901234567890.0123456788, -0.0, 1, '2023-02-31',
		'0000-00-00 00:00:00', '0000-00-00 00:00:00', 'neither', '', '', '{"a": 1}',
		NULL, ST_GeomFromText('POLYGON((0 0,9 9,0 9,9 0,0 0))', 4326), ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2),GEOMETRYCOLLECTION())'))`)
	node := syncertest.Start(t, x.file(t, "[t]"))
	node.Wait(t, "search")
	x.Exec(t, `INSERT INTO t (id, doc) VALUES (1, '"text"'), (2, '[1, {"x.y": null}, [[]]]'), (3, '18446744073709551615')`)
	wantIndexed(t, node, x.holds(`'cents', CONCAT(cents), 'wide', CONCAT(wide), 'f', ROUND(f, 1), 'flags', flags + 0, 'day', CONCAT(day),
		'at', REPLACE(at, ' ', 'T'), 'stamp', CONCAT(REPLACE(stamp, ' ', 'T'), 'Z'), 'state', CONCAT(state), 'name', name, 'doc', doc,
		'tags', CAST(ELT(1 + (tags = ''), '["a", "c"]', '[]') AS JSON), 'place', IF(place IS NULL, NULL, 'POINT (121 31)'),
		'area', ELT(1 + (flags = 1), 'POLYGON ((0 0, 9 0, 9 9, 0 0))', 'POLYGON ((0 0, 9 9, 9 0, 0 9, 0 0))'),
		'plan', ELT(1 + (flags = 1), 'SRID=3857;MULTIPOINT ((1 2), (3 4.5))', 'GEOMETRYCOLLECTION (POINT (1 2), GEOMETRYCOLLECTION EMPTY)')`))
	counts := map[string]int{`{"range": {"id": {"gt": "9223372036854775807"}}}`: 2, `{"exists": {"field": "doc"}}`: 0}
	for _, query := range []string{
		`{"term": {"id": "18446744073709551615"}}`, `{"term": {"cents": "9999999999999.99"}}`, `{"range": {"cents": {"lt": "9999999999999.99"}}}`,
		`{"term": {"wide.exact": "12345678901234567890.0123456789"}}`, `{"term": {"f": 1.1}}`, `{"term": {"flags": "18446744073709551615"}}`,
		`{"exists": {"field": "day"}}`, `{"range": {"at": {"lte": "2024-01-02T03:04:05.678"}}}`, `{"range": {"stamp": {"lte": "2024-01-02T11:04:05+08:00"}}}`,
		`{"term": {"state": "paid"}}`, `{"term": {"tags": "c"}}`, `{"match": {"name": "red"}}`, `{"term": {"name.keyword": "Red 茶"}}`,
		`{"geo_distance": {"distance": "1km", "place": {"lat": 31, "lon": 121}}}`, `{"geo_shape": {"area": {"shape": "POINT (8 1)"}}}`,
	} {
		counts[query] = 1
	}
	x.wantCounts(t, counts)
	node.Run(t, "verify", "search").Want(t, 0)
}

// fieldOf is SQL for the field of a column of that type, or "" if MySQL has no simple way to say it.
func fieldOf(sqlType string) string {
	for form, field := range map[string]string{
		`INT|^DOUBLE|^JSON`: "COL", `^BIT|^YEAR`: "COL + 0", `^DEC`: "CONCAT(COL + 0)", `^DATE$|^TIME\b|^ENUM`: "CONVERT(CONCAT(COL) USING utf8mb4)",
		`^DATETIME`: "REPLACE(COL, ' ', 'T')", `^TIMESTAMP`: "CONCAT(REPLACE(COL, ' ', 'T'), 'Z')",
		`^(VAR)?CHAR|^\w*TEXT`: "CONVERT(COL USING utf8mb4)", `^(VAR)?BINARY|^\w*BLOB`: `REPLACE(TO_BASE64(COL), '\n', '')`,
	} {
		if regexp.MustCompile(form).MatchString(sqlType) && !strings.Contains(sqlType, "POINT") {
			return field
		}
	}
	return ""
}

func TestRandomValuesOfEveryTypeAreIndexedAsMySQLRendersThem(t *testing.T) {
	t.Parallel()
	// Some of the generator's letters lie in the vendors' area of big5, which is refused.
	types := slices.DeleteFunc(random.New(1).Types(), func(kind random.Type) bool { return strings.Contains(kind.SQL, "big5") })
	var columns, fields, unjudged []string
	for i, kind := range types {
		name := fmt.Sprint("c", i)
		columns = append(columns, name+" "+kind.SQL)
		if field := fieldOf(kind.SQL); field != "" {
			fields = append(fields, fmt.Sprintf("'%s', %s", name, strings.ReplaceAll(field, "COL", name)))
		} else {
			unjudged = append(unjudged, name)
		}
	}
	x := newIndexing(t, "CREATE TABLE t (id INT PRIMARY KEY, "+strings.Join(columns, ", ")+")", "CREATE TABLE whole LIKE t")
	insert := func(first int) {
		for id := first; id < first+15; id++ {
			values := fmt.Sprint(id)
			for _, kind := range types {
				value := kind.Value()
				for strings.Contains(kind.SQL, "CHARACTER SET") && strings.HasPrefix(value, "_binary") {
					value = kind.Value() // Random bytes may stand for no character, and are refused.
				}
				values += ", " + value
			}
			x.Exec(t, random.Session, "INSERT INTO t VALUES ("+values+")", "INSERT INTO whole VALUES ("+values+")")
		}
	}
	insert(0)
	node := syncertest.Start(t, x.file(t, "[whole, {name: t, drop: ["+strings.Join(unjudged, ", ")+"]}]"))
	node.Wait(t, "search")
	insert(100)
	wantIndexed(t, node, x.holds(strings.Join(fields, ", ")))
	node.Run(t, "verify", "search").Want(t, 0)
}

func TestEveryKeyHasADocumentOfItsOwn(t *testing.T) {
	t.Parallel()
	x := newIndexing(t, "CREATE TABLE t (a VARCHAR(700) COLLATE utf8mb4_0900_bin, b VARCHAR(9) CHARSET latin1, c VARBINARY(9), PRIMARY KEY (a, b, c))",
		`INSERT INTO t VALUES ('x,y', 'z', ''), ('x', 'y,z', ''), ('', '', ''), ('%', 'é', x'00ff'), (REPEAT('长', 699), '', 1), (REPEAT('长', 700), '', 1)`)
	node := syncertest.Start(t, x.file(t, "[t]"))
	node.Wait(t, "search")
	x.wantCounts(t, map[string]int{`{"match_all": {}}`: 6, `{"ids": {"values": ["x%2Cy,z,%", "x,y%2Cz,%", "%,%,%", "%25,%E9,00ff"]}}`: 4})
	x.Exec(t, "SET sql_log_bin = 0", "DELETE FROM t WHERE CHAR_LENGTH(a) IN (0, 700) OR a = '%'")
	node.Run(t, "verify", "search", "--repair").Want(t, 0)
	node.Wait(t, "search")
	x.wantCounts(t, map[string]int{`{"match_all": {}}`: 3})
}

func TestSchemaChangesExtendOrReplaceTheIndex(t *testing.T) {
	for _, from := range []string{"shop", "events"} {
		t.Run("from "+from, func(t *testing.T) {
			t.Parallel()
			x := newIndexing(t, "CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(6,1))", "INSERT INTO t VALUES (1, 1.5), (2, 2.5)")
			node := syncertest.Start(t, syncertest.File(t, `
stores: {shop: {mysql: [%q]}, events: %s, search: %s}
pipelines:
  publish: {from: shop, to: events, tables: [t]}
  search: {from: %s, to: search, tables: [t]}
`, x.DSN, kafkatest.Any(t).Store(), x.Store(), from))
			node.Wait(t, "search")
			const priced = "'price', CONCAT(price), "
			for i, step := range []struct {
				alter, fields  string
				held, replaces bool
			}{
				{"ADD note VARCHAR(9), MODIFY id BIGINT, ADD KEY (price)", priced + "'note', note", false, false},
				{"ADD n INT NOT NULL DEFAULT 7, MODIFY price DECIMAL(9,3)", priced + "'note', note, 'n', n", false, true},
				{"RENAME COLUMN n TO m", priced + "'note', note, 'm', m", false, true},
				{"DROP price", "'note', note, 'm', m", true, true},
			} {
				before := onlyIndex(t, x.Cluster, "t")
				x.Exec(t, "ALTER TABLE t "+step.alter, fmt.Sprintf("INSERT INTO t (id, note) VALUES (%d, 'a word')", 10+i))
				if step.held {
					node.AwaitState(t, "search", "stopped")
					node.Run(t, "ddl", "search", "apply").Want(t, 0)
				}
				wantIndexed(t, node, x.holds(step.fields))
				x.wantCounts(t, map[string]int{`{"match": {"note": "word"}}`: i + 1})
				if replaced := onlyIndex(t, x.Cluster, "t") != before; replaced != step.replaces {
					t.Errorf("%s: the index was replaced: %t", step.alter, replaced)
				}
				node.Run(t, "verify", "search").Want(t, 0)
			}
		})
	}
}

func TestARefusedDocumentStopsOrBecomesADeadLetter(t *testing.T) {
	t.Parallel()
	x := newIndexing(t, "CREATE TABLE t (id INT PRIMARY KEY, `client.ip` VARCHAR(20))", "INSERT INTO t VALUES (1, '10.0.0.1'), (2, '10.0.0.2')")
	wantMentions(t, syncertest.Run(t, "check", x.file(t, "[t]")).Want(t, 1).Stdout, "client.ip", "rename")

	const (
		table   = "[{name: t, rename: {client.ip: ip}, filter: id < 100}]"
		mapping = "layout: {t: {settings: {refresh_interval: -1}, mappings: {properties: {ip: {type: ip}}}}}"
	)
	equal := x.holds("'ip', `client.ip`")
	equal.Where = "id < 100"
	node := syncertest.Start(t, x.file(t, table, mapping))
	wantIndexed(t, node, equal)
	x.Exec(t, "INSERT INTO t VALUES (3, 'hunter2'), (4, '10.0.1.4'), (5, '10.0.0.5')", "UPDATE t SET id = 101 WHERE id = 1")
	wantMentions(t, node.AwaitState(t, "search", "stopped").Error, "id=3", "column ip", "dead_letters")

	node.Stop(t)
	node.File = x.file(t, table+", dead_letters: true", mapping)
	node.Start(t)
	node.Wait(t, "search")
	wantMentions(t, node.Run(t, "dead-letters", "search").Want(t, 1).Stdout, "id=3", "column ip")
	x.wantCounts(t, map[string]int{`{"match_all": {}}`: 3, `{"term": {"ip": "10.0.0.0/24"}}`: 2})

	x.Exec(t, "SET sql_log_bin = 0", "UPDATE t SET `client.ip` = '10.0.0.3' WHERE id = 3")
	node.Run(t, "dead-letters", "search", "replay").Want(t, 0)
	wantIndexed(t, node, equal)
	node.Run(t, "dead-letters", "search").Want(t, 0)
	if strings.Contains(node.Log(), "hunter2") {
		t.Error("the log quotes the refused value")
	}
}
