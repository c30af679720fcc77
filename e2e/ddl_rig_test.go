package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// evolution is a pipeline p whose table t is altered. Its source has one or more
// databases; its target has shards t_0, t_1 and so on, by the column owner.
type evolution struct {
	sources []*mysqltest.DB
	target  *mysqltest.DB
	shards  int
	node    *syncertest.Node
}

const evolvingTable = `CREATE TABLE t (id INT PRIMARY KEY, owner INT NOT NULL, n INT, price DECIMAL(8,3), note VARCHAR(20), KEY (n))`

// newEvolution gives each source rows of its own. The node is not started.
func newEvolution(t *testing.T, sources, shards int, create, table, more string) *evolution {
	e := &evolution{target: mysqltest.NewDB(t, mysqltest.Shared(t, 1)), shards: shards}
	var dsns []string
	for i := range sources {
		db := mysqltest.NewDB(t, mysqltest.Shared(t, i%2))
		db.Exec(t, create, fmt.Sprintf(`INSERT t (id, owner, n, price, note) WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM s WHERE i < 200)
			SELECT %d + i, i %% 37, i, i * 1.005, CONCAT('note ', i) FROM s`, i*100000))
		e.sources, dsns = append(e.sources, db), append(dsns, fmt.Sprintf("%q", db.DSN))
	}
	e.node = syncertest.NewNode(t, syncertest.File(t, `
stores:
  old: {mysql: [%s], layout: {t: {key: id, route: mod, name: t}}}
  new: {mysql: [%q], layout: {t: {key: owner, route: mod, shards: %d, name: "t_{shard}"}}}
pipelines:
  p: {from: old, to: new, tables: [%s]%s}
`, strings.Join(dsns, ", "), e.target.DSN, shards, table, more))
	return e
}

func startEvolution(t *testing.T, sources int, create string) *evolution {
	e := newEvolution(t, sources, 2, create, "t", "")
	e.node.Start(t)
	e.node.Wait(t, "p")
	return e
}

func (e *evolution) comparison(columns ...string) testbed.Comparison {
	c := testbed.Comparison{Place: testbed.Mod("owner", e.shards), Columns: columns}
	for _, db := range e.sources {
		c.Sources = append(c.Sources, db.Table("t"))
	}
	for shard := range e.shards {
		c.Shards = append(c.Shards, e.target.Table(fmt.Sprint("t_", shard)))
	}
	return c
}

// settled waits for the pipeline, and wants the source's values in the given columns, or in all.
func (e *evolution) settled(t *testing.T, columns ...string) {
	t.Helper()
	e.node.Wait(t, "p")
	mysqltest.WantEqual(t, e.comparison(columns...))
}

// outline is the server's account of a table's columns and indexes.
func outline(t *testing.T, db *mysqltest.DB, table string) string {
	t.Helper()
	here := " WHERE table_schema = DATABASE() AND table_name = '" + table + "')"
	return db.Value(t, "SELECT CONCAT_WS(' | ', (SELECT GROUP_CONCAT(CONCAT_WS(' ', column_name, column_type, is_nullable, column_default) ORDER BY ordinal_position)"+
		" FROM information_schema.columns"+here+", (SELECT GROUP_CONCAT(index_name, ':', column_name, ':', non_unique ORDER BY index_name, seq_in_index)"+
		" FROM information_schema.statistics"+here+")")
}

// alike is settled, and also wants every shard defined as the source is.
func (e *evolution) alike(t *testing.T) {
	t.Helper()
	e.settled(t)
	want := outline(t, e.sources[0], "t")
	for shard := range e.shards {
		if got := outline(t, e.target, fmt.Sprint("t_", shard)); got != want {
			t.Fatalf("shard %d is\n%s\nwant\n%s", shard, got, want)
		}
	}
}

func (e *evolution) wantNoRecopy(t *testing.T) {
	t.Helper()
	if strings.Contains(e.node.Log(), "copying again") {
		t.Error("the table was copied again")
	}
}

// decide waits for a held statement whose message has the phrases, and answers it.
func (e *evolution) decide(t *testing.T, verb string, phrases ...string) {
	t.Helper()
	wantMentions(t, e.node.AwaitState(t, "p", "stopped").Error, append(phrases, "syncer ddl p apply")...)
	e.node.Run(t, "ddl", "p", verb).Want(t, 0)
}

// churn keeps changing rows of a source, in columns that tests leave alone, until the function it returns is called.
func churn(t *testing.T, db *mysqltest.DB, base int) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; ctx.Err() == nil && (err == nil || strings.Contains(err.Error(), "Deadlock")); i++ {
			_, err = db.ExecContext(t.Context(), fmt.Sprintf(`UPDATE t SET owner = owner + 1 WHERE id = %d; DELETE FROM t WHERE id = %d;
				INSERT t (id, owner) VALUES (%[2]d, %d); DO SLEEP(0.005)`, base+1+i*7%200, base+1000+i%50, i))
		}
		done <- err
	}()
	return func() {
		t.Helper()
		cancel()
		if err := <-done; err != nil && !strings.Contains(err.Error(), "Deadlock") {
			t.Fatal(err)
		}
	}
}
