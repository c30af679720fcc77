package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/kafkaconn"
	"syncer/internal/wake"
)

const (
	// fetchWait is how long a broker holds a fetch that finds nothing.
	fetchWait = 250 * time.Millisecond
	// fetchBudget is about how many bytes of records the fetches from all brokers
	// hold at once. A broker sends a larger first batch whole.
	fetchBudget = 8 << 20
	// leastFetch is also the first, since it is not known yet how well records compress.
	leastFetch = 32 << 10

	movePatience = 3 * time.Second
	movePoll     = 50 * time.Millisecond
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
	request := &sarama.FetchRequest{Version: 10, MaxWaitTime: int32(fetchWait.Milliseconds()), MinBytes: 1, MaxBytes: f.bytes, SessionEpoch: -1}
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

// moved lists the answers of a broker that does not lead a partition, or not yet.
var moved = []sarama.KError{sarama.ErrNotLeaderForPartition, sarama.ErrLeaderNotAvailable, sarama.ErrUnknownTopicOrPartition,
	sarama.ErrFencedLeaderEpoch, sarama.ErrUnknownLeaderEpoch, sarama.ErrOffsetNotAvailable}

func hasMoved(err error) bool {
	return slices.ContainsFunc(moved, func(code sarama.KError) bool { return errors.Is(err, code) })
}

// outlastMoves tries again, for a while, what fails because a partition has a new leader.
func (s *Server) outlastMoves(ctx context.Context, client *kafkaconn.Client, try func() error) error {
	for began := time.Now(); ; {
		err := try()
		if !hasMoved(err) || time.Since(began) > movePatience {
			return s.wrap(err)
		}
		if err := s.findLeaders(ctx, client); err != nil {
			return err
		}
	}
}

func (s *Server) findLeaders(ctx context.Context, client *kafkaconn.Client) error {
	if err := wake.Sleep(ctx, movePoll); err != nil {
		return err
	}
	if err := client.RefreshMetadata(s.names...); !hasMoved(err) {
		return s.wrap(err)
	}
	return nil
}

func (s *Server) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("read from Kafka at %s: %w", s.cfg.Cluster, kafkaconn.Classify(err))
}
