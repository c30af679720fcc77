package position

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A position in a Kafka topic is a Set too, so that checkpoints, replay and lag
// need not know their source. Its origins have no UUID, and a tag that begins with
// the topic's name. Each is read in order, so a number stands for all up to it:
//
//	shop.orders/3:1-500        partition 3 up to, but without, offset 500
//	shop.orders/3/stamp:1-N    the highest stamp among those records
//	shop.orders/revision:1-2   the changes of the topic's table
//	shop.orders/id=X:1         tells the topic from an earlier one of its name

// Partition numbers each record of a partition by its offset plus one.
func Partition(topic string, partition int32) Origin {
	return Origin{Tag: topic + "/" + strconv.Itoa(int(partition))}
}

// Stamps numbers the stamps of a partition's records. They do not count as transactions.
func Stamps(topic string, partition int32) Origin {
	return Origin{Tag: Partition(topic, partition).Tag + stampSuffix}
}

const stampSuffix = "/stamp"

// Revisions numbers the changes of a topic's table.
func Revisions(topic string) Origin { return Origin{Tag: topic + "/revision"} }

// TopicID is in the position of whoever has read the topic with that ID.
func TopicID(topic, id string) GTID { return GTID{Origin{Tag: topic + "/id=" + id}, 1} }

var topicPattern = regexp.MustCompile(`^[A-Za-z0-9._-]+/[A-Za-z0-9/=_-]+$`)

func (o Origin) inTopic() bool { return o.UUID == [16]byte{} && strings.Contains(o.Tag, "/") }

// Last returns the highest number of an origin in the set, or zero.
func (s Set) Last(o Origin) int64 {
	if spans := s.spans(o); len(spans) > 0 {
		return spans[len(spans)-1].last
	}
	return 0
}

// OfTopic returns the part of the set that is about one topic.
func (s Set) OfTopic(topic string) Set {
	part := s.Clone()
	part.runs = slices.DeleteFunc(part.runs, func(r run) bool { return !strings.HasPrefix(r.origin.Tag, topic+"/") })
	return part
}

// Stamp makes one number of an epoch and a sequence number, in their order. It
// reports false if they are too large for that.
func Stamp(epoch, sequence uint64) (int64, bool) {
	const sequenceBits = 40
	return int64(epoch<<sequenceBits | sequence), sequence < 1<<sequenceBits && epoch < math.MaxInt64>>sequenceBits
}
