package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"syncer/internal/testbed"
)

const (
	sellerWorkload = "seller-latency"
	sellerGoal     = 250 * time.Millisecond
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
func measureSellerLatency(ctx context.Context, r *rig) error {
	if err := r.wipe(ctx); err != nil {
		return err
	}
	book := r.book
	book.Rows = min(r.rows, sellerOrders)
	if err := book.Load(ctx); err != nil {
		return err
	}
	layout := testbed.Comparison{Sources: []testbed.Table{book.Table}, Place: testbed.Mod("seller_id", 4),
		Columns: []string{"id", "seller_id", "user_id", "status", "amount"}}
	for shard := range 4 {
		layout.Shards = append(layout.Shards, testbed.Table{Server: r.target, Database: "sellers", Name: fmt.Sprintf("order_by_seller_%d", shard)})
	}

	kafka, err := testbed.StartKafka()
	if err != nil {
		return err
	}
	defer kafka.Close()
	n, err := r.newNode(ctx, fmt.Sprintf(sellerFile, r.source.DSN(book.Table.Database), strings.Join(kafka.ListenAddrs(), `", "`),
		r.target.DSN("sellers"), strings.Join(layout.Columns, ", ")))
	if err != nil {
		return err
	}
	defer n.Close()
	n.Env = r.profileEnv(sellerWorkload)
	if err := n.start(ctx, "by-seller"); err != nil {
		return err
	}
	result, err := r.timeArrivals(ctx, n, "by-seller", book, layout)
	if err == nil {
		r.report.latency(sellerWorkload, sellerGoal, result)
	}
	return err
}
