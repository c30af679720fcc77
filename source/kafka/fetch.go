package kafka

import (
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/kafkaconn"
)

const (
	// fetchWait is how long a broker holds a fetch that finds nothing.
	fetchWait = 250 * time.Millisecond
	// fetchBudget is about how many bytes of records the fetches from all brokers
	// hold at once. A broker sends a larger first batch whole.
	fetchBudget = 8 << 20
	// leastFetch is also the first, since it is not known yet how well records compress.
	leastFetch = 32 << 10
)

// fetch is one request to a broker, for the partitions that it leads.
type fetch struct {
	broker     *sarama.Broker
	partitions []*partition
	bytes      int32
	reply      *sarama.FetchResponse
	err        error
}

func (f *fetch) request() *sarama.FetchRequest {
	request := kafkaconn.NewFetch(f.bytes, fetchWait)
	for _, p := range f.partitions {
		request.AddBlock(p.topic.Name, p.number, p.next, f.bytes, -1)
	}
	return request
}

// nextBytes returns what to ask for after asking for some bytes and holding others
// once they were decompressed. Share is the most to hold.
func nextBytes(asked int32, held, share int) int32 {
	if held <= int(asked)/2 {
		return asked // The broker had no more, which says nothing of compression.
	}
	return int32(max(leastFetch, min(2*int(asked), share, int(asked)*share/held)))
}

// recordCost is about the memory that a record takes beside its bytes, as sarama's and as a transaction.
const recordCost = 700

func sizeOf(block *sarama.FetchResponseBlock) (bytes int) {
	for _, records := range block.RecordsSet {
		if records.RecordBatch == nil {
			continue
		}
		for _, record := range records.RecordBatch.Records {
			bytes += recordCost + len(record.Key) + len(record.Value)
			for _, header := range record.Headers {
				bytes += len(header.Value)
			}
		}
	}
	return bytes
}
