package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestIndexTableOutlastsKillsOutagesAndMovingRows(t *testing.T) {
	for name, events := range map[string][]string{"keyed by id": nil, "keyed by seller": {"layout: {orders: {key: seller_id}}", "format: canal"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seed := crashSeed(t)
			random := rand.New(rand.NewPCG(seed, 0))
			f := newFanout(t, spread(t, 2, 0, 1), kafkatest.Own(t))
			f.events = events
			app := startApplication(t, f.origin.load(t, 6000, seed), 300)
			stopTravel := f.travel(t, seed)
			f.node = syncertest.NewNode(t, f.file(t))
			for kill := range 6 {
				f.node.Start(t)
				f.node.Await(t, "by-seller", "rows to flow", func(s testbed.PipelineStatus) bool {
					return s.State == "streaming" || s.State == "copying" && kill < 3
				})
				time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
				f.node.Kill()
			}

			f.node.Start(t)
			f.node.Wait(t, "by-seller")
			f.kafka.ShufflePartitionLeaders()
			f.node.Wait(t, "by-seller")
			f.kafka.Down()
			if lag := f.node.AwaitState(t, "by-seller", "retrying").Lag; lag != nil && *lag == 0 {
				t.Error("there is no lag during an outage")
			}
			app.awaitKeyChanges(t)
			f.kafka.Up()
			app.awaitKeyChanges(t)
			app.stop(t)
			stopTravel()
			f.wantEqual(t)
		})
	}
}

func TestIndexTableOutlastsAThawedLeader(t *testing.T) {
	t.Parallel()
	c := newTrio(t, 1000, 0, 1)
	f := newFanout(t, c.from, kafkatest.Any(t))
	for _, m := range c.members {
		m.File = f.file(t)
	}
	c.startAll(t)
	old := c.whole(t)
	old.Wait(t, "by-seller")

	old.Signal(syscall.SIGSTOP)
	f.node = agree(t, c.others(old)...).Node
	c.app.awaitKeyChanges(t)
	c.app.stop(t)
	f.onEveryShard(t, "UPDATE %s SET seller_id = seller_id + 1")
	f.wantEqual(t)
	old.Signal(syscall.SIGCONT)
	f.node = c.whole(t).Node
	f.wantEqual(t)
}

func TestIndexTableFollowsACutoverAndARollback(t *testing.T) {
	t.Parallel()
	c := newCrossing(t, spread(t, 1, 0), spread(t, 4, 1, 1), eagerly)
	f := newFanout(t, c.sides[newSide], kafkatest.Any(t))
	f.stores, f.pipelines = "old: "+c.sides[oldSide].store(), "move: {from: old, to: new, tables: [orders], "+eagerly+"}"
	f.start(t) // Neither the shards nor the topic exist yet.
	c.node = f.node
	c.openShop(t)
	for _, side := range []int{newSide, oldSide, newSide, oldSide} {
		c.switchTo(t, side)
	}
	c.wantEverything(t)
	f.wantEqual(t)
	f.node.Run(t, "verify", "by-seller").Want(t, 0)
}

func TestIndexTableStopsRatherThanMissAChange(t *testing.T) {
	t.Parallel()
	f := newFanout(t, spread(t, 1, 0), kafkatest.Own(t))
	f.events = []string{"partitions: 2"}
	f.origin.load(t, 100, 1)
	f.start(t)
	topic, client := f.kafka.Topic("orders"), f.client(t)
	change := func() {
		f.onEveryShard(t, "UPDATE %s SET seller_id = seller_id + 1")
		f.onEveryShard(t, "DELETE FROM %s ORDER BY id LIMIT 5")
		f.node.Wait(t, "publish")
	}

	t.Log("retention")
	f.node.Run(t, "pause", "by-seller").Want(t, 0)
	change()
	if err := f.kafka.DeleteRecords(topic, 1, f.kafka.PartitionInfo(topic, 1).HighWatermark-1); err != nil {
		t.Fatal(err)
	}
	f.node.Run(t, "resume", "by-seller").Want(t, 0)
	f.wantStop(t, topic, "partition 1", "retention")

	t.Log("a foreign record, in a new partition")
	admin, err := sarama.NewClusterAdminFromClient(client)
	if err == nil {
		err = admin.CreatePartitions(topic, 3, nil, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	producer, err := sarama.NewSyncProducerFromClient(f.client(t))
	if err == nil {
		_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Partition: 2, Value: sarama.StringEncoder("{}")})
	}
	if err != nil {
		t.Fatal(err)
	}
	f.wantStop(t, "topic "+topic+", partition 2, offset 0", "not written by syncer")

	t.Log("a new copy upstream, which spreads over that partition")
	f.node.Run(t, "pause", "publish").Want(t, 0)
	f.onEveryShard(t, "DELETE FROM %s ORDER BY id LIMIT 5")
	f.node.Run(t, "recopy", "publish").Want(t, 0)
	f.node.Run(t, "resume", "publish").Want(t, 0)
	f.wantEqual(t)
	before := f.kafka.PartitionInfo(topic, 2).HighWatermark
	change()
	f.wantEqual(t)
	if f.kafka.PartitionInfo(topic, 2).HighWatermark == before {
		t.Error("no change went through the new partition")
	}

	t.Log("a topic that was made again")
	f.node.Kill()
	if err := f.kafka.DeleteTopic(topic); err != nil {
		t.Fatal(err)
	}
	f.node.Start(t)
	f.node.Wait(t, "publish")
	change()
	f.wantStop(t, topic, "deleted")
}

