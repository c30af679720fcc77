package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"syncer/internal/testbed"
)

const (
	sellerWorkload = "seller-latency"
	// sellerOrders bounds the table, since the brokers keep its copy in this process's memory.
	sellerOrders = 100_000
)

const sellerFile = `stores:
  shop: {mysql: [%q]}
  events: {kafka: ["%s"]}
  sellers:
    mysql: [%q]
    layout:
      orders: {key: seller_id, route: mod, shards: 4, name: "order_by_seller_{shard}"}
pipelines:
  publish: {from: shop, to: events, tables: [orders]}
  by-seller: {from: events, to: sellers, tables: [{name: orders, columns: [%s]}]}
`

// measureSellerLatency times new orders on their way through Kafka to an index table.
func (r *rig) measureSellerLatency(ctx context.Context) (result latencyResult, err error) {
	if err := r.restoreSource(ctx, r.loadedSource()); err != nil {
		return result, err
	}
	if err := r.target.Restore(ctx, r.emptyTarget()); err != nil {
		return result, err
	}
	book := r.book
	book.Table.Database, book.Rows, r.sourceState = "market", min(r.rows, sellerOrders), ""
	if err := book.Load(ctx); err != nil {
		return result, err
	}
	layout := testbed.Comparison{Sources: []testbed.Table{book.Table}, Place: testbed.Mod("seller_id", 4),
		Columns: []string{"id", "seller_id", "user_id", "status", "amount"}}
	for shard := range 4 {
		layout.Shards = append(layout.Shards, testbed.Table{Server: r.target, Database: "sellers", Name: fmt.Sprintf("order_by_seller_%d", shard)})
	}

	kafka, err := testbed.StartKafka()
	if err != nil {
		return result, err
	}
	defer kafka.Close()
	file := r.path("sellers.yaml")
	text := fmt.Appendf(nil, sellerFile, r.source.DSN(book.Table.Database), strings.Join(kafka.ListenAddrs(), `", "`),
		r.target.DSN("sellers"), strings.Join(layout.Columns, ", "))
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return result, err
	}
	node, err := testbed.NewNode(ctx, r.syncer)
	if err != nil {
		return result, err
	}
	defer node.Close()
	node.Env = r.profileEnv(sellerWorkload)
	if err := node.Launch(file); err != nil {
		return result, err
	}
	if err := awaitNamed(ctx, node, "by-seller"); err != nil {
		return result, fmt.Errorf("%w\nsyncer printed:\n%s", err, node.Log())
	}
	return r.timeArrivals(ctx, node, "by-seller", book, layout)
}
