package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sync/errgroup"

	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const fanOutFile = `stores:
  shop:
    mysql: [%q]
    layout:
      orders: {key: user_id, route: mod, shards: 2, name: "orders_{shard}"}
  events: {kafka: [%s], topic: "shop.{table}"}
  sellers:
    mysql: [%q]
    layout:
      orders: {key: seller_id, route: mod, shards: 4, name: "order_by_seller_{shard}"}
  search: %s
pipelines:
  publish: {from: shop, to: events, tables: [orders]}
  by-seller:
    from: events
    to: sellers
    tables: [{name: orders, columns: [%s]}]
  search: {from: events, to: search, tables: [orders]}
`

const (
	fanOutName = "fan-out.yaml"
	// The two sellers and the street that no other order has.
	firstSeller, secondSeller = 9001, 9002
	street                    = "Lantern"
)

var sellerColumns = []string{"id", "seller_id", "user_id", "status", "amount"}

// fanOut is a shop whose orders are sharded by buyer, and the two ways to find them otherwise.
type fanOut struct {
	demo
	kafka           *testbed.Kafka
	search          *testbed.Search
	prefix          string // of the indexes
	buyers, sellers []testbed.Table
	writers         []*orders.Writer
}

// FanOut is Run for a seller's list and a search that follow that many orders through Kafka.
func FanOut(ctx context.Context, binary string, rows int64, out io.Writer) error {
	d := &fanOut{binary: binary, rows: rows, out: out, prefix: fmt.Sprintf("demo%d-", os.Getpid())}
	defer d.cleanUp(ctx)
	return d.perform(ctx, []step{
		{"Start two MySQL servers, three Kafka brokers and a search server", d.startServers},
		{fmt.Sprintf("Load %d orders, sharded by buyer", rows), d.load},
		{"Publish them, and fill a table by seller and a search index from the topic", d.start},
		{"Two buyers order from one seller", d.play(
			fmt.Sprintf("INSERT INTO orders_0 VALUES (7000000000, 40, %d, 0, 19.90, '3 %s Yard', NOW(), NOW())", firstSeller, street),
			fmt.Sprintf("INSERT INTO orders_1 VALUES (7000000001, 41, %d, 0, 250.00, '88 %s Quay', NOW(), NOW())", firstSeller, street))},
		{"Kill syncer with SIGKILL, and start it again", d.crash},
		{"One order is paid, and the other passes to another seller", d.play(
			"UPDATE orders_0 SET status = 1 WHERE id = 7000000000",
			fmt.Sprintf("UPDATE orders_1 SET seller_id = %d WHERE id = 7000000001", secondSeller))},
		{"The first is deleted", d.play("DELETE FROM orders_0 WHERE id = 7000000000")},
		{"Stop the application, and compare every row", d.compare},
	})
}

func (d *fanOut) startServers(ctx context.Context) (err error) {
	if d.kafka, err = testbed.StartKafka(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range 2 {
		group.Go(func() (err error) {
			d.servers[i], err = testbed.StartMySQL(ctx, testbed.Options{})
			return err
		})
	}
	group.Go(func() (err error) {
		d.search, err = testbed.StartSearch(ctx, testbed.SearchOptions{})
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	d.say("MySQL on %s and %s; Kafka, played by kfake in this process, on %s", d.servers[0].Addr(), d.servers[1].Addr(), d.kafka.ListenAddrs()[0])
	return nil
}

func (d *fanOut) load(ctx context.Context) error {
	for shard := range 4 {
		d.sellers = append(d.sellers, testbed.Table{Server: d.servers[1], Database: "sellers", Name: fmt.Sprint("order_by_seller_", shard)})
	}
	for shard := range 2 {
		book := orders.Book{Table: testbed.Table{Server: d.servers[0], Database: "shop", Name: fmt.Sprint("orders_", shard)},
			Rows: (d.rows + 1) / 2, Seed: uint64(shard), Shard: shard, Shards: 2}
		if err := book.Load(ctx); err != nil {
			return err
		}
		d.buyers = append(d.buyers, book.Table)
		d.writers = append(d.writers, book.Write(ctx, orders.Traffic{Mix: orders.Everything, PerSecond: writeRate / 4}))
	}
	d.say("An application now inserts, updates, deletes and re-keys them, %d transactions a second.", writeRate/2)
	return nil
}

func (d *fanOut) start(ctx context.Context) (err error) {
	text := fmt.Sprintf(fanOutFile, d.servers[0].DSN("shop"), strings.Join(d.kafka.ListenAddrs(), ", "), d.servers[1].DSN("sellers"),
		d.search.AsStore(d.prefix), strings.Join(sellerColumns, ", "))
	if err := d.describeIn(fanOutName, text); err != nil {
		return err
	}
	if d.node, err = testbed.NewNode(ctx, d.binary); err != nil {
		return err
	}
	return d.launch(ctx)
}

func (d *fanOut) crash(ctx context.Context) error {
	d.node.Kill()
	return d.launch(ctx)
}

func (d *fanOut) launch(ctx context.Context) error {
	d.say("$ syncer run %s", fanOutName)
	if err := d.node.Launch(d.path(fanOutName)); err != nil {
		return err
	}
	if err := d.catchUp(ctx); err != nil {
		return err
	}
	return d.show(d.node.Command(ctx, "status"))
}

func (d *fanOut) catchUp(ctx context.Context) error {
	return errors.Join(d.node.CatchUp(ctx, "by-seller"), d.node.CatchUp(ctx, "search"))
}

func (d *fanOut) stopWriters() (err error) {
	for _, writer := range d.writers {
		err = errors.Join(err, writer.Stop())
	}
	return err
}

func (d *fanOut) compare(ctx context.Context) error {
	if err := errors.Join(d.stopWriters(), d.catchUp(ctx)); err != nil {
		return err
	}
	for _, cmd := range []*exec.Cmd{d.node.Command(ctx, "verify", "by-seller"), d.node.Command(ctx, "verify", "search")} {
		if err := d.show(cmd); err != nil {
			return err
		}
	}
	rows, err := orders.Indexed(d.buyers, d.search.SearchClient, d.prefix+"orders").Check(ctx)
	bySeller := testbed.Comparison{Sources: d.buyers, Shards: d.sellers, Place: testbed.Mod("seller_id", len(d.sellers)), Columns: sellerColumns}
	if err := errors.Join(err, bySeller.Check(ctx)); err != nil {
		return err
	}
	d.say("All %d orders are on their seller's shard and in the search index, once each and up to date.", rows)
	return nil
}

func (d *fanOut) cleanUp(ctx context.Context) {
	if d.node != nil {
		d.node.Close()
	}
	_ = d.stopWriters() // The step that depends on them has reported any failure.
	if d.search != nil {
		_ = d.search.Drop(context.WithoutCancel(ctx), d.prefix) // The server may not be ours.
		d.search.Stop()
	}
	if d.kafka != nil {
		d.kafka.Close()
	}
	d.demo.cleanUp()
}
