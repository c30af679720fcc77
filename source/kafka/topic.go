package kafka

import (
	"fmt"
	"math"

	"syncer/internal/kafkarecord"
	"syncer/internal/kafkastate"
	"syncer/position"
)

// topic is a Topic as far as it has been decoded.
type topic struct {
	Topic
	partitions []*partition
	history    kafkastate.History
	revised    int64 // the number of the last revision that is decoded
}

type partition struct {
	topic           *topic
	number          int32
	records, stamps position.Origin
	next            int64 // the offset to go on from
	highest         int64 // of the stamps before next
	asked           bool  // a fetch from next is under way
}

func (p *partition) String() string {
	return fmt.Sprintf("topic %s, partition %d, offset %d", p.topic.Name, p.number, p.next)
}

func (t *topic) grow(partitions int32, from position.Set) {
	for number := int32(len(t.partitions)); number < partitions; number++ {
		p := &partition{topic: t, number: number, records: position.Partition(t.Name, number), stamps: position.Stamps(t.Name, number)}
		p.next, p.highest = from.Last(p.records), from.Last(p.stamps)
		t.partitions = append(t.partitions, p)
	}
}

// barrier is the offset from which a partition's records come after the next revision.
func (t *topic) barrier(p *partition) int64 {
	if t.revised == t.history.Len {
		return math.MaxInt64
	}
	if ends := t.history.At(t.revised + 1).Offsets; int(p.number) < len(ends) {
		return ends[p.number]
	}
	return 0
}

// due reports whether every record before the next revision has been decoded.
func (t *topic) due() bool {
	if t.revised == t.history.Len || len(t.partitions) < len(t.history.At(t.revised+1).Offsets) {
		return false
	}
	for _, p := range t.partitions {
		if p.next < t.barrier(p) {
			return false
		}
	}
	return true
}

// void reports whether a record comes from a writer that had been replaced, or was sent twice.
func (p *partition) void(stamp kafkarecord.Stamp, number int64) bool {
	t := p.topic
	return number <= p.highest || t.revised > 0 && stamp.Compare(t.history.At(t.revised).Stamp) < 0
}
