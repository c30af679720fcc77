package mysqlrow_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/internal/mysqlschema"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/random"
	"syncer/position"
	"syncer/source"
	"syncer/source/mysql/binlog"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// TestVersions runs the tests whose outcome depends on the server against each release.
func TestVersions(t *testing.T) {
	for _, version := range []string{testbed.MySQL80, testbed.MySQL84, testbed.MySQL9} {
		t.Run(version, func(t *testing.T) {
			server := mysqltest.Own(t, testbed.Options{Version: version})
			for name, test := range map[string]func(*testing.T, *testbed.MySQL){
				"every type": testEveryType, "JSON": testJSON, "partial JSON": testPartialJSON,
				"key types": testKeyTypes, "key layouts": testKeyLayouts,
			} {
				t.Run(name, func(t *testing.T) { test(t, server) })
			}
		})
	}
}

// fixture is a database, and the product's own connections to its server.
type fixture struct {
	*mysqltest.DB
	t        *testing.T
	endpoint mysqlconn.Endpoint
	conn     *mysqlconn.Conn
	lane     *mysqlconn.Conn // a binary client, as the sink's sessions are
	start    position.Set
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%.1000s", err)
		}
		return v
	}
}

func newFixture(t *testing.T, server *testbed.MySQL) *fixture {
	f := &fixture{DB: mysqltest.NewDB(t, server), t: t}
	f.endpoint = must(mysqlconn.ParseEndpoint(f.DSN, mysqlconn.Options{}))(t)
	f.conn = must(f.endpoint.Dial(t.Context()))(t)
	t.Cleanup(f.conn.Close)
	f.lane = must(f.endpoint.Dial(t.Context()))(t)
	t.Cleanup(f.lane.Close)
	must(f.lane.Exec(t.Context(), []byte("SET character_set_client=binary")))(t)
	f.start = must(position.Parse(f.Value(t, "SELECT @@gtid_executed")))(t)
	return f
}

// run executes statements as a lax application would.
func (f *fixture) run(statements ...string) {
	f.t.Helper()
	f.Exec(f.t, append([]string{random.Session}, statements...)...)
}

func (f *fixture) source(table string) mysqlrow.Source {
	f.t.Helper()
	definition := must(mysqlschema.Describe(f.t.Context(), f.DB.DB, f.Name, table))(f.t)
	return mysqlrow.Source{Database: f.Name, Table: table, Shape: definition.Shape(table)}
}

func (f *fixture) scan(src mysqlrow.Source, r mysqlrow.Range) (all []change.Row) {
	f.t.Helper()
	for {
		rows, more, err := mysqlrow.Scan(f.t.Context(), f.conn, src, r)
		if err != nil {
			f.t.Fatalf("%.1000s", err)
		}
		if all = append(all, rows...); !more {
			return all
		}
		if len(all) > 1e5 {
			f.t.Fatal("the scan goes round in circles")
		}
		r.After = src.Shape.AppendKey(nil, rows[len(rows)-1])
	}
}

// logged returns the table's rows by replaying the binlog.
func (f *fixture) logged(table string) []change.Row {
	f.t.Helper()
	f.run("CREATE TABLE last (id INT PRIMARY KEY)", "INSERT INTO last VALUES (1)", "DROP TABLE last")
	tables := []source.Shard{{Database: f.Name, Table: table, Of: table}, {Database: f.Name, Table: "last", Of: "last"}}
	done := errors.New("done")
	var rows []change.Row
	ctx, cancel := context.WithTimeout(f.t.Context(), mysqltest.Patience)
	defer cancel()
	err := binlog.Follow(ctx, f.endpoint, tables, f.start, func(block change.Block) error {
		for _, txn := range block.Transactions {
			for _, c := range txn.Changes {
				if c.Table.Name == "last" {
					return done
				}
				rows = slices.DeleteFunc(rows, func(r change.Row) bool { return bytes.Equal(r, c.Before) })
				rows = append(rows, bytes.Clone(c.After))
			}
		}
		return nil
	})
	if !errors.Is(err, done) {
		f.t.Fatal(err)
	}
	return rows
}

// insert writes rows as the sink does: in a strict session, but for the values that it would refuse.
func (f *fixture) insert(src mysqlrow.Source, rows []change.Row) error {
	var tuples [2][][]byte
	for _, row := range rows {
		var literals [][]byte
		lax := 0
		for i, v := range row.Values(nil) {
			literals = append(literals, mysqlrow.AppendLiteral(nil, &src.Shape.Columns[i], v))
			if mysqlrow.NeedsLaxMode(&src.Shape.Columns[i], v) {
				lax = 1
			}
		}
		tuples[lax] = append(tuples[lax], fmt.Appendf(nil, "(%s)", bytes.Join(literals, []byte(","))))
	}
	for lax, hint := range []string{"", "/*+ SET_VAR(sql_mode='ALLOW_INVALID_DATES') */"} {
		if tuples[lax] == nil {
			continue
		}
		sql := fmt.Appendf(nil, "INSERT %s INTO %s VALUES %s", hint, src, bytes.Join(tuples[lax], []byte(",")))
		if _, err := f.lane.Exec(f.t.Context(), sql); err != nil {
			return err
		}
	}
	return nil
}

