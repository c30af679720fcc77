package kafka

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/kafkaspec"
	"syncer/internal/testbed/kafkatest"
	"syncer/route"
	"syncer/sink"
	"syncer/sink/ledger"
	"syncer/sink/sinktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, c *kafkatest.Cluster, cfg Config) *Sink {
	t.Helper()
	cfg.Pipeline, cfg.Cluster.Brokers, cfg.StateTopic, cfg.Log = "p", c.Brokers, c.Topic("_syncer"), slog.New(slog.DiscardHandler)
	cfg.Compression, cfg.NewTopics.Partitions = cmp.Or(cfg.Compression, "none"), 5
	cfg.Topics = map[string]Topic{"items": {Name: c.Topic("items"), KeyColumn: cfg.Topics["items"].KeyColumn}}
	s, err := Open(t.Context(), cfg)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func create(t *testing.T, s *Sink) {
	t.Helper()
	must(t, s.Create(t.Context(), []route.Shard{{Table: s.names[0]}}, sinktest.Items, 0))
}

func ready(t *testing.T, c *kafkatest.Cluster, cfg Config) *Sink {
	t.Helper()
	s := open(t, c, cfg)
	must(t, s.Claim(t.Context(), sink.Owner{Identity: "one", Epoch: 1}))
	create(t, s)
	return s
}

func TestContract(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Store {
		c, books := kafkatest.Any(t), new(sinktest.Books)
		var last *Sink
		return sinktest.Store{
			Unfolded: true, Refused: strings.Repeat("x", 2<<20),
			Lane: func(t *testing.T) sink.Lane {
				last = open(t, c, Config{})
				lane := ledger.NewLane(ledger.Config{Pipeline: "p", Writer: last, Books: books, Log: last.cfg.Log})
				t.Cleanup(lane.Close)
				return lane
			},
			Create: func(t *testing.T) { create(t, last) },
			Mirror: func() sink.Mirror { return last.Mirror() },
			Rows: func(t *testing.T) map[int]string {
				rows := map[int]string{}
				for _, row := range kafkatest.Rows(t, kafkatest.Standing(t, c.Read(t, "items"))) {
					var id int
					var note string
					must(t, cmp.Or(json.Unmarshal(row["id"], &id), json.Unmarshal(row["note"], &note)))
					rows[id] = note
				}
				return rows
			},
		}
	})
}

func item(id int, before, note string) sink.Record {
	r := sink.Record{Table: sinktest.Shape, Definition: sinktest.Items,
		Committed: time.Now(), Key: change.NewRow(fmt.Append(nil, id))}
	if before != "" {
		r.Before = change.NewRow(fmt.Append(nil, id), change.Value(before))
	}
	if note != "" {
		r.Row = change.NewRow(fmt.Append(nil, id), change.Value(note))
	}
	return r
}

func send(t *testing.T, s *Sink, records ...sink.Record) error {
	return s.Write(t.Context(), ledger.Stamp{}, &sink.Batch{Records: records}, func(r ledger.Rejection) error { return fmt.Errorf("rejected: %s", r.Reason) })
}

// counting is versions from..to-1 of 40 items, in turns. A thousand of them are some rounds.
func counting(from, to int) (records []sink.Record) {
	for n := from; n < to; n++ {
		records = append(records, item(n%40, "", fmt.Sprintf("%06d%3000s", n, "")))
	}
	return records
}

// wantCounting checks that each record is there once, in its key's order, where Java's client would put it.
func wantCounting(t *testing.T, c *kafkatest.Cluster, total int) {
	t.Helper()
	records, next := c.Read(t, "items"), map[int]int{}
	for _, r := range records {
		var id, n int
		_, err := fmt.Sscanf(string(r.Key)+string(r.Envelope(t).After["note"]), `{"id":%d}"%d`, &id, &n)
		java, _ := sarama.NewMurmur2Partitioner("").Partition(&sarama.ProducerMessage{Key: sarama.ByteEncoder(r.Key)}, 5)
		if err != nil || n != id+40*next[id] || r.Partition != int(java) {
			t.Fatalf("record %d of key %s is number %d in partition %d, not %d: %v", next[id], r.Key, n, r.Partition, java, err)
		}
		next[id]++
	}
	if len(records) != total {
		t.Errorf("%d records, want %d", len(records), total)
	}
}

func TestEveryCompressionIsReadByAnotherClient(t *testing.T) {
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		c := kafkatest.Any(t)
		must(t, send(t, ready(t, c, Config{Compression: codec}), counting(0, 100)...))
		wantCounting(t, c, 100)
	}
}

func TestFaultsOfBrokersNeitherRepeatNorReorder(t *testing.T) {
	c := kafkatest.Own(t)
	s := ready(t, c, Config{})
	must(t, send(t, s, counting(0, 100)...))
	// The first two append the batch and then report a failure.
	for i, code := range []*kerr.Error{kerr.RequestTimedOut, kerr.NotEnoughReplicasAfterAppend, kerr.NotEnoughReplicas, kerr.NotLeaderForPartition} {
		handle := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: c.Topic("items"), Partitions: []int32{int32(i)}, Err: code, Count: 2})
		c.ShufflePartitionLeaders()
		if must(t, send(t, s, counting(100+700*i, 800+700*i)...)); handle.Hits() != 2 {
			t.Errorf("%s struck %d times", code.Message, handle.Hits())
		}
	}
	c.Down()
	c.Up()
	must(t, send(t, s, counting(2900, 3000)...))
	wantCounting(t, c, 3000)
}

