package e2e

import (
	"fmt"
	"strings"
	"testing"

	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// MySQL is the judge here: it computes each row's shard from the source by itself.
func TestRoutesPlaceCopiedAndStreamedRows(t *testing.T) {
	t.Parallel()
	server := mysqltest.Shared(t, 0)
	source := mysqltest.NewDB(t, server)
	targets := []*mysqltest.DB{mysqltest.AbsentDB(t, server), mysqltest.AbsentDB(t, server)}
	routes := map[string]struct{ layout, shardInSQL string }{
		"slots":    {"key: code, route: slots, hash: crc32, slots: 100, map: {0: 0-9, 1: 10-49, 2: 50-59, 3: 60-99}", "INTERVAL(CRC32(CONVERT(code USING utf8mb4)) % 100, 10, 50, 60)"},
		"ranges":   {"key: user_id, route: range, boundaries: [20, 50, 51]", "INTERVAL(user_id, 20, 50, 51)"},
		"months":   {"key: at, route: interval, from: 2026-01-01, to: 2026-04-01, every: month, time_zone: Asia/Shanghai", "MONTH(at + INTERVAL 8 HOUR) - 1"},
		"levels":   {`route: expr, database: "user_id % 2", table: "(user_id / 2 + day(at)) % 2", shards: 4`, "user_id % 2 * 2 + (user_id DIV 2 + DAY(at)) % 2"},
		"families": {"key: user_id, route: mod, shards: 4, gene: {column: id, bits: 4}", "id % 4"},
	}
	var layouts, names []string
	for name, r := range routes {
		source.Exec(t, "CREATE TABLE "+name+" (id BIGINT PRIMARY KEY, user_id INT NOT NULL, code VARCHAR(9) CHARSET latin1 NOT NULL, at TIMESTAMP(3) NOT NULL)")
		fillCounting(t, source, name, 200, "n * 16 + n % 16, n, CONCAT('é', n), '2026-01-01 08:00:00' + INTERVAL n * 12 HOUR")
		layouts, names = append(layouts, fmt.Sprintf(`%s: {%s, name: "{table}_{shard}"}`, name, r.layout)), append(names, name)
	}
	file := syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q, %q], layout: {%s}}
pipelines:
  reshard: {from: old, to: new, tables: [%s]}`, source.DSN, targets[0].DSN, targets[1].DSN, strings.Join(layouts, ", "), strings.Join(names, ", "))
	node := syncertest.NewNode(t, file)
	runAndCompare := func() {
		t.Helper()
		node.Once(t).Want(t, 0)
		const digest = "SELECT CONCAT(COUNT(*), ' ', MD5(SUM(CRC32(CONCAT_WS(',', id, user_id, code, at))))) FROM "
		for name, r := range routes {
			for shard := range 4 {
				want := source.Value(t, fmt.Sprintf("%s%s WHERE %s = %d", digest, name, r.shardInSQL, shard))
				if got := targets[shard/2].Value(t, fmt.Sprintf("%s%s_%d", digest, name, shard)); got != want || want == "NULL" {
					t.Errorf("%s_%d has %s, want %s", name, shard, got, want)
				}
			}
		}
	}
	runAndCompare()
	for _, name := range names {
		source.Exec(t, "UPDATE "+name+" SET id = id + 160000 + 1, user_id = user_id + 1, code = CONCAT(code, 'ß'), at = at + INTERVAL 20 HOUR WHERE user_id % 3 = 0")
	}
	runAndCompare()

	wantMentions(t, syncertest.Run(t, "route", file, "new", "levels", "7,2026-01-02").Want(t, 0).Stdout, "levels_3")
	wantMentions(t, syncertest.Run(t, "route", file, "new", "families", "--gene", "4098").Want(t, 0).Stdout, "families_2")
	source.Exec(t, "INSERT INTO months VALUES (5, 5, '', '2026-04-30 16:00:00')")
	stopped := node.Once(t).Want(t, 1)
	wantMentions(t, stopped.Stdout+stopped.Stderr, "table months, row id=5", "outside the buckets")
}