// insertPrepared writes as parameters the rows that need no literal.
func (f *fixture) insertPrepared(src mysqlrow.Source, rows []change.Row) error {
	var marks []string
	for i := range src.Shape.Columns {
		marks = append(marks, mysqlrow.Placeholder(&src.Shape.Columns[i]))
	}
	statement := must(f.lane.Prepare(f.t.Context(), fmt.Appendf(nil, "INSERT INTO %s VALUES (%s)", src, strings.Join(marks, ","))))(f.t)
	var literal []change.Row
	var params mysqlrow.Params
	err := f.lane.Execute(f.t.Context(), statement, func(yield func([]byte) bool) {
		for _, row := range rows {
			params.Reset(len(marks))
			needed := false
			for i, v := range row.Values(nil) {
				needed = needed || mysqlrow.NeedsLiteral(&src.Shape.Columns[i], v)
				params.Add(&src.Shape.Columns[i], v)
			}
			if needed {
				literal = append(literal, row)
			} else if !yield(params.Bytes()) {
				return
			}
		}
	})
	return errors.Join(err, f.lane.Forget(statement), f.insert(src, literal))
}

// wantLaw checks that SELECT and binlog spell the table's rows alike, and that
// writing those rows, as literals or as parameters, makes an exact copy.
func (f *fixture) wantLaw(table string) {
	f.t.Helper()
	src := f.source(table)
	rows := f.scan(src, mysqlrow.Range{Limit: 50})
	f.wantSame("the binlog", src.Shape, f.logged(table), rows)
	f.wantSame("Lookup", src.Shape, must(mysqlrow.Lookup(f.t.Context(), f.conn, src, keysOf(src, rows), false))(f.t), rows)

	for copied, insert := range map[string]func(mysqlrow.Source, []change.Row) error{"literals": f.insert, "parameters": f.insertPrepared} {
		f.run("CREATE TABLE " + copied + " LIKE " + table)
		src.Table = copied
		if err := insert(src, rows); err != nil {
			f.t.Fatalf("%s: %.1000s", copied, err)
		}
		f.wantSame("the copy by "+copied, src.Shape, f.scan(src, mysqlrow.Range{}), rows)
		mysqltest.WantEqual(f.t, testbed.Comparison{Sources: f.Tables(table), Shards: f.Tables(copied)})
	}
}

// wantSame compares two sets of rows, whatever their order.
func (f *fixture) wantSame(what string, shape *change.Table, got, want []change.Row) {
	f.t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		f.t.Fatalf("%s has %d rows, want %d and not none", what, len(got), len(want))
	}
	byKey := func(a, b change.Row) int { return bytes.Compare(shape.AppendKey(nil, a), shape.AppendKey(nil, b)) }
	got, want = slices.SortedFunc(slices.Values(got), byKey), slices.SortedFunc(slices.Values(want), byKey)
	reported := map[int]bool{}
	for n := range want {
		values := got[n].Values(nil)
		for i, v := range want[n].Values(nil) {
			if !reported[i] && (!bytes.Equal(values[i], v) || (values[i] == nil) != (v == nil)) {
				reported[i] = true
				f.t.Errorf("%s, row %s, column %s:\n got %.600q\nwant %.600q", what,
					shape.DescribeKey(shape.AppendKey(nil, want[n])), shape.Columns[i].Name, []byte(values[i]), []byte(v))
			}
		}
	}
}

func keysOf(src mysqlrow.Source, rows []change.Row) []change.Row {
	keys := make([]change.Row, len(rows))
	for i, row := range rows {
		keys[i] = src.Shape.AppendKey(nil, row)
	}
	return keys
}

func (f *fixture) query(sql string) (rows []change.Row) {
	f.t.Helper()
	err := f.conn.Query(f.t.Context(), []byte(sql), func(row change.Row) error {
		rows = append(rows, bytes.Clone(row))
		return nil
	})
	return must(rows, err)(f.t)
}

// counted returns by how much work raises the sum of some of the session's status variables.
func (f *fixture) counted(pattern string, work func()) int {
	sum := func() (n int) {
		for _, row := range f.query("SHOW SESSION STATUS LIKE '" + pattern + "'") {
			n += must(strconv.Atoi(string(row.Value(1))))(f.t)
		}
		return n
	}
	before := sum()
	work()
	return sum() - before
}
