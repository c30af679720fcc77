// Package kafka publishes every change of a pipeline's tables, each table to a topic.
// Its Sink is the ledger.Writer of a lane, and makes the topics.
package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkarecord"
	"syncer/internal/kafkaspec"
	"syncer/internal/kafkastate"
	"syncer/sink"
	"syncer/sink/ledger"
)

// Config says what to publish where.
type Config struct {
	Pipeline    string
	Cluster     kafkaspec.Cluster
	StateTopic  string
	Format      kafkarecord.Format
	Compression string
	NewTopics   kafkaspec.Topic
	Topics      map[string]Topic // by table
	Log         *slog.Logger
}

// Topic is where one table goes.
type Topic struct {
	Name      string
	KeyColumn string // empty for the primary key
}

// lease is how long a sink writes without looking for a later claim. It is shorter than
// an election, so a leader that was frozen looks before it writes again.
const lease = 250 * time.Millisecond

// Sink is one attempt's way into a cluster.
type Sink struct {
	cfg    Config
	client *kafkaconn.Client
	state  *kafkastate.State
	names  []string // of the topics
	mirror Mirror

	mu          sync.Mutex // held through every write; guards the rest
	producer    producer
	stamp       kafkarecord.Stamp // the last one given
	confirmedAt time.Time         // the claim was the latest then
	states      partition         // of the state topic
	topics      map[string]*topic // by table, once written
	plans       map[kafkarecord.Definition]*plan
	rounds      [2]*round
}

// Open connects, and writes nothing. The connection ends with ctx or Close.
func Open(ctx context.Context, cfg Config) (*Sink, error) {
	s := &Sink{cfg: cfg, states: partition{topic: cfg.StateTopic}, topics: map[string]*topic{}, plans: map[kafkarecord.Definition]*plan{},
		rounds: [2]*round{newRound(), newRound()}}
	err := s.producer.codec.UnmarshalText([]byte(cfg.Compression))
	if err == nil {
		s.client, err = kafkaconn.Dial(ctx, cfg.Cluster)
	}
	if err != nil {
		return nil, err
	}
	for _, t := range cfg.Topics {
		s.names = append(s.names, t.Name)
	}
	s.state = kafkastate.New(s.client, cfg.StateTopic)
	s.producer.client, s.producer.mayWrite = s.client, s.confirm
	s.mirror = Mirror{client: s.client, state: s.state, topics: cfg.Topics}
	return s, nil
}

// Close ends the connection.
func (s *Sink) Close() {
	s.client.HangUp()
	s.mirror.discard()
}

// Mirror returns the way to read the topics back.
func (s *Sink) Mirror() *Mirror { return &s.mirror }

// Owner implements ledger.Writer. Whoever has written one of the topics counts, under
// any pipeline's name, since records of a lower epoch than theirs would be void.
func (s *Sink) Owner(ctx context.Context) (sink.Owner, error) {
	err := s.state.Refresh(ctx)
	return s.state.Owner(s.names), err
}

// Claim implements ledger.Writer.
func (s *Sink) Claim(ctx context.Context, owner sink.Owner) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	spec := kafkaspec.Topic{Partitions: 1, Replicas: s.cfg.NewTopics.Replicas, Settings: map[string]string{"cleanup.policy": "compact"}}
	if _, err := s.ensure(ctx, s.cfg.StateTopic, spec); err != nil {
		return err
	}
	if err := s.producer.register(); err != nil {
		return err
	}
	s.stamp.Epoch = owner.Epoch
	claim := &kafkastate.Claim{Pipeline: s.cfg.Pipeline, Identity: owner.Identity, Epoch: owner.Epoch, Topics: s.names}
	if err := s.record(ctx, kafkastate.Entry{Claim: claim}); err != nil {
		return err
	}
	return s.erase(ctx, s.state.Outdated(claim))
}

// confirm fails if another writer has claimed the topics. A record can still slip out
// after such a claim; its stamp then tells readers to ignore it.
func (s *Sink) confirm(ctx context.Context) error {
	asked := time.Now()
	if asked.Sub(s.confirmedAt) < lease {
		return nil
	}
	owner, err := s.Owner(ctx)
	if err == nil && owner.Epoch > s.stamp.Epoch {
		err = fault.Transient(ledger.ErrFenced)
	}
	if err == nil {
		s.confirmedAt = asked
	}
	return err
}

// erase has compaction remove keys from the state topic. It leaves to later claims
// those that do not fit a batch which any topic takes.
func (s *Sink) erase(ctx context.Context, keys []string) error {
	const most = 32 << 10
	r := newRound()
	for _, key := range keys {
		if m := (&message{key: []byte(key)}); r.fits(&s.states, m.size(), most) {
			r.add(&s.states, m)
		}
	}
	return s.producer.send(ctx, r)
}

// record writes to the state topic, while no round is in flight.
func (s *Sink) record(ctx context.Context, e kafkastate.Entry) error {
	r := newRound()
	r.add(&s.states, &message{key: e.Key(), value: e.Value()})
	if err := s.producer.send(ctx, r); err != nil {
		return err
	}
	if err := s.state.Refresh(ctx); err != nil {
		return fmt.Errorf("read back what was written: %w", err)
	}
	return nil
}
