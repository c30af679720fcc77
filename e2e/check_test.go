package e2e

import (
	"encoding/json"
	"testing"

	"syncer/internal/fault"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

const checkedFile = `
stores:
  old: {mysql: [%q]}
  new:
    mysql: [%q]
    layout:
      orders: {key: user_id, route: mod, shards: 2}
pipelines:
  reshard: {from: old, to: new, tables: [%s]}
`

func TestCheckAndRunListEveryProblemAndWriteNothing(t *testing.T) {
	t.Parallel()
	source, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.NewDB(t, mysqltest.Shared(t, 1))
	source.Exec(t, "CREATE TABLE orders (id INT PRIMARY KEY, userid INT NOT NULL)", "CREATE TABLE visits (at DATETIME)",
		"CREATE TABLE items (id INT PRIMARY KEY, order_id INT, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE)",
		"CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(50))", "CREATE TABLE sound (id INT PRIMARY KEY)")
	target.Exec(t, "CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(50) UNIQUE)", "INSERT INTO users VALUES (1, 'a')")
	file := syncertest.File(t, checkedFile, source.DSN, target.DSN, "sound, orders, visits, items, users, user")
	all := []string{"shard key user_id", "no usable key", "cascading foreign key", "has rows", "stricter", "did you mean users?"}

	wantMentions(t, syncertest.Run(t, "check", file).Want(t, 1).Stdout, all...)
	once := syncertest.NewNode(t, file).Once(t).Want(t, 1)
	wantMentions(t, once.Stdout+once.Stderr, all...)

	var report struct{ Problems, Unreachable []fault.Problem }
	if err := json.Unmarshal([]byte(syncertest.Run(t, "check", file, "--json").Want(t, 1).Stdout), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Problems) != len(all) || report.Unreachable == nil || len(report.Unreachable) > 0 {
		t.Errorf("report = %+v", report)
	}
	if tables := target.Value(t, "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()"); tables != "users" {
		t.Errorf("the target has the tables %s", tables)
	}
}

func TestCheckExitStatuses(t *testing.T) {
	t.Parallel()
	source, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	source.Exec(t, "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT NOT NULL)", "INSERT INTO orders VALUES (1, 1), (2, 2)")
	proxy := mysqltest.Proxy(t, target.Server)
	file := syncertest.File(t, checkedFile, source.DSN, proxy.DSN(target.Name), "orders")
	wantMentions(t, syncertest.Run(t, "check", file).Want(t, 0).Stdout, "ready to run")
	wantMentions(t, syncertest.Run(t, "check", syncertest.File(t, "stores: {}\npipeline: {}\n")).Want(t, 2).Stderr, ":2")

	proxy.Refuse()
	wantMentions(t, syncertest.Run(t, "check", file).Want(t, 3).Stdout, "unreachable", proxy.Addr())
	syncertest.NewNode(t, file).Once(t).Want(t, 3)
	node := syncertest.Start(t, file)
	wantMentions(t, node.AwaitState(t, "reshard", "retrying").Error, proxy.Addr())
	proxy.Restore()
	node.Wait(t, "reshard")

	// The target's rows now have a checkpoint.
	syncertest.Run(t, "check", file).Want(t, 0)

	target.Exec(t, "DROP TABLE orders_1")
	wantMentions(t, syncertest.Run(t, "check", file).Want(t, 0).Stdout, "warning", "syncer recopy reshard orders")
	node.Run(t, "recopy", "reshard", "orders").Want(t, 0)
	node.Wait(t, "reshard")
	if id := target.Value(t, "SELECT id FROM orders_1"); id != "1" {
		t.Errorf("the recopied table holds %s", id)
	}
}
