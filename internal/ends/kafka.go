package ends

import (
	"context"

	"syncer/internal/ddl"
	"syncer/internal/engine/lane"
	"syncer/sink/kafka"
	"syncer/sink/ledger"
	"syncer/sink/mysql/tables"
)

func (c *connection) connectTopics(ctx context.Context) error {
	p, store := c.pipeline, c.pipeline.To.Kafka
	topics := map[string]kafka.Topic{}
	for _, t := range p.Tables {
		topics[t.Name] = kafka.Topic{Name: p.To.Topic(t.Name), KeyColumn: store.Keys[t.Name]}
	}
	s, err := kafka.Open(ctx, kafka.Config{Pipeline: p.Name, Cluster: store.Cluster, StateTopic: store.StateTopic, Format: store.Format,
		Compression: store.Compression, NewTopics: store.NewTopics, Topics: topics, Log: c.cfg.Log})
	if err != nil {
		return err
	}
	c.closers = append(c.closers, s.Close)
	c.ends.Targets = []lane.Target{{Lane: c.ledgerLane(s), Name: p.To.Name, Unfolded: true, Mirror: s.Mirror(), Tables: s.Existing}}
	c.ends.Tables = struct {
		*kafka.Sink
		ddl.Trials
	}{s, c.originTrials()}
	return nil
}

// ledgerLane returns the only lane of a store that has no transactions.
func (c *connection) ledgerLane(w ledger.Writer) *ledger.Lane {
	l := ledger.NewLane(ledger.Config{Pipeline: c.pipeline.Name, Writer: w, Books: c.cfg.Books, DeadLetters: c.pipeline.DeadLetters, Log: c.cfg.Log})
	c.closers = append(c.closers, l.Close)
	return l
}

// originTrials tries DDL in the first database of the origin, which is the first server to be connected.
func (c *connection) originTrials() ddl.Trials {
	origin := c.servers[0]
	return tables.Temporary{Name: origin.Endpoint.Database(), Pool: origin.Pool}
}
