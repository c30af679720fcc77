package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"syncer/internal/plan"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// fillCounting inserts the values of a select list for each n from 1 to rows.
func fillCounting(t *testing.T, db *mysqltest.DB, table string, rows int, values string) {
	t.Helper()
	db.Exec(t, "SET cte_max_recursion_depth = 1000000",
		fmt.Sprintf("INSERT INTO %s WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n < %d) SELECT %s FROM s", table, rows, values))
}

func planned(t *testing.T, status int, args ...string) []*plan.Table {
	t.Helper()
	var report plan.Report
	if err := json.Unmarshal([]byte(syncertest.Run(t, append([]string{"plan", "--json"}, args...)...).Want(t, status).Stdout), &report); err != nil {
		t.Fatal(err)
	}
	return report.Tables
}

func warningKinds(table *plan.Table) (kinds string) {
	for _, w := range table.Warnings {
		kinds += " " + w.Kind
	}
	return strings.TrimSpace(kinds)
}

func TestPlanFindsSkewHotKeysAndHazards(t *testing.T) {
	t.Parallel()
	source := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	a, b := mysqltest.AbsentDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 0))
	source.Exec(t, `CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, user_id INT NOT NULL, code VARCHAR(32) NOT NULL,
		UNIQUE by_code (code), UNIQUE by_user (user_id, code)) AUTO_INCREMENT = 2000000000`)
	fillCounting(t, source, "orders", 30000, "n, IF(CRC32(n) % 10 < 3, 43, CRC32(n) DIV 10 % 9000), n")
	source.Exec(t, "ANALYZE TABLE orders")
	const layouts = `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q, %q], layout: {orders: {key: user_id, route: mod, shards: %d}}}
pipelines:
  reshard: {from: old, to: new, tables: [orders]}`
	file := syncertest.File(t, layouts, source.DSN, a.DSN, b.DSN, 8)

	// The rate of writes depends on how long the shared server has been up.
	exact, sampled := planned(t, 0, file, "--table-writes", "1000000")[0], planned(t, 0, file, "--sample", "5000", "--table-rows", "20000")[0]
	if exact.Method != "whole" || sampled.Method != "spread" || sampled.RowsRead > 5000 {
		t.Fatalf("read %s, and %d rows %s", exact.Method, sampled.RowsRead, sampled.Method)
	}
	for i, shard := range exact.Shards {
		want := source.Value(t, "SELECT CONCAT(COUNT(*), ' ', SUM(LENGTH(CONCAT(id, user_id, code)))) FROM orders WHERE user_id % 8 = "+strconv.Itoa(i))
		if got := fmt.Sprint(shard.Rows, shard.Bytes); got != want || shard.Overfull != (i == 3) {
			t.Errorf("got %+v, want rows and bytes %s", shard, want)
		}
		guess := sampled.Shards[i]
		off := math.Abs(float64(guess.Rows) - float64(shard.Rows*sampled.Rows)/float64(exact.Rows))
		if off > 2*float64(guess.Margin) || guess.Margin > guess.Rows/4 || guess.Overfull != shard.Overfull {
			t.Errorf("sampled %+v, counted %+v", guess, shard)
		}
	}
	const hazards = "skew hot_keys unique_key unique_key auto_increment auto_increment"
	for table, want := range map[*plan.Table]string{exact: "small " + hazards, sampled: hazards} {
		if got := warningKinds(table); got != want || table.HotKeys[0].Key != "43" || table.Moves.Server != 0 || table.Moves.Table < 0.999 {
			t.Errorf("got %+v, want the warnings %s", table, want)
		}
	}
	doubling := source.Value(t, "SELECT SUM(user_id % 16 >= 8) FROM orders")
	if later := exact.Moves.Later[1]; later.Shards != 16 || fmt.Sprint(math.Round(later.Share*30000)) != doubling {
		t.Errorf("got %+v, want %s rows to move", later, doubling)
	}

	text := syncertest.Run(t, "plan", syncertest.File(t, layouts, source.DSN, a.DSN, b.DSN, 1024)).Want(t, 0).Stdout
	wantMentions(t, text, "1,024 shards by user_id", "exact", "32-63", "░", "shard 43 (", "unique key by_code", "93.1% of its type")
	if lines := strings.Count(text, "\n"); lines > 64 || strings.Contains(text, "by_user") {
		t.Errorf("%d lines, or a false alarm:\n%s", lines, text)
	}
	if made := source.Value(t, fmt.Sprintf("SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name IN ('%s', '%s')", a.Name, b.Name)); made != "0" {
		t.Error("plan created a database")
	}
}

