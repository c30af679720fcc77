package kafka

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"syncer/change"
	"syncer/internal/kafkarecord"
	"syncer/internal/kafkaspec"
	"syncer/internal/kafkastate"
	"syncer/internal/testbed/kafkatest"
	"syncer/position"
	"syncer/schema"
	"syncer/sink"
)

// A publisher writes a topic of two partitions by hand, as pipelines and replaced leaders would.
type publisher struct {
	*testing.T
	kafka    *kafkatest.Cluster
	producer sarama.SyncProducer
	server   *Server
	table    *schema.Table
	id       kafkarecord.DefinitionID
	ends     []int64
}

func newPublisher(t *testing.T) *publisher {
	p := &publisher{T: t, kafka: kafkatest.Own(t), ends: make([]int64, 2)}
	p.must(errors.Join(p.kafka.CreateTopic("state", 1, nil), p.kafka.CreateTopic("orders", 2, nil)))
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes, cfg.Producer.Partitioner, cfg.Producer.Compression = true, sarama.NewManualPartitioner, sarama.CompressionGZIP
	var err error
	p.producer, err = sarama.NewSyncProducer(p.kafka.Brokers, cfg)
	p.must(err)
	t.Cleanup(func() { _ = p.producer.Close() })
	p.server, err = Open(t.Context(), Config{Pipeline: "p", Cluster: kafkaspec.Cluster{Brokers: p.kafka.Brokers}, StateTopic: "state", Topics: []Topic{{"orders", "orders"}}})
	p.must(err)
	t.Cleanup(p.server.Close)

	p.table, err = schema.Parse("CREATE TABLE `orders` (\n `id` longblob NOT NULL,\n PRIMARY KEY (`id`(9))\n) ENGINE=InnoDB")
	p.must(err)
	def := kafkarecord.Definition{Table: p.table, Shape: p.table.Shape("orders")}
	p.id = def.ID()
	p.note(kafkastate.Entry{Definition: &def})
	return p
}

func (p *publisher) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *publisher) note(e kafkastate.Entry) {
	_, _, err := p.producer.SendMessage(&sarama.ProducerMessage{Topic: "state", Key: sarama.ByteEncoder(e.Key()), Value: sarama.ByteEncoder(e.Value())})
	p.must(err)
}

func (p *publisher) revise(epoch, sequence uint64) {
	p.note(kafkastate.Entry{Revision: &kafkastate.Revision{Topic: "orders", Stamp: kafkarecord.Stamp{Epoch: epoch, Sequence: sequence},
		Offsets: slices.Clone(p.ends), Table: p.table, Change: &schema.Change{Before: p.table, After: p.table}}})
}

func (p *publisher) insert(partition int32, epoch, sequence uint64, id string) {
	row := change.NewRow(change.Value(id))
	c := kafkarecord.Change{Definition: p.id, Kind: sink.Streamed, Committed: time.Now(), Key: row, Row: row}
	p.send(partition, kafkarecord.Stamp{Epoch: epoch, Sequence: sequence}, c.Append(nil))
}

func (p *publisher) send(partition int32, stamp kafkarecord.Stamp, header []byte) {
	_, _, err := p.producer.SendMessage(&sarama.ProducerMessage{Topic: "orders", Partition: partition, Value: sarama.StringEncoder("{}"), Headers: []sarama.RecordHeader{
		{Key: []byte(kafkarecord.StampHeader), Value: stamp.Append(nil)}, {Key: []byte(kafkarecord.ChangeHeader), Value: header}}})
	p.must(err)
	p.ends[partition]++
}

// now is the position of a reader that begins at the topic's end.
func (p *publisher) now() position.Set {
	observed, err := p.server.Observe(p.Context())
	p.must(err)
	return observed.Executed.Union(observed.Stamps)
}

var errLevel = errors.New("level")

// read follows the topic to its end and moves the position, through its stored form.
// It returns the ids, with "|" for a revision, and the bytes of the largest block.
func (p *publisher) read(at *position.Set) (ids []string, most int, err error) {
	end, err := p.server.Observe(p.Context())
	p.must(err)
	ctx, cancel := context.WithTimeout(p.Context(), time.Minute)
	defer cancel()
	err = p.server.Follow(ctx, nil, at.Clone(), func(block change.Block) error {
		size := 0
		for _, txn := range block.Transactions {
			if len(txn.Statements) > 0 {
				ids = append(ids, "|")
			} else {
				at.Add(txn.Stamp)
			}
			for _, c := range txn.Changes {
				ids, size = append(ids, fmt.Sprintf("%.9s", c.After.Value(0))), size+len(c.After)
			}
			at.Add(txn.GTID)
		}
		if most = max(most, size); at.Contains(end.Executed) {
			return errLevel
		}
		return nil
	})
	p.must(at.UnmarshalText([]byte(at.String())))
	if errors.Is(err, errLevel) {
		err = nil
	}
	return ids, most, err
}

func (p *publisher) want(at *position.Set, want string) {
	p.Helper()
	ids, _, err := p.read(at)
	p.must(err)
	got := strings.Split(strings.Join(ids, ""), "|")
	for i, run := range got { // Partitions have no order among them.
		got[i] = string(slices.Sorted(slices.Values([]byte(run))))
	}
	if strings.Join(got, "|") != want {
		p.Errorf("read %q, want %q", got, want)
	}
}

