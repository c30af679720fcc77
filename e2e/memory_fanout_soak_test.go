//go:build soak && linux

package e2e

import (
	"fmt"
	"testing"

	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/searchtest"
	"syncer/internal/testbed/syncertest"
)

// Each pipeline is paused in turn, from the last, while all orders are written again. So
// when they resume, every one has a backlog larger than the memory that it may take alone.
func TestSoakFourPipelinesWithBacklogsShareTheMemory(t *testing.T) {
	const rows, perTransaction = 200_000, 500
	options := testbed.Options{Flags: []string{"--innodb-buffer-pool-size=512M", "--loose-innodb-redo-log-capacity=512M"}}
	from, target := mysqltest.NewDB(t, mysqltest.Own(t, options)), mysqltest.Own(t, options)
	stock := orders.Book{Table: from.Table("stock"), Rows: rows, Seed: 1}
	if err := stock.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	from.Exec(t, orders.Create(from.Table("orders")))
	dsn, sellers := func() string { return mysqltest.AbsentDB(t, target).DSN }, mysqltest.AbsentDB(t, target)
	node := syncertest.NewPlainNode(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q, %q], layout: {orders: {key: user_id, route: mod, shards: 4}}}
  events: %s
  sellers: {mysql: [%q], layout: {orders: {key: seller_id, route: mod, shards: 2, name: "orders_{shard}"}}}
  search: %s
pipelines:
  reshard: {from: old, to: new, tables: [orders]}
  publish: {from: new, to: events, tables: [orders]}
  by-seller: {from: events, to: sellers, tables: [orders]}
  search: {from: events, to: search, tables: [orders]}`, from.DSN, dsn(), dsn(), kafkatest.Own(t).Store(), sellers.DSN, searchtest.Shared(t).Store()))
	node.Start(t)
	catchUp := func(pipelines ...string) {
		for _, pipeline := range pipelines {
			if err := node.CatchUp(t.Context(), pipeline); err != nil {
				t.Fatal(err)
			}
		}
	}
	pauseAndWrite := func(statement string, pipelines ...string) {
		catchUp(pipelines...)
		for _, pipeline := range pipelines {
			node.Run(t, "pause", pipeline).Want(t, 0)
		}
		for id := 0; id < rows; id += perTransaction {
			from.Exec(t, fmt.Sprintf("%s WHERE id > %d AND id <= %d", statement, id, id+perTransaction))
		}
	}
	pauseAndWrite("INSERT INTO orders SELECT * FROM stock", "by-seller", "search")
	pauseAndWrite("UPDATE orders SET amount = amount + 1", "publish")
	pauseAndWrite("UPDATE orders SET amount = amount + 1", "reshard")

	all := []string{"search", "by-seller", "publish", "reshard"}
	for _, pipeline := range all {
		node.Run(t, "resume", pipeline).Want(t, 0)
	}
	catchUp(all...)
	usage, err := testbed.UsageOf(node.PID())
	if t.Logf("peak RSS %d MB, %s of CPU", usage.PeakRSS>>20, usage.CPU); err != nil || usage.PeakRSS >= memoryLimit {
		t.Errorf("the peak is over %d MB, or unknown: %v", memoryLimit>>20, err)
	}
	mysqltest.WantEqual(t, testbed.Comparison{Sources: from.Tables("orders"), Shards: sellers.Tables("orders_0", "orders_1"), Place: testbed.Mod("seller_id", 2)})
}