func TestLagAndWaitCountFromTheOrigin(t *testing.T) {
	t.Parallel()
	f := newFanout(t, spread(t, 1, 0), kafkatest.Own(t))
	f.origin.load(t, 100, 1)
	f.kafka.Down()
	f.node = syncertest.Start(t, f.file(t))
	mysqltest.Eventually(t, "publish to be paused before it has begun", func() error {
		if result := f.node.Run(t, "pause", "publish"); result.Code != 0 {
			return errors.New(result.String())
		}
		return nil
	})
	f.kafka.Up()
	f.node.AwaitState(t, "by-seller", "waiting")
	f.node.Run(t, "resume", "publish").Want(t, 0)
	f.wantEqual(t)
	f.node.Await(t, "by-seller", "no lag", func(s testbed.PipelineStatus) bool { return s.Lag != nil && *s.Lag == 0 })

	f.node.Run(t, "pause", "publish").Want(t, 0)
	f.onEveryShard(t, "UPDATE %s SET status = 1")
	committed := time.Now()
	if status := f.node.AwaitState(t, "by-seller", "streaming"); status.Lag != nil {
		t.Errorf("the lag is %v while nothing is published", *status.Lag)
	}
	wantMentions(t, f.node.Run(t, "wait", "by-seller").Want(t, 1).Stderr, "publish", "paused")

	// The changes are old when they reach the topic, and then cannot be written.
	lock := beginWith(t, f.sellers[0], "SELECT COUNT(*) FROM by_seller_0 FOR UPDATE")
	time.Sleep(time.Second)
	f.node.Run(t, "resume", "publish").Want(t, 0)
	f.node.Wait(t, "publish")
	mysqltest.Eventually(t, "the lag to count from the commit", func() error {
		least := time.Since(committed).Seconds() - 0.3
		status, err := f.node.Status(t.Context(), "by-seller")
		if err == nil && (status.Lag == nil || *status.Lag < least) {
			err = fmt.Errorf("it is below %.1f s in %+v", least, status)
		}
		return err
	})
	if err := lock.Rollback(); err != nil {
		t.Fatal(err)
	}
	f.wantEqual(t)
}

// The rows pass two topics and three transforms.
func TestALongChainIsVerifiedAgainstItsOrigin(t *testing.T) {
	t.Parallel()
	origin, kafka, relay, wide := spread(t, 2, 0, 1), kafkatest.Any(t), kafkatest.Any(t), mysqltest.AbsentDB(t, mysqltest.Shared(t, 2))
	app := startApplication(t, origin.load(t, 1000, 1), 100)
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  new: %s
  events: %s
  relayed: %s
  wide: {mysql: [%q]}
pipelines:
  publish: {from: new, to: events, tables: [{name: orders, drop: [address], rename: {seller_id: seller}, filter: "status != 2"}]}
  relay: {from: events, to: relayed, tables: [{name: orders, compute: [{name: cents, type: BIGINT, expr: "amount * 100"}]}]}
  move: {from: relayed, to: wide, tables: [{name: orders, columns: [cents, id, seller, updated_at], filter: "seller > 100"}]}
`, origin.store(), kafka.Store(), relay.Store(), wide.DSN))
	node.Wait(t, "move")
	runPass(t, node, 0)
	app.awaitKeyChanges(t)
	app.stop(t)
	node.Wait(t, "move")
	wantOrigin := func() {
		t.Helper()
		for i, table := range origin.tables() {
			wantSameRows(t, origin.databases[i], "SELECT CONCAT_WS(' ', CAST(amount * 100 AS SIGNED), id, seller_id, updated_at) FROM "+table.String()+
				" WHERE status != 2 AND seller_id > 100",
				wide, fmt.Sprintf("SELECT CONCAT_WS(' ', cents, id, seller, updated_at) FROM orders WHERE ABS(id) DIV 1000000000 = %d", i))
		}
	}
	wantOrigin()

	wide.Exec(t, "DELETE FROM orders ORDER BY id LIMIT 1", "UPDATE orders SET cents = cents + 1 ORDER BY id DESC LIMIT 1",
		"INSERT INTO orders VALUES (1, 900000, 500, NOW())")
	if pass := runPass(t, node, 1); pass.Found != 3 {
		t.Errorf("found %+v", pass.Differences)
	}
	if pass := runPass(t, node, 0, "--repair"); pass.Repaired != 3 {
		t.Errorf("repaired %+v", pass.Differences)
	}
	wantOrigin()
}

func TestAWideTableShardedByMonth(t *testing.T) {
	t.Parallel()
	f, wide := newFanout(t, spread(t, 2, 0, 1), kafkatest.Any(t)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 2))
	f.stores = fmt.Sprintf(`wide: {mysql: [%q], layout: {orders: {key: created_at, route: interval, from: 2025-12-01, to: 2026-03-31, every: month, name: "orders_{start:MM}"}}}`, wide.DSN)
	f.pipelines = "by-month: {from: events, to: wide, tables: [orders]}"
	f.origin.load(t, 200, 1)
	f.start(t)
	f.node.Wait(t, "by-month")
	f.onEveryShard(t, "UPDATE %s SET created_at = created_at + INTERVAL id %% 90 DAY")
	f.node.Wait(t, "by-month")
	mysqltest.WantEqual(t, testbed.Comparison{Sources: f.origin.tables(), Shards: wide.Tables("orders_12", "orders_01", "orders_02", "orders_03"),
		Place: func(row testbed.Row) int {
			return slices.Index([]string{"12", "01", "02", "03"}, row.Text("created_at")[5:7])
		}})
	wantValue(t, wide, "SELECT column_name FROM information_schema.statistics WHERE table_schema = DATABASE()"+
		" AND table_name = 'orders_02' AND index_name = 'syncer_by_created_at'", "created_at")
}
