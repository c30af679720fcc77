package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkaspec"
	"syncer/internal/kafkastate"
	"syncer/internal/wake"
	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
)

const (
	// defaultBatchLimit is Kafka's max.message.bytes, for a topic that will not tell its own.
	defaultBatchLimit = 1 << 20
	// mostBatchLimit keeps a request within what sarama and brokers take.
	mostBatchLimit = 64 << 20
)

// topic is a table's topic, ready to be written.
type topic struct {
	Topic
	partitions []partition
	limit      int // on the size of a batch's messages
}

// Existing lists the topics that are still those that their last copy began in.
func (s *Sink) Existing(ctx context.Context) (map[string]bool, error) {
	found, err := s.client.Topics(s.names...)
	if err == nil {
		err = s.state.Refresh(ctx)
	}
	existing := map[string]bool{}
	for name, t := range found {
		last, ok := s.state.Latest(name)
		if existing[name] = ok && last.TopicID == t.ID; existing[name] && t.Partitions > last.Partitions {
			s.cfg.Log.Warn("the topic has new partitions, which stay unused so that each key keeps its order", "topic", name,
				"fix", fmt.Sprintf("`syncer recopy %s` spreads the records over all", s.cfg.Pipeline))
		}
	}
	return existing, err
}

// Create makes a table's topic if it is missing, and records that a copy begins in it.
func (s *Sink) Create(ctx context.Context, shards []route.Shard, def *schema.Table, _ int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	revision := kafkastate.Revision{Topic: shards[0].Table, Table: def}
	for _, t := range s.cfg.Topics {
		if t.Name == revision.Topic {
			revision.Key = t.KeyColumn
		}
	}
	found, err := s.ensure(ctx, revision.Topic, s.cfg.NewTopics)
	if err != nil {
		return err
	}
	if last, ok := s.state.Latest(revision.Topic); ok && last.TopicID == found.ID && !strings.EqualFold(last.Key, revision.Key) {
		return fault.Problem{Where: "topic " + revision.Topic, What: "its records have another key than the pipeline file gives",
			Fix: "put the earlier key back, or delete the topic, or name another"}
	}
	revision.TopicID, revision.Partitions = found.ID, found.Partitions
	return s.revise(ctx, revision)
}

// BuildIndexes does nothing: a topic has none.
func (*Sink) BuildIndexes(context.Context, []route.Shard, *schema.Table) error { return nil }

// Alter records a change of a table, for the pipelines that read its topic.
func (s *Sink) Alter(ctx context.Context, shards []route.Shard, c schema.Change, in statement.Session, _ func(done int)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	revision, err := s.latest(shards[0].Table)
	if err != nil {
		return err
	}
	revision.Table, revision.Change, revision.Session = c.After, &c, in
	return s.revise(ctx, revision)
}

func (s *Sink) latest(name string) (kafkastate.Revision, error) {
	revision, ok := s.state.Latest(name)
	if !ok {
		return revision, fault.Transient(fmt.Errorf("topic %s has lost the history of topic %s", s.cfg.StateTopic, name))
	}
	return revision, nil
}

// revise places a revision after all records so far, and writes it.
func (s *Sink) revise(ctx context.Context, revision kafkastate.Revision) (err error) {
	s.stamp.Sequence++
	revision.Stamp, revision.Offsets = s.stamp, make([]int64, revision.Partitions)
	for i := range revision.Partitions {
		if revision.Offsets[i], err = s.client.Bound(revision.Topic, i, sarama.OffsetNewest); err != nil {
			return err
		}
	}
	clear(s.plans)
	return s.record(ctx, kafkastate.Entry{Revision: &revision})
}

// ensure returns a topic once it exists.
func (s *Sink) ensure(ctx context.Context, name string, spec kafkaspec.Topic) (kafkaconn.Topic, error) {
	found, err := s.client.Topics(name)
	if err != nil || len(found) > 0 {
		return found[name], err
	}
	if err := s.client.Create(name, spec); err != nil {
		return kafkaconn.Topic{}, err
	}
	for began := time.Now(); time.Since(began) < patience && ctx.Err() == nil; wake.After(ctx, retryPause) {
		if found, err = s.client.Topics(name); len(found) > 0 {
			s.cfg.Log.Info("topic created", "topic", name, "partitions", found[name].Partitions, "replicas", found[name].Replicas)
			return found[name], nil
		}
	}
	return kafkaconn.Topic{}, errors.Join(fault.Transient(fmt.Errorf("topic %s has not appeared since it was created", name)), err)
}

func (s *Sink) topicOf(table string) (*topic, error) {
	if t := s.topics[table]; t != nil {
		return t, nil
	}
	t := &topic{Topic: s.cfg.Topics[table]}
	revision, err := s.latest(t.Name)
	if err != nil {
		return nil, err
	}
	for number := range revision.Partitions {
		t.partitions = append(t.partitions, partition{topic: t.Name, number: number})
	}
	settings, err := s.client.Settings(t.Name)
	if fault.IsTransient(err) {
		return nil, err
	}
	if t.limit, err = strconv.Atoi(settings["max.message.bytes"]); err != nil {
		t.limit = defaultBatchLimit
	}
	t.limit = min(t.limit, mostBatchLimit) - batchOverhead
	s.topics[table] = t
	return t, nil
}
