// Package kafkastate is what pipelines keep in a Kafka cluster beside the rows: who
// writes, how each topic came about, and the definitions that records name. It is all
// in one compacted topic of one partition. No key is written with two values that
// differ, so a replaced leader can overwrite nothing.
package kafkastate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkarecord"
	"syncer/schema"
	"syncer/sink"
)

// State is the state topic as far as it has been read. It is safe for concurrent use.
type State struct {
	client *kafkaconn.Client
	topic  string

	reading sync.Mutex // held through Refresh; guards exists and next
	exists  bool
	next    int64

	mu          sync.Mutex
	owners      map[string]sink.Owner
	revisions   map[string][]Revision
	definitions map[kafkarecord.DefinitionID]*kafkarecord.Definition
	// tables holds each table definition once, by its text. A history names most three times or more.
	tables map[string]*schema.Table
}

// New returns a state of which nothing is read yet.
func New(client *kafkaconn.Client, topic string) *State {
	return &State{client: client, topic: topic, owners: map[string]sink.Owner{}, tables: map[string]*schema.Table{},
		revisions: map[string][]Revision{}, definitions: map[kafkarecord.DefinitionID]*kafkarecord.Definition{}}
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

func (s *State) take(record *sarama.Record) error {
	if record.Value == nil {
		return nil
	}
	var e Entry
	err := json.Unmarshal(record.Value, &e)
	if err != nil || e.Format != format || e.Definition != nil && (e.Definition.Shape == nil || e.Definition.Table == nil) {
		return fault.Problem{Where: "topic " + s.topic, What: "it has a record that this release cannot read",
			Fix: "run the release that wrote it, or a later one; if other software uses the topic, name another with state_topic"}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case e.Claim != nil:
		for _, topic := range e.Claim.Topics {
			if e.Claim.Epoch > s.owners[topic].Epoch {
				s.owners[topic] = sink.Owner{Identity: e.Claim.Identity, Epoch: e.Claim.Epoch}
			}
		}
	case e.Revision != nil:
		if earlier := s.revisions[e.Revision.Topic]; len(earlier) == 0 || earlier[len(earlier)-1].Stamp.Compare(e.Revision.Stamp) < 0 {
			if s.share(&e.Revision.Table); e.Revision.Change != nil {
				s.share(&e.Revision.Change.Before, &e.Revision.Change.After)
			}
			s.revisions[e.Revision.Topic] = append(earlier, *e.Revision)
		}
	case e.Definition != nil:
		number, _ := strconv.ParseUint(strings.TrimPrefix(string(record.Key), definitionPrefix), 16, 64)
		if id := kafkarecord.DefinitionID(number); s.definitions[id] == nil {
			s.definitions[id] = e.Definition
		}
	}
	return nil
}

// share replaces each definition with the equal one that the state holds already, if any.
func (s *State) share(tables ...**schema.Table) {
	for _, table := range tables {
		if *table == nil {
			continue
		}
		text := (*table).String()
		if s.tables[text] == nil {
			s.tables[text] = *table
		}
		*table = s.tables[text]
	}
}

// Owner returns the highest claim on any of the topics, or zero.
func (s *State) Owner(topics []string) (highest sink.Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		if s.owners[topic].Epoch > highest.Epoch {
			highest = s.owners[topic]
		}
	}
	return highest
}

// Latest returns the last of a topic's Revisions, if it has any.
func (s *State) Latest(topic string) (Revision, bool) {
	if all := s.Revisions(topic); len(all) > 0 {
		return all[len(all)-1], true
	}
	return Revision{}, false
}

// Revisions returns a topic's history, oldest first.
func (s *State) Revisions(topic string) []Revision {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.revisions[topic])
}

// Known returns a definition that has been read, always as the same pointer, or nil.
func (s *State) Known(id kafkarecord.DefinitionID) *kafkarecord.Definition {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.definitions[id]
}

// Definition returns the definition that a record names. It is written before any such record.
func (s *State) Definition(ctx context.Context, id kafkarecord.DefinitionID) (*kafkarecord.Definition, error) {
	if s.Known(id) == nil {
		if err := s.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	if def := s.Known(id); def != nil {
		return def, nil
	}
	return nil, fault.Problem{Where: "topic " + s.topic, What: fmt.Sprintf("it lacks definition %s, which a record names", id),
		Fix: "give it cleanup.policy=compact, delete the topic of that record, and let the pipeline that publishes it copy again"}
}
