package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A fanout is orders in the store "new", published to Kafka, and read from there
// into an index table of four shards by seller.
type fanout struct {
	origin  shardSet
	kafka   *kafkatest.Cluster
	sellers [2]*mysqltest.DB
	node    *syncertest.Node

	events   []string // settings of the Kafka store
	table    string   // settings of the table in the pipeline by-seller
	settings string   // of that pipeline
	// stores and pipelines are further entries of the file.
	stores, pipelines string
}

var indexColumns = []string{"id", "seller_id", "user_id", "status", "amount"}

func newFanout(t *testing.T, origin shardSet, kafka *kafkatest.Cluster) *fanout {
	target := mysqltest.Shared(t, 2)
	return &fanout{origin: origin, kafka: kafka, sellers: [2]*mysqltest.DB{mysqltest.AbsentDB(t, target), mysqltest.AbsentDB(t, target)},
		table: "columns: [id, seller_id, user_id, status, amount]"}
}

func (f *fanout) file(t *testing.T) string {
	return syncertest.File(t, `
stores:
  new: %s
  events: %s
  sellers:
    mysql: [%q, %q]
    layout: {orders: {key: seller_id, route: mod, shards: 4, name: "by_seller_{shard}"}}
  %s
pipelines:
  publish: {from: new, to: events, tables: [orders]}
  by-seller: {from: events, to: sellers, tables: [{name: orders, %s}], %s}
  %s
`, f.origin.store(), f.kafka.Store(f.events...), f.sellers[0].DSN, f.sellers[1].DSN, f.stores, f.table, f.settings, f.pipelines)
}

// start returns once the index table is copied. It ends the node before it, if there is one.
func (f *fanout) start(t *testing.T) {
	if f.node == nil {
		f.node = syncertest.NewNode(t, "")
	} else {
		f.node.Kill()
	}
	f.node.File = f.file(t)
	f.node.Start(t)
	f.node.Wait(t, "by-seller")
}

func (f *fanout) shards() (shards []testbed.Table) {
	for i := range 4 {
		shards = append(shards, f.sellers[i/2].Table(fmt.Sprintf("by_seller_%d", i)))
	}
	return shards
}

// wantEqual waits for the chain, and compares the index table's columns with the origin's.
func (f *fanout) wantEqual(t *testing.T, columns ...string) {
	t.Helper()
	f.node.Wait(t, "by-seller")
	mysqltest.WantEqual(t, testbed.Comparison{Sources: f.origin.tables(), Shards: f.shards(),
		Place: testbed.Mod("seller_id", 4), Columns: slices.Concat(indexColumns, columns)})
}

// onShard runs a statement, in which %[1]s is the table, on one of the origin's shards.
func (f *fanout) onShard(t *testing.T, shard int, format string, args ...any) {
	t.Helper()
	table := f.origin.tables()[shard]
	if _, err := table.Server.Admin().ExecContext(t.Context(), fmt.Sprintf(format, append([]any{table}, args...)...)); err != nil {
		t.Fatal(err)
	}
}

func (f *fanout) onEveryShard(t *testing.T, format string) {
	t.Helper()
	for shard := range f.origin.shards {
		f.onShard(t, shard, format)
	}
}

// travel keeps moving a few orders between the origin's first two shards and between
// sellers, with either write first. The application's writers keep to other ids.
func (f *fanout) travel(t *testing.T, seed uint64) (stop func()) {
	const firstID, travellers = 5_000_000_000, 12
	tables, random, stopping := f.origin.tables(), rand.New(rand.NewPCG(seed, 1)), make(chan struct{})
	var traveller sync.WaitGroup
	traveller.Go(func() {
		for round := 0; ; round++ {
			for id := range travellers {
				here, there := tables[(id+round)%2], (id+round+1)%2
				steps := []struct {
					on  testbed.Table
					sql string
				}{
					{tables[there], fmt.Sprintf("INSERT INTO %s VALUES (%d, %d, %d, 0, %d, '', NOW(), NOW())", tables[there], firstID+id, there, random.IntN(8), round)},
					{here, fmt.Sprintf("UPDATE %s SET seller_id = %d WHERE id = %d", here, random.IntN(8), firstID+id)},
					{here, fmt.Sprintf("DELETE FROM %s WHERE id = %d", here, firstID+id)},
					{tables[there], fmt.Sprintf("UPDATE %s SET seller_id = %d WHERE id = %d", tables[there], random.IntN(8), firstID+id)},
				}
				if id%4 < 2 {
					steps[0], steps[1], steps[2] = steps[1], steps[2], steps[0]
				}
				for _, step := range steps {
					if _, err := step.on.Server.Admin().ExecContext(t.Context(), step.sql); err != nil {
						t.Error(err)
						return
					}
				}
			}
			select {
			case <-stopping:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
	stop = sync.OnceFunc(func() { close(stopping); traveller.Wait() })
	t.Cleanup(stop)
	return stop
}

// client is somebody else's connection to the brokers.
func (f *fanout) client(t *testing.T) sarama.Client {
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes, cfg.Producer.Partitioner = true, sarama.NewManualPartitioner
	client, err := sarama.NewClient(f.kafka.Brokers, cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// wantStop finds by-seller stopped with those words, and mends it as the message says.
func (f *fanout) wantStop(t *testing.T, phrases ...string) {
	t.Helper()
	wantMentions(t, f.node.AwaitState(t, "by-seller", "stopped").Error, append(phrases, "`syncer recopy by-seller`")...)
	f.node.Run(t, "recopy", "by-seller").Want(t, 0)
	f.wantEqual(t)
}
