// Package kafkastate is what pipelines keep in a Kafka cluster beside the rows: who
// writes, how each topic came about, and the definitions that records name. It is all
// in one compacted topic of one partition. No key is written with two values that
// differ, so a replaced leader can overwrite nothing. Only outdated claims are erased.
package kafkastate

import (
	"context"
	"sync"

	"github.com/IBM/sarama"

	"syncer/internal/kafkaconn"
)

// State is the state topic as far as it has been read. It holds what is in force, and of
// the past only what a reader has asked for. It is safe for concurrent use.
type State struct {
	client *kafkaconn.Client
	topic  string

	reading sync.Mutex // held through Refresh; guards exists and next
	exists  bool
	next    int64

	mu          sync.Mutex
	claims      claims
	histories   map[string]*history // by topic
	definitions definitions
}

// New returns a state of which nothing is read yet.
func New(client *kafkaconn.Client, topic string) *State {
	return &State{client: client, topic: topic, claims: newClaims(), histories: map[string]*history{}, definitions: newDefinitions()}
}

// Refresh reads all that was written before the call. A missing topic is an empty one.
func (s *State) Refresh(ctx context.Context) (err error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if !s.exists {
		topics, err := s.client.Topics(s.topic)
		if s.exists = len(topics) > 0; !s.exists {
			return err
		}
	}
	s.next, err = s.client.ReadToEnd(ctx, s.topic, 0, s.next, s.take)
	return err
}

func (s *State) take(offset int64, record *sarama.Record) error {
	e, err := s.parse(record.Value)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch key := string(record.Key); {
	case record.Value == nil:
		delete(s.claims.stored, key)
	case e.Claim != nil:
		s.claims.add(key, e.Claim)
	case e.Revision != nil:
		s.historyOf(e.Revision.Topic).add(*e.Revision)
	case e.Definition != nil:
		s.definitions.add(key, offset, e.Definition)
	}
	return nil
}
