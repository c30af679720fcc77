package kafkaconn

import (
	"errors"
	"reflect"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/kafkarecord"
)

// NewFetch returns a request for about that many bytes, which a broker holds for up to
// wait if it has none. It sends a larger first batch whole.
func NewFetch(bytes int32, wait time.Duration) *sarama.FetchRequest {
	return &sarama.FetchRequest{Version: 10, MaxWaitTime: int32(wait.Milliseconds()), MinBytes: 1, MaxBytes: bytes, SessionEpoch: -1}
}

// ErrForeign is the error for a record that lacks our headers.
var ErrForeign = errors.New("the record was not written by syncer")

// Walk passes on the records of a fetched block from an offset on; a transaction's
// marker is a nil record. It returns the offset to go on from, which lies beyond the
// last record if compaction has removed those that followed.
func Walk(block *sarama.FetchResponseBlock, from int64, each func(offset int64, record *sarama.Record) error) (int64, error) {
	if len(block.RecordsSet) == 0 {
		return max(from, afterEmptyBatches(block)), nil
	}
	for _, records := range block.RecordsSet {
		batch := records.RecordBatch
		if batch == nil {
			return from, ErrForeign // Its format is older than headers.
		}
		if batch.PartialTrailingRecord {
			return max(from, batch.FirstOffset), nil
		}
		for _, record := range batch.Records {
			offset := batch.FirstOffset + record.OffsetDelta
			if offset < from {
				continue
			}
			if batch.Control {
				record = nil
			}
			if err := each(offset, record); err != nil {
				return offset, err
			}
		}
		from = max(from, batch.LastOffset()+1)
	}
	return from, nil
}

// afterEmptyBatches returns where a block without records ends, or zero. Compaction
// keeps a producer's last batch even when it has removed every record, and whoever
// does not move past such a batch is sent it for ever. Sarama drops it, and tells only
// its own consumer.
func afterEmptyBatches(block *sarama.FetchResponseBlock) int64 {
	if next := reflect.ValueOf(block).Elem().FieldByName("recordsNextOffset"); !next.IsNil() {
		return next.Elem().Int()
	}
	return 0
}

// Headers returns a record's stamp, and its change for kafkarecord.ParseChange. A tombstone has no change.
func Headers(record *sarama.Record) (stamp kafkarecord.Stamp, change []byte, err error) {
	var stamped []byte
	for _, header := range record.Headers {
		switch string(header.Key) {
		case kafkarecord.StampHeader:
			stamped = header.Value
		case kafkarecord.ChangeHeader:
			change = header.Value
		}
	}
	if stamped == nil || change == nil && record.Value != nil {
		return stamp, nil, ErrForeign
	}
	stamp, err = kafkarecord.ParseStamp(stamped)
	return stamp, change, err
}
