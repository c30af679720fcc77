package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/wake"
)

const (
	// patience is how long a partition may be without a leader that takes its batch,
	// before the pipeline starts again from its checkpoint.
	patience   = 5 * time.Second
	retryPause = 50 * time.Millisecond
)

// producer sends rounds, one at a time, as an idempotent producer that waits for all
// replicas. It speaks to the brokers itself because sarama's own producer goes on
// past a record that has failed, which would break the order of a key.
type producer struct {
	client *kafkaconn.Client
	codec  sarama.CompressionCodec
	id     int64
	epoch  int16
	// mayWrite is asked before every request.
	mayWrite func(context.Context) error
}

func (p *producer) register() error {
	var reply *sarama.InitProducerIDResponse
	err := p.client.AskAny(func(broker *sarama.Broker) (err error) {
		reply, err = broker.InitProducerID(&sarama.InitProducerIDRequest{Version: 1, TransactionTimeout: time.Minute})
		return err
	})
	if err == nil {
		p.id, p.epoch, err = reply.ProducerID, reply.ProducerEpoch, kafkaconn.Code(reply.Err)
	}
	if err != nil {
		return fmt.Errorf("register as a producer: %w", err)
	}
	return nil
}

// delivery is one batch on its way.
type delivery struct {
	to    *partition
	batch *sarama.RecordBatch
	err   error // of the last try
}

// send returns once every batch of the round is acknowledged. After an error the
// producer is of no further use.
func (p *producer) send(ctx context.Context, r *round) error {
	began := time.Now()
	var left []*delivery
	for to, b := range r.batches {
		left = append(left, &delivery{to: to, batch: p.seal(to, b, began)})
	}
	for {
		if err := p.mayWrite(ctx); err != nil {
			return err
		}
		if left = p.try(left); len(left) == 0 {
			return nil
		}
		var topics []string
		for _, d := range left {
			if err := kafkaconn.Classify(d.err); !fault.IsTransient(err) || forgotten(err) || time.Since(began) > patience {
				return fmt.Errorf("write to topic %s, partition %d: %w", d.to.topic, d.to.number, err)
			}
			topics = append(topics, d.to.topic)
		}
		if !wake.After(ctx, retryPause) {
			return context.Cause(ctx)
		}
		if err := p.client.RefreshMetadata(topics...); errors.Is(err, sarama.ErrOutOfBrokers) {
			return kafkaconn.Classify(err)
		}
	}
}

// forgotten reports whether a broker has lost track of this producer, or of records that it acknowledged.
func forgotten(err error) bool {
	return errors.Is(err, sarama.ErrOutOfOrderSequenceNumber) || errors.Is(err, sarama.ErrUnknownProducerID) ||
		errors.Is(err, sarama.ErrInvalidProducerEpoch)
}

// try sends each batch to its leader, and returns those that were not acknowledged.
func (p *producer) try(deliveries []*delivery) []*delivery {
	byLeader := map[*sarama.Broker][]*delivery{}
	for _, d := range deliveries {
		var leader *sarama.Broker
		if leader, d.err = p.client.Leader(d.to.topic, d.to.number); d.err == nil {
			byLeader[leader] = append(byLeader[leader], d)
		}
	}
	var requests sync.WaitGroup
	for leader, own := range byLeader {
		requests.Go(func() { p.request(leader, own) })
	}
	requests.Wait()
	return slices.DeleteFunc(deliveries, func(d *delivery) bool { return d.err == nil })
}

func (p *producer) request(leader *sarama.Broker, deliveries []*delivery) {
	request := &sarama.ProduceRequest{Version: 7, RequiredAcks: sarama.WaitForAll, Timeout: int32(kafkaconn.AnswerWithin.Milliseconds() * 2 / 3)}
	for _, d := range deliveries {
		request.AddBatch(d.to.topic, d.to.number, d.batch)
	}
	reply, err := leader.Produce(request)
	if err != nil {
		_ = leader.Close() // So that its next use connects again.
	}
	for _, d := range deliveries {
		if d.err = err; err != nil {
			continue
		}
		switch block := reply.GetBlock(d.to.topic, d.to.number); {
		case block == nil:
			d.err = sarama.ErrIncompleteResponse
		case block.Err != sarama.ErrNoError && block.Err != sarama.ErrDuplicateSequenceNumber:
			d.err = block.Err
		}
	}
}
