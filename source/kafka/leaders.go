package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/kafkaconn"
	"syncer/internal/wake"
)

// A partition may be without a known leader for movePatience, before the pipeline starts again.
const (
	movePatience = 3 * time.Second
	movePoll     = 50 * time.Millisecond
)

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

// followMove looks for new leaders if a broker's refusal, which may be nil, says to.
func (f *follower) followMove(ctx context.Context, refusal error) error {
	if refusal == nil {
		f.movedSince = time.Time{}
		return nil
	}
	if f.movedSince.IsZero() {
		f.movedSince = time.Now()
	}
	if !hasMoved(refusal) || time.Since(f.movedSince) > movePatience {
		return f.wrap(refusal)
	}
	return f.findLeaders(ctx, f.fetcher)
}
