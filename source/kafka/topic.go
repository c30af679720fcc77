package kafka

import (
	"errors"
	"fmt"
	"math"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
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

var (
	errForeign   = errors.New("the record was not written by syncer")
	errCompacted = errors.New("compaction has removed the record before it was read, so changes are missing")
)

// explain names the record at which decoding stopped.
func (s *Server) explain(p *partition, err error) error {
	switch problem, explained := errors.AsType[fault.Problem](err); {
	case fault.IsTransient(err):
		return err
	case explained:
		problem.Where = p.String() + ", " + problem.Where
		return problem
	case errors.Is(err, errForeign), errors.Is(err, kafkarecord.ErrMalformed):
		return fault.Problem{Where: p.String(), What: err.Error(),
			Fix: fmt.Sprintf("keep other producers out of the topic; then `syncer recopy %s` copies from the origin and goes on after the record", s.cfg.Pipeline)}
	case errors.Is(err, errCompacted):
		return s.lost(p.String(), err.Error())
	}
	return fmt.Errorf("%s: %w", p, err)
}

func (s *Server) outOfRange(p *partition) error {
	oldest, err := s.client.Bound(p.topic.Name, p.number, sarama.OffsetOldest)
	switch {
	case err != nil:
		return err
	case oldest > p.next:
		return s.lost(p.String(), fmt.Sprintf("retention has removed the records up to offset %d before they were read", oldest-1))
	}
	return s.lost(p.String(), "the partition ends before records that are already applied; it was made again, or has lost them")
}
