// Package kafka reads the topics that a pipeline publishes. It joins no consumer
// group and commits nothing to Kafka: its position is the checkpoint of whoever
// writes the rows.
package kafka

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkaspec"
	"syncer/internal/kafkastate"
	"syncer/position"
	"syncer/schema"
	"syncer/source"
)

// Config says what a Server reads.
type Config struct {
	Pipeline   string // the one that reads, for messages
	Cluster    kafkaspec.Cluster
	StateTopic string
	Topics     []Topic
}

// Topic is where one table is published.
type Topic struct{ Table, Name string }

// Server implements source.Topics.
type Server struct {
	cfg    Config
	names  []string // of cfg.Topics
	client *kafkaconn.Client
	state  *kafkastate.State
	// followed also holds the revisions that Follow has yet to pass. Only its goroutine uses it.
	followed *kafkastate.State
	// retention is the shortest of those topics that existed and would tell at Open.
	retention time.Duration
}

// Open connects. The server lasts no longer than ctx.
func Open(ctx context.Context, cfg Config) (*Server, error) {
	client, err := kafkaconn.Dial(ctx, cfg.Cluster)
	if err != nil {
		return nil, err
	}
	s := &Server{cfg: cfg, client: client, state: kafkastate.New(client, cfg.StateTopic)}
	for _, t := range cfg.Topics {
		s.names = append(s.names, t.Name)
		settings, _ := client.Settings(t.Name) // The account need not be allowed to ask.
		millis, _ := strconv.ParseInt(settings["retention.ms"], 10, 64)
		if limit := time.Duration(millis) * time.Millisecond; limit > 0 && (s.retention == 0 || limit < s.retention) {
			s.retention = limit
		}
	}
	return s, nil
}

// Close ends the server's connections.
func (s *Server) Close() { s.client.HangUp() }

// Definition implements source.Topics.
func (s *Server) Definition(ctx context.Context, table string) (*schema.Table, error) {
	name := s.names[slices.IndexFunc(s.cfg.Topics, func(t Topic) bool { return t.Table == table })]
	if err := s.state.Refresh(ctx); err != nil {
		return nil, err
	}
	found, err := s.client.Topics(name)
	if last, ok := s.state.Latest(name); ok && last.TopicID == found[name].ID {
		return last.Table, err
	}
	return nil, err
}

// Revision implements source.Topics, for one that Follow is delivering.
func (s *Server) Revision(g position.GTID) source.Revision {
	t := s.cfg.Topics[slices.IndexFunc(s.names, func(name string) bool { return position.Revisions(name) == g.Origin })]
	r := s.followed.History(t.Name).At(g.Number)
	return source.Revision{Table: t.Table, Change: r.Change, Session: r.Session}
}

// Observe implements source.Topics. It reads the state before the offsets. So a
// record beyond them whose epoch is below the claim came from a writer that had been
// replaced, and its successor publishes that change again.
func (s *Server) Observe(ctx context.Context) (source.Observation, error) {
	if err := s.state.Refresh(ctx); err != nil {
		return source.Observation{}, err
	}
	topics, err := s.describe()
	if err != nil {
		return source.Observation{}, err
	}
	o := source.Observation{Retention: s.retention}
	for name, t := range topics {
		o.Executed.Add(position.TopicID(name, t.ID))
		o.Executed.Add(position.GTID{Origin: position.Revisions(name), Number: s.state.History(name).Len})
		claim, _ := position.Stamp(s.state.Owner([]string{name}).Epoch, 0) // One that is too large stops Follow.
		for number := range t.Partitions {
			o.Stamps.Add(position.GTID{Origin: position.Stamps(name, number), Number: claim})
		}
	}
	err = s.outlastMoves(ctx, s.client, func() error { return s.addEnds(&o.Executed, topics) })
	o.Clock = time.Now()
	return o, err
}

// describe fails unless every topic exists.
func (s *Server) describe() (map[string]kafkaconn.Topic, error) {
	topics, err := s.client.Topics(s.names...)
	if err != nil {
		return nil, err
	}
	for _, name := range s.names {
		if _, ok := topics[name]; !ok {
			return nil, fault.Problem{Where: "topic " + name, What: "it has been deleted",
				Fix: fmt.Sprintf("`syncer recopy` the pipeline that publishes it, and then `syncer recopy %s`", s.cfg.Pipeline)}
		}
	}
	return topics, nil
}

// addEnds asks each leader once where its partitions end.
func (s *Server) addEnds(ends *position.Set, topics map[string]kafkaconn.Topic) error {
	requests := map[*sarama.Broker]*sarama.OffsetRequest{}
	for name, t := range topics {
		for number := range t.Partitions {
			leader, err := s.client.Leader(name, number)
			if err != nil {
				return err
			}
			if requests[leader] == nil {
				requests[leader] = sarama.NewOffsetRequest(s.client.Config().Version)
			}
			requests[leader].AddBlock(name, number, sarama.OffsetNewest, 1)
		}
	}
	for leader, request := range requests {
		reply, err := leader.GetAvailableOffsets(request)
		if err != nil {
			return err
		}
		for name, partitions := range reply.Blocks {
			for number, block := range partitions {
				if block.Err != sarama.ErrNoError {
					return block.Err
				}
				ends.Add(position.GTID{Origin: position.Partition(name, number), Number: block.Offset})
			}
		}
	}
	return nil
}
