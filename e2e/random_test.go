package e2e

import (
	"fmt"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/random"
	"syncer/internal/testbed/syncertest"
)

const randomFile = `
stores:
  old: {mysql: [%q]}
  new:
    mysql: [%q, %q]
    layout: {%s}
pipelines:
  move: {from: old, to: new, tables: [%s], copy: {rows_per_second: 1000}}
`

func TestRandomTables(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			moveRandomTables(t, seed, mysqltest.Shared(t, 0), mysqltest.Shared(t, 1))
		})
	}
}

// moveRandomTables runs a random workload before the pipeline starts, during its
// copy, while it streams and while it is dead, and compares shards and source.
func moveRandomTables(t *testing.T, seed uint64, from, to *testbed.MySQL) {
	const tableCount, shardsEach = 6, 2
	g := random.New(seed)
	g.Vectors = from.Version() == testbed.MySQL9 && to.Version() == testbed.MySQL9
	source, first, second := mysqltest.NewDB(t, from), mysqltest.AbsentDB(t, to), mysqltest.AbsentDB(t, to)

	var tables []*random.Table
	var names, layouts []string
	for i := range tableCount {
		table := g.Table(fmt.Sprint("t", i))
		t.Log(table.Create)
		source.Exec(t, random.Session, table.Create, table.Insert(150))
		tables, names = append(tables, table), append(names, table.Name)
		layouts = append(layouts, fmt.Sprintf("%s: {key: %s, route: mod, shards: %d}", table.Name, random.ShardKey, 2*shardsEach))
	}
	work := func(transactions int) {
		statements := []string{random.Session}
		for range transactions {
			statements = append(statements, g.Transaction(tables)...)
		}
		source.Exec(t, statements...)
	}
	wantEqual := func(node *syncertest.Node) {
		t.Helper()
		node.Wait(t, "move")
		for _, name := range names {
			shards := append(first.Tables(name+"_0", name+"_1"), second.Tables(name+"_2", name+"_3")...)
			mysqltest.WantEqual(t, testbed.Comparison{Sources: source.Tables(name), Shards: shards, Place: testbed.Mod(random.ShardKey, len(shards))})
		}
	}

	work(30)
	node := syncertest.Start(t, syncertest.File(t, randomFile, source.DSN, first.DSN, second.DSN, strings.Join(layouts, ", "), strings.Join(names, ", ")))
	node.Await(t, "move", "the copy to begin", func(s testbed.PipelineStatus) bool { return s.State == "copying" || s.State == "streaming" })
	node.Await(t, "move", "the copy to end", func(s testbed.PipelineStatus) bool {
		work(15)
		return s.State == "streaming"
	})
	work(100)
	wantEqual(node)

	// A backlog is folded into far larger batches than a live stream.
	work(10)
	node.Kill()
	work(150)
	node.Start(t)
	wantEqual(node)
}
