package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/kafkaconn"
	"syncer/internal/kafkaspec"
	"syncer/internal/orders"
	"syncer/internal/testbed"
)

const (
	// publishWorkload is the backlog of lifecycle, from the binlog to Kafka.
	publishWorkload = "publish"
	publishGoal     = 1.5
)

const publishFile = `stores:
  shop: {mysql: [%q]}
  events: {kafka: [%s], topic: %s, state_topic: %[3]s-state, partitions: %d}
pipelines:
  publish: {from: shop, to: events, tables: [orders]}
`

const publishPartitions = 6

// publisher is one run of syncer. Each has its own topic and data directory, since
// syncer would notice one of them being restored without the other.
type publisher struct {
	*node
	topic string
}

// measurePublish times syncer against sarama's own producer sending the very records
// that syncer has written, made ready beforehand. The brokers are in this process.
func measurePublish(ctx context.Context, r *rig) error {
	kafka, err := testbed.StartKafka()
	if err != nil {
		return err
	}
	defer kafka.Close()
	if err := r.restoreSource(ctx, r.loadedSource()); err != nil {
		return err
	}
	publishers := make([]publisher, r.repeats)
	for i := range publishers {
		topic := fmt.Sprintf("orders-%d", i)
		n, err := r.newNode(ctx, fmt.Sprintf(publishFile, r.source.DSN(r.book.Table.Database), strings.Join(kafka.ListenAddrs(), ", "), topic, publishPartitions))
		if err != nil {
			return err
		}
		defer n.Close()
		log.Printf("syncer: publishing the orders that a backlog starts from")
		if _, err := n.once(ctx); err != nil {
			return err
		}
		if err := empty(kafka, topic); err != nil {
			return err
		}
		n.Env = r.profileEnv(publishWorkload)
		publishers[i] = publisher{n, topic}
	}
	if err := r.useSource(ctx, lifecycleRace, r.rows); err != nil {
		return err
	}
	results := newDuel(r.rows)
	for _, p := range publishers {
		floor, own, err := p.race(ctx, kafka)
		if err != nil {
			return err
		}
		results.add(publishWorkload, floor, own)
	}
	r.report.race(publishWorkload, "transactions", publishGoal, results.both())
	return nil
}

func (p publisher) race(ctx context.Context, kafka *testbed.Kafka) (floor, own sample, err error) {
	if own, err = p.rig.timed(ctx, p.once); err != nil {
		return floor, own, err
	}
	messages, err := takeMessages(ctx, kafka, p.topic)
	if err != nil {
		return floor, own, err
	}
	if err := p.rig.checkPublished(ctx, messages); err != nil {
		return floor, own, fmt.Errorf("the rows are wrong: %w", err)
	}
	floor, err = p.rig.timed(ctx, func(context.Context) (testbed.Usage, error) { return testbed.Usage{}, produce(kafka, messages) })
	return floor, own, errors.Join(err, kafka.DeleteTopic(p.topic))
}

func empty(kafka *testbed.Kafka, topic string) error {
	for partition := range int32(publishPartitions) {
		if err := kafka.DeleteRecords(topic, partition, -1); err != nil {
			return err
		}
	}
	return nil
}

// takeMessages empties a topic, and returns its records with the partitions taking turns.
func takeMessages(ctx context.Context, kafka *testbed.Kafka, topic string) (messages []*sarama.ProducerMessage, err error) {
	client, err := kafkaconn.Dial(ctx, kafkaspec.Cluster{Brokers: kafka.ListenAddrs()})
	if err != nil {
		return nil, err
	}
	defer client.HangUp()
	var turns [][]*sarama.ProducerMessage
	for partition := range int32(publishPartitions) {
		turn := 0
		_, err := client.ReadToEnd(ctx, topic, partition, 0, func(_ int64, record *sarama.Record) error {
			m := &sarama.ProducerMessage{Topic: topic, Key: sarama.ByteEncoder(record.Key), Value: sarama.ByteEncoder(record.Value)}
			for _, header := range record.Headers {
				m.Headers = append(m.Headers, *header)
			}
			if turn == len(turns) {
				turns = append(turns, nil)
			}
			turns[turn], turn = append(turns[turn], m), turn+1
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(turns...), empty(kafka, topic)
}

// checkPublished compares the last record of each key with the orders that the backlog has changed.
func (r *rig) checkPublished(ctx context.Context, messages []*sarama.ProducerMessage) error {
	last := map[string]sarama.ByteEncoder{}
	for _, m := range messages {
		last[string(m.Key.(sarama.ByteEncoder))] = m.Value.(sarama.ByteEncoder)
	}
	want, err := texts(ctx, r.source, `SELECT CONCAT_WS(' ', CONCAT('{"id":', id, '}'), user_id, seller_id, status, JSON_QUOTE(CONCAT(amount)), JSON_QUOTE(address))
		FROM `+r.book.Table.String()+" WHERE "+orders.Changed)
	if err != nil {
		return err
	}
	if int64(len(messages)) != r.rows || len(last) != len(want) {
		return fmt.Errorf("%d records have %d keys; want %d and %d", len(messages), len(last), r.rows, len(want))
	}
	for _, line := range want {
		key, _, _ := strings.Cut(line, " ")
		var value struct{ After map[string]json.RawMessage }
		err := json.Unmarshal(last[key], &value)
		row := value.After
		if got := fmt.Sprintf("%s %s %s %s %s %s", key, row["user_id"], row["seller_id"], row["status"], row["amount"], row["address"]); err != nil || got != line {
			return fmt.Errorf("the topic has %s, and the source %s", got, line)
		}
	}
	return nil
}

// produce has the guarantees of syncer: idempotence, all replicas, and Java's partitions.
func produce(kafka *testbed.Kafka, messages []*sarama.ProducerMessage) error {
	cfg := sarama.NewConfig()
	cfg.Producer.Idempotent, cfg.Producer.RequiredAcks, cfg.Net.MaxOpenRequests = true, sarama.WaitForAll, 1
	cfg.Producer.Partitioner, cfg.Producer.MaxMessageBytes = sarama.NewMurmur2Partitioner, 1_000_000
	cfg.Producer.Flush.Bytes, cfg.Producer.Flush.Frequency, cfg.ChannelBufferSize = 512<<10, 5*time.Millisecond, 4096
	producer, err := sarama.NewAsyncProducer(kafka.ListenAddrs(), cfg)
	if err != nil {
		return err
	}
	for _, m := range messages {
		select {
		case producer.Input() <- m:
		case failure := <-producer.Errors():
			return errors.Join(failure, producer.Close())
		}
	}
	return producer.Close()
}