func TestPlanFollowsChainsAndNamesRowsWithoutAShard(t *testing.T) {
	t.Parallel()
	server := mysqltest.Shared(t, 0)
	old, grown, sellers := mysqltest.NewDB(t, server), mysqltest.AbsentDB(t, server), mysqltest.AbsentDB(t, server)
	old.Exec(t, "CREATE TABLE orders_0 (id INT PRIMARY KEY, seller INT)", "CREATE TABLE orders_1 LIKE orders_0",
		"INSERT INTO orders_0 VALUES (2, 1), (4, NULL), (6, 9)", "INSERT INTO orders_1 VALUES (1, 1), (3, 2), (5, 3)")
	const chain = `
stores:
  old: {mysql: [%q], layout: {orders: {key: id, route: mod, shards: %d}}}
  new: {mysql: [%[1]q, %[3]q], layout: {orders: {key: id, route: mod, shards: %[2]d, name: "orders_{shard}"}}}
  sellers: {mysql: [%[4]q], layout: {orders: {key: seller_id, route: mod, shards: 2}}}
  last: {mysql: [%[5]q]}
pipelines:
  grow: {from: old, to: new, tables: [orders]}
  index: {from: sellers, to: last, tables: [orders]}
  by-seller: {from: old, to: sellers, tables: [{name: orders, rename: {seller: seller_id}, filter: "id != 6"}]}`
	last := mysqltest.AbsentDB(t, server)
	tables := planned(t, 1, syncertest.File(t, chain, old.DSN, 2, grown.DSN, sellers.DSN, last.DSN))
	if grow := tables[0]; grow.Moves.Table != 0.5 {
		t.Errorf("one shard of two moves, but got %+v", grow)
	}
	if index := tables[1]; index.From != "old" || index.Rows != 5 || index.Filtered != 1 {
		t.Errorf("a table that is yet to be filled is planned from its origin, but got %+v", index)
	}
	bySeller := tables[2]
	if bySeller.Unroutable != 1 || bySeller.Shards[0].Rows != 1 || bySeller.Shards[1].Rows != 3 {
		t.Fatalf("got %+v", bySeller)
	}
	wantMentions(t, bySeller.Warnings[0].What, "row id=4", "seller_id is NULL")
	wantMentions(t, syncertest.Run(t, "plan", syncertest.File(t, chain, old.DSN, 4, grown.DSN, sellers.DSN, last.DSN)).Want(t, 1).Stderr, "orders_2 does not exist")
}

func TestInitWritesAFileThatPassesCheck(t *testing.T) {
	server := mysqltest.Shared(t, 0)
	source, a, b := mysqltest.NewDB(t, server), mysqltest.AbsentDB(t, server), mysqltest.AbsentDB(t, server)
	user := "init_" + source.Name
	source.Exec(t, "CREATE USER "+user+" IDENTIFIED BY 'hunter2'", "GRANT SELECT ON "+source.Name+".* TO "+user)
	t.Setenv("OLD_DSN", fmt.Sprintf("%s:hunter2@tcp(%s)/%s", user, server.Addr(), source.Name))
	path := filepath.Join(t.TempDir(), "pipeline.yaml")
	wantMentions(t, syncertest.Run(t, "init", path).Want(t, 1).Stderr, "no table")
	t.Setenv("OTHER_DSN", os.Getenv("OLD_DSN")+"x")
	wantMentions(t, syncertest.Run(t, "init", path, "--from", "OTHER_DSN").Want(t, 1).Stderr, "GRANT SELECT ON `"+source.Name+"x`.*")

	source.Exec(t, "CREATE TABLE orders (id INT PRIMARY KEY, user_id BIGINT NOT NULL)", "CREATE TABLE sessions (id INT PRIMARY KEY, tenant_id CHAR(8) NOT NULL)",
		"CREATE TABLE regions (id INT PRIMARY KEY)", "CREATE TABLE `null` (id INT PRIMARY KEY)", "CREATE TABLE `odd, #${X} \"表\"` (id INT PRIMARY KEY)",
		"CREATE TABLE `a:b` (id INT PRIMARY KEY)", "CREATE TABLE `key\nless` (at DATETIME)", "CREATE VIEW recent AS SELECT * FROM orders",
		"CREATE TABLE items (id INT PRIMARY KEY, o INT, FOREIGN KEY (o) REFERENCES orders (id) ON DELETE CASCADE)")
	refused := syncertest.Run(t, "init", path, "--from", os.Getenv("OLD_DSN")).Want(t, 2)
	syncertest.Run(t, "init", path, "--to", "A_DSN,B_DSN", "--shards", "3").Want(t, 2)
	syncertest.Run(t, "init", path, "--to", "A_DSN,B_DSN").Want(t, 0)
	wantMentions(t, syncertest.Run(t, "init", path).Want(t, 2).Stderr, "exists already")
	written, err := os.ReadFile(path)
	if err != nil || strings.Contains(string(written)+refused.String(), "hunter2") {
		t.Fatalf("%v, or the password is shown", err)
	}
	wantMentions(t, string(written), "orders: {key: user_id, route: mod, shards: 16", "sessions: {key: tenant_id, route: hash", "regions: {route: broadcast}",
		"# - items", "cascading foreign key", "no usable key", "${B_DSN}")

	whole := filepath.Join(t.TempDir(), "whole.yaml")
	syncertest.Run(t, "init", whole, "--to", "A_DSN").Want(t, 0)
	t.Setenv("A_DSN", a.DSN)
	t.Setenv("B_DSN", b.DSN)
	if tables := planned(t, 0, path); len(tables) != 5 {
		t.Errorf("%d tables are planned by an account that may only read, want 5", len(tables))
	}
	t.Setenv("OLD_DSN", source.DSN)
	syncertest.Run(t, "check", path).Want(t, 0)
	syncertest.Run(t, "check", whole).Want(t, 0)
}
