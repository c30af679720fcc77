package ends

import (
	"context"

	"syncer/internal/config"
	"syncer/internal/engine/chain"
	"syncer/source"
	"syncer/source/kafka"
)

// connectChain reaches a Kafka store to read, and the origin of each of its tables.
func (c *connection) connectChain(ctx context.Context) (err error) {
	p := c.pipeline
	cfg := kafka.Config{Pipeline: p.Name, Cluster: p.From.Kafka.Cluster, StateTopic: p.From.Kafka.StateTopic}
	origins := map[*config.Store][]source.Host{}
	for _, t := range p.Tables {
		cfg.Topics = append(cfg.Topics, kafka.Topic{Table: t.Name, Name: p.From.Topic(t.Name)})
		if store := p.Head(t.Name).From; origins[store] == nil {
			if origins[store], err = c.readable(ctx, store); err != nil {
				return err
			}
		}
	}
	topics, err := kafka.Open(ctx, cfg)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, topics.Close)
	c.ends.Chain = &chain.Ends{Topics: topics, Origins: origins}
	return nil
}
