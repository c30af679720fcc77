package config

import (
	"fmt"
)

// Feeders returns the pipelines through which a table's rows reach the Kafka store
// that p reads, nearest first. The last reads the table's origin. It is empty if p reads MySQL.
func (p *Pipeline) Feeders(table string) []*Pipeline {
	var feeders []*Pipeline
	for p.From.Kafka != nil && p.From.publishers[table] != nil {
		p = p.From.publishers[table]
		feeders = append(feeders, p)
	}
	return feeders
}

// Head returns the pipeline that reads a table from its origin, which may be p.
func (p *Pipeline) Head(table string) *Pipeline {
	if feeders := p.Feeders(table); len(feeders) > 0 {
		return feeders[len(feeders)-1]
	}
	return p
}

// reading is a table that a pipeline takes from a Kafka store.
type reading struct {
	pipeline *Pipeline
	table    string
	at       node
}

// chain notes what a pipeline's table has to do with Kafka.
func (l *links) chain(p *Pipeline, table Table, at node) {
	if table.Indexes != nil && p.To.Name != "" && len(p.To.MySQL) == 0 {
		at.problem("only a table in MySQL has indexes", "remove indexes")
	}
	if p.From.Kafka != nil {
		l.readings = append(l.readings, reading{p, table.Name, at})
	}
	// A pipeline that would close a cycle is reported, and left out so that every chain ends.
	if p.To.Kafka != nil && l.path(p.To.Name, p.From.Name, map[string]bool{}) == nil {
		if p.To.publishers == nil {
			p.To.publishers = map[string]*Pipeline{}
		}
		p.To.publishers[table.Name] = p
	}
}

// checkChains runs once every pipeline has been read.
func (l *links) checkChains() {
	for _, r := range l.readings {
		from, origin := r.pipeline.From.Name, r.pipeline.Head(r.table).From
		if l.writers[storeTable{from, r.table}] == "" {
			r.at.problem(fmt.Sprintf("no pipeline writes %s to store %s, so it has no origin to be copied from and compared with", r.table, from),
				fmt.Sprintf("add one, as in publish: {from: STORE, to: %s, tables: [%s]}", from, r.table))
		}
		for _, db := range origin.MySQL {
			if r.pipeline.Copy.FromReplica && len(db.Replicas) == 0 {
				r.at.problem(fmt.Sprintf("it is copied from store %s, whose database %s lists no replicas", origin.Name, db.Name),
					`write that entry as {dsn: "…", replicas: ["…"]}, or remove from_replica`)
			}
		}
	}
}
