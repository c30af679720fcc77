package ends

import (
	"syncer/internal/ddl"
	"syncer/internal/engine"
	"syncer/internal/engine/lane"
	"syncer/internal/searchspec"
	"syncer/sink/elastic"
)

func (c *connection) connectIndexes() error {
	p, store := c.pipeline, c.pipeline.To.Search.Store
	store.Indexes = map[string]searchspec.Index{}
	for _, t := range p.Tables {
		store.Indexes[t.Name] = p.To.Search.Indexes[t.Name]
	}
	s, err := elastic.Open(elastic.Config{Pipeline: p.Name, Store: store, Log: c.cfg.Log})
	if err != nil {
		return err
	}
	c.closers = append(c.closers, s.Close)
	c.ends.Targets = []lane.Target{{Lane: c.ledgerLane(s), Name: p.To.Name, Mirror: s, Tables: s.Existing}}
	c.ends.Tables = indexes{s, c.originTrials()}
	return nil
}

type indexes struct {
	*elastic.Sink
	ddl.Trials
}

var _ engine.Rebuilder = indexes{}
