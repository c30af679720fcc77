package kafka

import (
	"math"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/kafkarecord"
)

const (
	// roundBytes is about what one request to each broker carries together. One round
	// is in flight while the next is filled, and those two are all the memory there is.
	roundBytes = 2 << 20
	// recordOverhead and batchOverhead bound what Kafka's encoding adds to the payloads.
	recordOverhead = 64
	batchOverhead  = 128
)

// partition is one of a topic's. Only the round in flight uses its sequence.
type partition struct {
	topic    string
	number   int32
	sequence int32 // of the next record, by which a broker knows a repeated batch
}

// round is at most one batch for each partition. It owns the bytes of their records.
type round struct {
	bytes   []byte
	slots   []slot
	batches map[*partition]*batch
	size    int
}

type batch struct {
	records []*sarama.Record
	size    int
}

// slot is a record with the room for its headers.
type slot struct {
	record  sarama.Record
	headers [2]sarama.RecordHeader
	listed  [2]*sarama.RecordHeader
}

// message is a record's parts. A tombstone has neither value nor change.
type message struct{ key, value, stamp, change []byte }

func (m *message) size() int {
	return recordOverhead + len(m.key) + len(m.value) + len(m.stamp) + len(m.change)
}

var stampHeader, changeHeader = []byte(kafkarecord.StampHeader), []byte(kafkarecord.ChangeHeader)

func newRound() *round { return &round{batches: map[*partition]*batch{}} }

// fits reports whether a partition's batch stays within a limit with that many more bytes.
func (r *round) fits(p *partition, size, limit int) bool {
	b := r.batches[p]
	return r.size < roundBytes && (b == nil || b.size+size <= limit)
}

func (r *round) add(p *partition, m *message) {
	if len(r.slots) == cap(r.slots) { // Records point into the slots, so those never move.
		r.slots = make([]slot, 0, max(16, 2*len(r.slots)))
	}
	r.slots = r.slots[:len(r.slots)+1]
	s := &r.slots[len(r.slots)-1]
	b := r.batches[p]
	if b == nil {
		b = new(batch)
		r.batches[p] = b
	}
	s.headers = [2]sarama.RecordHeader{{Key: stampHeader, Value: m.stamp}, {Key: changeHeader, Value: m.change}}
	s.listed = [2]*sarama.RecordHeader{&s.headers[0], &s.headers[1]}
	headers := s.listed[:]
	if m.stamp == nil {
		headers = nil
	} else if m.change == nil {
		headers = headers[:1]
	}
	s.record = sarama.Record{Key: m.key, Value: m.value, Headers: headers, OffsetDelta: int64(len(b.records))}
	b.records, b.size, r.size = append(b.records, &s.record), b.size+m.size(), r.size+m.size()
}

// reset empties a round that is acknowledged.
func (r *round) reset() {
	if cap(r.bytes) > 2*roundBytes {
		r.bytes, r.slots = nil, nil
	}
	clear(r.batches)
	r.bytes, r.slots, r.size = r.bytes[:0], r.slots[:0], 0
}

// seal numbers a batch. However often it is then sent, a broker appends it once.
func (p *producer) seal(to *partition, b *batch, now time.Time) *sarama.RecordBatch {
	sealed := &sarama.RecordBatch{
		Version: 2, Codec: p.codec, CompressionLevel: sarama.CompressionLevelDefault, PartitionLeaderEpoch: -1,
		FirstTimestamp: now, MaxTimestamp: now, Records: b.records, LastOffsetDelta: int32(len(b.records) - 1),
		ProducerID: p.id, ProducerEpoch: p.epoch, FirstSequence: to.sequence,
	}
	to.sequence = (to.sequence + int32(len(b.records))) & math.MaxInt32 // Kafka wraps to zero.
	return sealed
}
