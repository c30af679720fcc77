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
	// The first revised of revisions are delivered.
	revisions []kafkastate.Revision
	revised   int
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
	if t.revised == len(t.revisions) {
		return math.MaxInt64
	}
	if ends := t.revisions[t.revised].Offsets; int(p.number) < len(ends) {
		return ends[p.number]
	}
	return 0
}

// due reports whether every record before the next revision has been decoded.
func (t *topic) due() bool {
	if t.revised == len(t.revisions) || len(t.partitions) < len(t.revisions[t.revised].Offsets) {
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
	return number <= p.highest || t.revised > 0 && stamp.Compare(t.revisions[t.revised-1].Stamp) < 0
}