func TestRecordsOfAReplacedLeaderAreDropped(t *testing.T) {
	p := newPublisher(t)
	at := p.now()
	p.insert(0, 1, 1, "a")
	p.insert(0, 2, 1, "b")
	p.insert(0, 1, 2, "X")
	p.insert(0, 2, 2, "c")
	p.insert(0, 2, 2, "X")
	p.insert(1, 1, 3, "d")
	p.want(&at, "abcd")

	p.insert(0, 1, 4, "X") // The position remembers the stamp.
	p.insert(0, 2, 3, "e")
	p.want(&at, "e")

	p.note(kafkastate.Entry{Claim: &kafkastate.Claim{Pipeline: "publish", Epoch: 3, Topics: []string{"orders"}}})
	p.insert(0, 3, 1, "f")
	at = p.now() // A reader that has never seen a stamp.
	p.insert(0, 2, 4, "X")
	p.insert(0, 3, 2, "g")
	p.want(&at, "g")
}

func TestARevisionComesBetweenItsRecordsInEveryPartition(t *testing.T) {
	p := newPublisher(t)
	at := p.now()
	p.insert(0, 1, 1, "a")
	p.insert(1, 1, 2, "b")
	p.revise(2, 1)
	p.insert(1, 1, 3, "X")
	p.insert(0, 2, 2, "c")
	p.revise(2, 3)
	p.revise(2, 4)
	p.insert(0, 2, 5, "d")
	p.insert(1, 2, 6, "e")
	p.want(&at, "ab|c||de")
}

func TestARecordOfAnOldDefinitionIsRead(t *testing.T) {
	p := newPublisher(t)
	at := p.now()
	p.insert(0, 1, 1, "a")
	p.note(kafkastate.Entry{Definition: &kafkarecord.Definition{Table: p.table, Shape: &change.Table{Name: "orders"}}})
	p.want(&at, "a")
}

func TestADamagedRecordStopsAfterThoseBeforeIt(t *testing.T) {
	p := newPublisher(t)
	at := p.now()
	p.insert(1, 1, 1, "a")
	twoValues := change.NewRow(change.Value("b"), change.Value("b"))
	p.send(1, kafkarecord.Stamp{Epoch: 1, Sequence: 2}, (&kafkarecord.Change{Definition: p.id, Key: twoValues, Row: twoValues}).Append(nil))
	ids, _, err := p.read(&at)
	if !slices.Equal(ids, []string{"a"}) || err == nil || !strings.Contains(err.Error(), "topic orders, partition 1, offset 1: ") {
		t.Errorf("read %q, and then: %v", ids, err)
	}
}

func TestRecordsThatCompressWellDoNotFillMemory(t *testing.T) {
	p := newPublisher(t)
	at := p.now()
	const records = 200
	for i := range uint64(records) {
		p.insert(0, 1, i+1, strings.Repeat("x", 200_000))
	}
	ids, most, err := p.read(&at)
	if len(ids) != records || err != nil || most > 2*fetchBudget {
		t.Errorf("read %d records, up to %d bytes at once: %v", len(ids), most, err)
	}
}

func TestAGapInTheOffsetsIsCompaction(t *testing.T) {
	tombstone := func(delta int64) *sarama.Record {
		return &sarama.Record{OffsetDelta: delta, Headers: []*sarama.RecordHeader{{Key: []byte(kafkarecord.StampHeader), Value: fmt.Appendf(nil, "1:%d", delta+1)}}}
	}
	for name, records := range map[string][]*sarama.Record{"within a batch": {tombstone(0), tombstone(2)}, "at its end": {tombstone(0)}} {
		orders := new(topic)
		orders.grow(1, position.Set{})
		d, p := newDecoder(nil), orders.partitions[0]
		block := &sarama.FetchResponseBlock{RecordsSet: []*sarama.Records{{RecordBatch: &sarama.RecordBatch{Records: records, LastOffsetDelta: 2}}}}
		if err := d.decode(t.Context(), p, block); !errors.Is(err, errCompacted) || p.next != 1 {
			t.Errorf("%s: stopped at offset %d: %v", name, p.next, err)
		}
	}
}

// emptyBatch is what compaction leaves of a producer's last batch: its header.
func emptyBatch(first int64, records int32) []byte {
	const afterLength, afterChecksum = 12, 21
	batch := kmsg.RecordBatch{FirstOffset: first, Magic: 2, LastOffsetDelta: records - 1}
	raw := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(raw)-afterLength), int32(crc32.Checksum(raw[afterChecksum:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}

func TestABatchThatCompactionEmptiedIsNotFetchedForEver(t *testing.T) {
	p := newPublisher(t)
	at := p.now()
	p.insert(0, 1, 1, "a")
	p.insert(0, 1, 2, "b")
	p.kafka.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		p.kafka.KeepControl()
		asked := request.(*kmsg.FetchRequest).Topics[0]
		if asked.Topic != "orders" || !slices.ContainsFunc(asked.Partitions, func(p kmsg.FetchRequestTopicPartition) bool { return p.Partition == 0 }) {
			return nil, nil, false
		}
		reply := request.ResponseKind().(*kmsg.FetchResponse)
		reply.Topics = []kmsg.FetchResponseTopic{{Topic: "orders", Partitions: []kmsg.FetchResponseTopicPartition{{HighWatermark: 2, RecordBatches: emptyBatch(0, 2)}}}}
		return reply, nil, true
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if next, err := p.server.client.ReadToEnd(ctx, "orders", 0, 0, nil); next != 2 || err != nil {
		t.Errorf("reading back ended at offset %d: %v", next, err)
	}
	if _, _, err := p.read(&at); !strings.Contains(fmt.Sprint(err), errCompacted.Error()) {
		t.Errorf("following ended with %v", err)
	}
}
