package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

// ownDatabase holds the benchmark's procedures and views on the source.
const ownDatabase = "bench"

// A generator has the server make up a store's rows and their changes. Row n is in the n-th of
// its parts, counting round. Transaction i keeps to rows with the same remainder by stride as i, so
// it writes one part, and the two connections, which take the even and the odd, never meet.
type generator struct {
	store
	parts  []testbed.Table
	stride int64
	rows   int64 // a multiple of stride
}

func newGenerator(s store, size int64) generator {
	g := generator{store: s}
	for _, name := range s.tables {
		g.parts = append(g.parts, s.shardsOf(name)...)
	}
	if g.stride = int64(len(g.parts)); g.stride%2 == 1 {
		g.stride *= 2
	}
	g.rows = g.whole(float64(size / s.table.weight))
	return g
}

// whole rounds up to a multiple of the stride, and to at least one.
func (g generator) whole(count float64) int64 {
	return max(1, int64(math.Ceil(count/float64(g.stride)))) * g.stride
}

func (g generator) expand(sql string, part testbed.Table) string {
	sql = strings.NewReplacer("{table}", part.String(), "{values}", g.table.values, "{where}", g.table.where, "{update}", g.table.update,
		"{next}", "SET n = {rows} + i").Replace(sql)
	for salt := 0; strings.Contains(sql, "{pick}"); salt++ {
		pick := orders.Draw(fmt.Sprintf("pick%d-", salt), "i", fmt.Sprint(g.rows/g.stride))
		sql = strings.Replace(sql, "{pick}", fmt.Sprintf("SET n = %s * %d + i %% %[2]d", pick, g.stride), 1)
	}
	return strings.ReplaceAll(sql, "{rows}", fmt.Sprint(g.rows))
}

// fill creates the tables with their first rows.
func (g generator) fill(ctx context.Context) error {
	const batch = 10_000
	var inserts []string
	gap := int64(len(g.parts))
	for p, part := range g.parts {
		for first := int64(p); first < g.rows; first += batch * gap {
			inserts = append(inserts, g.expand(fmt.Sprintf(`INSERT INTO {table}
				WITH RECURSIVE numbers (n) AS (SELECT %d UNION ALL SELECT n + %d FROM numbers WHERE n + %[2]d < %d)
				SELECT {values} FROM numbers`, first, gap, min(first+batch*gap, g.rows)), part))
		}
	}
	steps := append(creation(g.moves()), halves(inserts), indexing(g.moves()))
	return steps.run(ctx, g.server, fmt.Sprintf("%s&cte_max_recursion_depth=%d", unlogged, batch))
}

// write commits a backlog, from a stored procedure on each connection.
func (g generator) write(ctx context.Context, b backlog) error {
	var create, call step
	for connection := range create {
		var round strings.Builder
		for i := connection; int64(i) < g.stride; i += 2 {
			round.WriteString(g.expand(b.sql, g.parts[i%len(g.parts)]) + "SET i = i + 2;\n")
		}
		procedure := fmt.Sprintf("%s.backlog%d", ownDatabase, connection)
		create[connection] = []string{fmt.Sprintf("CREATE PROCEDURE %s() BEGIN DECLARE i, n BIGINT DEFAULT %d; WHILE i < %d DO %s END WHILE; END",
			procedure, connection, g.whole(b.perRow*float64(g.rows)), &round)}
		call[connection] = []string{"UPDATE performance_schema.threads SET instrumented = 'NO' WHERE processlist_id = CONNECTION_ID(); CALL " + procedure}
	}
	if err := (script{create}).run(ctx, g.server, unlogged); err != nil {
		return err
	}
	return script{call}.run(ctx, g.server, "&transaction_isolation='READ-COMMITTED'") // Gap locks would let them meet.
}
