//go:build !kcat

package kafkatest

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Read has franz-go read a table's topic, where kcat is not installed. Each partition's records are in order.
func (c *Cluster) Read(t testing.TB, table string) (records []Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.ConsumeTopics(c.Topic(table)), kgo.FetchMaxWait(10*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for ends := endsOf(ctx, t, client, c.Topic(table)); len(ends) > 0; {
		fetched := client.PollFetches(ctx)
		if err := fetched.Err(); err != nil {
			t.Fatal(err)
		}
		fetched.EachRecord(func(r *kgo.Record) {
			record := Record{Partition: int(r.Partition), Key: r.Key, Value: r.Value}
			if len(r.Headers) > 0 {
				record.Stamp = string(r.Headers[0].Value)
			}
			if records = append(records, record); r.Offset+1 >= ends[r.Partition] {
				delete(ends, r.Partition)
			}
		})
	}
	return records
}

// endsOf returns the end of each partition that has ever had a record.
func endsOf(ctx context.Context, t testing.TB, client *kgo.Client, topic string) map[int32]int64 {
	t.Helper()
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(ctx, client)
	if err != nil {
		t.Fatal(err)
	}
	request := &kmsg.ListOffsetsRequest{ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{{Topic: topic}}}
	for _, p := range metadata.Topics[0].Partitions {
		request.Topics[0].Partitions = append(request.Topics[0].Partitions,
			kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: -1})
	}
	reply, err := request.RequestWith(ctx, client)
	if err != nil || len(reply.Topics) == 0 {
		t.Fatalf("topic %s: %v", topic, err)
	}
	ends := map[int32]int64{}
	for _, p := range reply.Topics[0].Partitions {
		if p.Offset > 0 {
			ends[p.Partition] = p.Offset
		}
	}
	return ends
}
