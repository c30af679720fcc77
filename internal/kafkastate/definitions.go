package kafkastate

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
	"syncer/internal/kafkarecord"
)

// definitions holds the newest definition of each table, and where the others are.
type definitions struct {
	places map[string]*place // by key
	newest map[string]*place // by table
}

// place is a definition's record in the state topic.
type place struct {
	offset int64
	def    *kafkarecord.Definition // nil unless it is its table's newest
}

func newDefinitions() definitions { return definitions{map[string]*place{}, map[string]*place{}} }

func (d definitions) add(key string, offset int64, def *kafkarecord.Definition) {
	if older := d.newest[def.Shape.Name]; older != nil {
		older.def = nil
	}
	p := &place{offset, def}
	d.places[key], d.newest[def.Shape.Name] = p, p
}

func (s *State) placeOf(id kafkarecord.DefinitionID) (place, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.definitions.places[definitionKey(id)]; p != nil {
		return *p, true
	}
	return place{}, false
}

// Defines reports whether a definition has been read.
func (s *State) Defines(id kafkarecord.DefinitionID) bool {
	_, ok := s.placeOf(id)
	return ok
}

// Definition returns the definition that a record names. It is written before any such
// record. An old one is fetched at every call.
func (s *State) Definition(ctx context.Context, id kafkarecord.DefinitionID) (def *kafkarecord.Definition, err error) {
	if !s.Defines(id) {
		if err := s.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	p, ok := s.placeOf(id)
	if def = p.def; ok && def == nil {
		def, err = s.fetch(ctx, definitionKey(id), p.offset)
	}
	if def == nil && err == nil {
		err = fault.Problem{Where: "topic " + s.topic, What: fmt.Sprintf("it lacks definition %s, which a record names", id),
			Fix: "give it cleanup.policy=compact, delete the topic of that record, and let the pipeline that publishes it copy again"}
	}
	return def, err
}

var errFetched = errors.New("the definition is found")

// fetch reads on from the offset, since compaction may have left only a later copy. It returns nil if there is none.
func (s *State) fetch(ctx context.Context, key string, offset int64) (*kafkarecord.Definition, error) {
	var value []byte
	_, err := s.client.ReadToEnd(ctx, s.topic, 0, offset, func(_ int64, record *sarama.Record) error {
		if string(record.Key) != key {
			return nil
		}
		value = record.Value
		return errFetched
	})
	if !errors.Is(err, errFetched) {
		return nil, err
	}
	e, err := s.parse(value)
	return e.Definition, err
}