func TestNothingFollowsARecordThatFailed(t *testing.T) {
	c := kafkatest.Own(t)
	s := ready(t, c, Config{})
	must(t, send(t, s, counting(0, 40)...))
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: c.Topic("items"), Err: kerr.TopicAuthorizationFailed, Count: 3})
	if err := send(t, s, counting(40, 2000)...); err == nil || fault.IsTransient(err) {
		t.Fatalf("the write is to stop: %v", err)
	}
	wantCounting(t, c, 40)
}

func TestSequencesWrapAsKafkaExpects(t *testing.T) {
	to := &partition{sequence: math.MaxInt32 - 1}
	if sealed := new(producer).seal(to, &batch{records: make([]*sarama.Record, 3)}, time.Now()); sealed.FirstSequence != math.MaxInt32-1 || to.sequence != 1 {
		t.Errorf("the batch begins at %d, and the next at %d", sealed.FirstSequence, to.sequence)
	}
}

func TestWritesWaitForAllReplicasOfSafeTopics(t *testing.T) {
	c := kafkatest.Own(t)
	weak := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Observe: true, Count: -1,
		When: func(r kmsg.Request) bool { return r.(*kmsg.ProduceRequest).Acks != -1 }})
	s := ready(t, c, Config{})
	must(t, send(t, s, counting(0, 40)...))
	topics, err := s.client.Topics(c.Topic("items"), c.Topic("_syncer"))
	must(t, err)
	for name, topic := range topics {
		settings, err := s.client.Settings(name)
		if err != nil || topic.Replicas != 3 || settings["min.insync.replicas"] != "2" || settings["unclean.leader.election.enable"] != "false" ||
			(settings["cleanup.policy"] == "compact") != (name == c.Topic("_syncer")) {
			t.Errorf("%s has %d replicas and %v: %v", name, topic.Replicas, settings, err)
		}
	}
	if len(topics) != 2 || weak.Hits() > 0 {
		t.Errorf("%d topics, %d writes that did not wait", len(topics), weak.Hits())
	}
}

func TestAChosenKeyThatChangesIsADeleteAndAnInsert(t *testing.T) {
	c := kafkatest.Any(t)
	s := ready(t, c, Config{Topics: map[string]Topic{"items": {KeyColumn: "note"}}})
	repair := item(2, "", "")
	repair.Kind = sink.Repaired
	must(t, send(t, s, item(1, "", "a"), item(1, "a", "a"), item(1, "a", "b"), item(2, "", "b"), repair))
	records := c.Read(t, "items")
	told := make([]string, len(records))
	partitions := map[int]bool{}
	for _, r := range records {
		if told[r.Order(t)[1]-2] = string(r.Key) + r.Envelope(t).Op; r.Key == nil {
			partitions[r.Partition] = true
		}
	}
	const want = `{"note":"a"}c {"note":"a"}u {"note":"a"}d {"note":"b"}c {"note":"b"}c d d d d d`
	if got := strings.Join(told, " "); got != want || len(partitions) != 5 {
		t.Errorf("got %s, the last in %d partitions", got, len(partitions))
	}
	if keys, _, err := s.Mirror().Keys(t.Context(), sinktest.Shape, nil, 10); err != nil || len(keys) != 1 || string(keys[0].Value(0)) != "1" {
		t.Errorf("the mirror has %q: %v", keys, err)
	}
}

func TestEachClaimErasesTheOneBefore(t *testing.T) {
	c := kafkatest.Any(t)
	for epoch := range uint64(3) {
		must(t, open(t, c, Config{}).Claim(t.Context(), sink.Owner{Identity: "one", Epoch: epoch + 1}))
	}
	s := open(t, c, Config{})
	var keys []string
	_, err := s.client.ReadToEnd(t.Context(), s.cfg.StateTopic, 0, 0, func(_ int64, record *sarama.Record) error {
		keys = append(keys, fmt.Sprintf("%s:%t", record.Key, record.Value != nil))
		return nil
	})
	must(t, err)
	const want = "claim/p/1:true claim/p/2:true claim/p/1:false claim/p/3:true claim/p/2:false"
	if owner, err := s.Owner(t.Context()); err != nil || owner.Epoch != 3 || strings.Join(keys, " ") != want {
		t.Errorf("the owner is %+v (%v) after %v", owner, err, keys)
	}
}

func TestAFrozenWriterLooksBeforeItWritesAgain(t *testing.T) {
	c := kafkatest.Any(t)
	old := ready(t, c, Config{})
	must(t, send(t, old, counting(0, 40)...))
	must(t, open(t, c, Config{}).Claim(t.Context(), sink.Owner{Identity: "one", Epoch: 2}))
	time.Sleep(lease)
	if err := send(t, old, counting(40, 80)...); !fault.IsTransient(err) {
		t.Errorf("the old writer: %v", err)
	}
	wantCounting(t, c, 40)
}

func TestARecordJustUnderTheLimitIsTaken(t *testing.T) {
	c := kafkatest.Any(t)
	s := ready(t, c, Config{NewTopics: kafkaspec.Topic{Settings: map[string]string{"max.message.bytes": "4000"}}})
	taken := 0
	for size := 1600; size < 2000; size++ {
		if err := send(t, s, item(1, "", strings.Repeat("x", size)), item(1, "", "small")); err == nil {
			taken += 2
		} else if !strings.HasPrefix(err.Error(), "rejected") {
			t.Fatalf("at %d bytes: %v", size, err)
		}
	}
	if got := len(c.Read(t, "items")); got != taken || taken == 0 || taken == 800 {
		t.Errorf("%d records are there, and %d were taken", got, taken)
	}
}
