package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// wantSameRows compares what two queries select, each as one text column.
func wantSameRows(t *testing.T, source *mysqltest.DB, sourceQuery string, target *mysqltest.DB, targetQuery string) {
	t.Helper()
	const all = "SELECT /*+ SET_VAR(group_concat_max_len=1000000) */ GROUP_CONCAT(r ORDER BY CAST(r AS BINARY) SEPARATOR '\n') FROM (%s) q(r)"
	want, got := source.Value(t, fmt.Sprintf(all, sourceQuery)), target.Value(t, fmt.Sprintf(all, targetQuery))
	if got != want || want == "NULL" {
		t.Errorf("the target has\n%.2000s\nand should have\n%.2000s", got, want)
	}
}

func TestTransformInCopyAndStream(t *testing.T) {
	t.Parallel()
	source, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.NewDB(t, mysqltest.Shared(t, 1))
	source.Exec(t, `CREATE TABLE orders (id BIGINT UNSIGNED PRIMARY KEY, seller INT, email VARCHAR(40) CHARSET latin1, shop INT,
			status ENUM('new','paid','void'), amount DECIMAL(20,3), placed DATETIME(3), UNIQUE (shop, email), KEY (placed))`,
		`INSERT INTO orders WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 300)
			SELECT i, NULLIF(i % 11, 0), CONCAT('Renée', i), 1, NULLIF(i % 4, 0), i * 1.005, '2026-01-01' + INTERVAL i * 99999 SECOND FROM n`,
		`INSERT INTO orders VALUES (18446744073709551615, 3, NULL, 1, 'paid', 99999999999999999.999, NULL)`)
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new:
    mysql: [%q]
    layout:
      orders: {key: bucket, route: mod, shards: 2}
pipelines:
  report:
    from: old
    to: new
    tables:
      - name: orders
        drop: [email, seller]
        rename: {id: order_id}
        filter: status != "void"
        compute:
          - {name: bucket, type: INT NOT NULL, expr: "seller ?? 0"}
          - {name: gross, type: "DECIMAL(22,2)", expr: "round(amount * 1.19, 2)"}
          - {name: email, type: CHAR(64), expr: sha256(lower(email))}
          - {name: day, type: DATE, expr: date(placed)}
`, source.DSN, target.DSN))
	check := func() {
		t.Helper()
		node.Wait(t, "report")
		const stored = "SELECT JSON_ARRAY(%d, order_id, shop, status, amount, placed, bucket, gross, email, day) FROM orders_%[1]d"
		wantSameRows(t, source, `SELECT JSON_ARRAY(IFNULL(seller, 0) % 2, id, shop, status, amount, placed, IFNULL(seller, 0), ROUND(amount * 1.19, 2),
				SHA2(LOWER(CONVERT(email USING utf8mb4)), 256), DATE(placed)) FROM orders WHERE status <> 'void'`,
			target, fmt.Sprintf(stored, 0)+" UNION ALL "+fmt.Sprintf(stored, 1))
	}
	check()

	source.Exec(t,
		"UPDATE orders SET status = 'void' WHERE id <= 40",             // leave the filter
		"UPDATE orders SET status = NULL WHERE id BETWEEN 41 AND 60",   // leave it by NULL
		"UPDATE orders SET status = 'paid' WHERE id BETWEEN 21 AND 99", // enter it, some for the second time
		"UPDATE orders SET seller = seller + 1 WHERE id % 3 = 0",       // the computed shard key moves
		"UPDATE orders SET id = id + 1000, status = IF(status = 'void', 'new', 'void') WHERE id BETWEEN 200 AND 240",
		"UPDATE orders SET email = CONCAT('É', email) WHERE id % 5 = 0", // only a dropped column changes
		"DELETE FROM orders WHERE id BETWEEN 100 AND 120",
		"INSERT INTO orders VALUES (5000, 1, 'a', 1, 'new', -0.001, '2026-05-05'), (5001, 1, 'b', 1, 'void', 1, '2026-05-05')")
	check()
}

func TestComputedValueThatDoesNotFitStopsThePipeline(t *testing.T) {
	t.Parallel()
	source, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.NewDB(t, mysqltest.Shared(t, 1))
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, amount DECIMAL(12,3))", "INSERT INTO t VALUES (1, 2.5)")
	const file = `
stores: {old: {mysql: [%q]}, new: {mysql: [%q]}}
pipelines:
  cents: {from: old, to: new, tables: [{name: t, compute: [{name: cents, type: INT, expr: %q}]}]}
`
	misspelt := syncertest.Run(t, "check", syncertest.File(t, file, source.DSN, target.DSN, "amont * 100")).Want(t, 1)
	if !strings.Contains(misspelt.String(), `did you mean "amount"?`) {
		t.Errorf("check says %s", misspelt)
	}

	node := syncertest.Start(t, syncertest.File(t, file, source.DSN, target.DSN, "amount * 100"))
	node.Wait(t, "cents")
	source.Exec(t, "INSERT INTO t VALUES (2, 8765.432)")
	message := node.AwaitState(t, "cents", "stopped").Error
	if !strings.Contains(message, "id=2") || !strings.Contains(message, "needs round()") || strings.Contains(message+node.Log(), "8765.4") {
		t.Errorf("stopped with %s", message)
	}
	if got := target.Value(t, "SELECT GROUP_CONCAT(cents) FROM t"); got != "250" {
		t.Errorf("the target holds %s", got)
	}

	// The way forward that the message names must work.
	source.Exec(t, "UPDATE t SET amount = 3 WHERE id = 2")
	node.Run(t, "recopy", "cents").Want(t, 0)
	mysqltest.Eventually(t, "the corrected row arrives", func() error {
		if got := target.Value(t, "SELECT GROUP_CONCAT(cents ORDER BY id) FROM t"); got != "250,300" {
			return fmt.Errorf("the target holds %s", got)
		}
		return nil
	})
}

// The source works out each row's shard itself, in a generated column.
func TestHashRoutesAgreeWithMySQL(t *testing.T) {
	t.Parallel()
	source := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	targets := []*mysqltest.DB{mysqltest.NewDB(t, mysqltest.Shared(t, 1)), mysqltest.NewDB(t, mysqltest.Shared(t, 1))}
	const crc = "CRC32(CONVERT(k USING utf8mb4))"
	tables := []struct{ name, keyType, key, route, shard string }{
		{"latin", "VARCHAR(20) CHARSET latin1", "CONCAT('café€', i)", "hash, hash: crc32", crc},
		{"chinese", "CHAR(20) CHARSET gbk", "CONCAT('订单', i)", "hash, hash: crc32", crc},
		{"labels", "ENUM('né','b','c','d','e') CHARSET latin1", "i % 5 + 1", "hash, hash: crc32", crc},
		{"padded", "BINARY(6)", "CONCAT(i)", "hash, hash: crc32", "CRC32(k)"},
		{"signed", "BIGINT", "(i - 100) * 7777777777", "mod", "(k % 6 + 6)"},
		{"huge", "BIGINT UNSIGNED", "18446744073709551615 - i", "mod", "k"},
		{"longs", "BIGINT", "(i - 100) * 7777777777", "hash, hash: java-long", "ABS(CAST((((k ^ (k >> 32)) & 4294967295) ^ 2147483648) AS SIGNED) - 2147483648)"},
	}
	const fill = "INSERT INTO %s (id, k) WITH RECURSIVE n(i) AS (SELECT %d UNION ALL SELECT i+1 FROM n WHERE i < %[2]d + 99) SELECT i, %s FROM n"
	var layouts, names []string
	for _, table := range tables {
		source.Exec(t, fmt.Sprintf("CREATE TABLE `%s` (id INT PRIMARY KEY, k %s, home INT AS (%s %% 6) STORED)", table.name, table.keyType, table.shard),
			fmt.Sprintf(fill, "`"+table.name+"`", 0, table.key))
		names = append(names, table.name)
		layouts = append(layouts, fmt.Sprintf(`%s: {key: k, route: %s, shards: 6, placement: round_robin, name: "{table}_{index}"}`, table.name, table.route))
	}
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q, %q], layout: {%s}}
pipelines:
  spread: {from: old, to: new, tables: [%s]}
`, source.DSN, targets[0].DSN, targets[1].DSN, strings.Join(layouts, ", "), strings.Join(names, ", ")))
	node.Wait(t, "spread")
	for _, table := range tables {
		// Streamed rows, and copied rows whose key then changes.
		source.Exec(t, fmt.Sprintf(fill, "`"+table.name+"`", 100, table.key),
			fmt.Sprintf("UPDATE `%s` a JOIN `%[1]s` b ON b.id = a.id + 101 SET a.k = b.k WHERE a.id < 50", table.name))
	}
	node.Wait(t, "spread")

	for _, table := range tables {
		comparison := testbed.Comparison{Sources: source.Tables(table.name), Place: func(row testbed.Row) int {
			home, _ := strconv.Atoi(row.Text("home"))
			return home
		}}
		for shard := range 6 {
			comparison.Shards = append(comparison.Shards, targets[shard%2].Table(fmt.Sprint(table.name, "_", shard/2)))
		}
		mysqltest.WantEqual(t, comparison)
	}
}
