package kafkaconn

import (
	"context"
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

// What one fetch of ReadToEnd asks for.
const (
	fetchBytes = 1 << 20
	fetchWait  = 100 * time.Millisecond
)

// Bound returns sarama.OffsetOldest or sarama.OffsetNewest of a partition.
func (c *Client) Bound(topic string, partition int32, which int64) (int64, error) {
	offset, err := c.GetOffset(topic, partition, which)
	if err != nil {
		return 0, fmt.Errorf("read the offsets of topic %s, partition %d: %w", topic, partition, Classify(err))
	}
	return offset, nil
}

// ReadToEnd passes on the records of a partition from an offset, or from its oldest
// if that is later, to where it ended at the call. It returns the offset to go on from.
func (c *Client) ReadToEnd(ctx context.Context, topic string, partition int32, from int64, each func(offset int64, record *sarama.Record) error) (int64, error) {
	end, err := c.Bound(topic, partition, sarama.OffsetNewest)
	if err != nil || from >= end {
		return from, err
	}
	oldest, err := c.Bound(topic, partition, sarama.OffsetOldest)
	if err != nil {
		return from, err
	}
	for from = max(from, oldest); from < end; {
		if ctx.Err() != nil {
			return from, context.Cause(ctx)
		}
		block, err := c.fetch(topic, partition, from)
		if err != nil {
			return from, fmt.Errorf("read topic %s, partition %d: %w", topic, partition, Classify(err))
		}
		from, err = Walk(block, from, func(offset int64, record *sarama.Record) error {
			if record == nil {
				return nil
			}
			return each(offset, record)
		})
		if err != nil {
			return from, err
		}
	}
	return from, nil
}

func (c *Client) fetch(topic string, partition int32, offset int64) (*sarama.FetchResponseBlock, error) {
	leader, err := c.Leader(topic, partition)
	if err != nil {
		return nil, err
	}
	request := NewFetch(fetchBytes, fetchWait)
	request.AddBlock(topic, partition, offset, fetchBytes, -1)
	reply, err := leader.Fetch(request)
	if err != nil {
		return nil, err
	}
	block := reply.GetBlock(topic, partition)
	switch {
	case block == nil:
		return nil, sarama.ErrIncompleteResponse
	case block.Err != sarama.ErrNoError:
		return nil, block.Err
	}
	return block, nil
}
