//go:build chromium && soak

package console

import (
	"testing"

	"syncer/internal/orders"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/searchtest"
	"syncer/internal/testbed/syncertest"
)

// It makes the manual's picture, and so waits for the charts to fill.
func TestSoakPictureHasEveryKindOfStore(t *testing.T) {
	from, target := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.Shared(t, 1)
	book := orders.Book{Table: from.Table("orders"), Rows: 4000, Seed: 1}
	if err := book.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	dsn := func() string { return mysqltest.AbsentDB(t, target).DSN }
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q, %q], layout: {orders: {key: user_id, route: mod, shards: 4}}}
  events: %s
  sellers: {mysql: [%q], layout: {orders: {key: seller_id, route: mod, shards: 4}}}
  search: %s
pipelines:
  reshard: {from: old, to: new, tables: [orders], cutover: {steady_for: 5s}}
  publish: {from: new, to: events, tables: [orders]}
  by-seller: {from: events, to: sellers, tables: [orders]}
  search: {from: events, to: search, tables: [orders]}`, from.DSN, dsn(), dsn(), kafkatest.Own(t).Store(), dsn(), searchtest.Shared(t).Store()))
	for _, pipeline := range []string{"reshard", "by-seller", "search"} {
		node.Wait(t, pipeline)
	}
	node.Run(t, "arm", "reshard").Want(t, 0)
	b := openBrowser(t)
	b.resize(1280, 910)
	shop := book.Write(t.Context(), orders.Traffic{Mix: orders.Lifecycle, PerSecond: 100})
	b.visit(node.URL())
	node.Run(t, "verify", "reshard").Want(t, 0)
	b.see("#map", "sellersMySQL", "eventsKafka", "searchElasticsearch", "1 index")
	b.holds(`performance.now() > 62_000`)
	b.has(4, "#map .pipeline.good")
	b.see(currentStep, "Verify", "1 of 2 clean")
	b.picture("console")
	if err := shop.Stop(); err != nil {
		t.Fatal(err)
	}
}
