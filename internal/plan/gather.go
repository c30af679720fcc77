package plan

import (
	"context"
	"fmt"

	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/sample"
	"syncer/schema"
	"syncer/transform"
)

// Make reads the sources, one statement at a time.
func Make(ctx context.Context, file *config.File, limits Limits) (Report, error) {
	g := &gatherer{file: file, limits: limits}
	defer g.close()
	report := Report{Tables: []*Table{}}
	for _, p := range file.Pipelines {
		if len(p.To.MySQL) == 0 {
			continue
		}
		for _, t := range p.Tables {
			table, err := g.table(ctx, p, t)
			if err != nil {
				return report, fmt.Errorf("pipeline %s, table %s: %w", p.Name, t.Name, err)
			}
			report.Tables = append(report.Tables, table)
		}
	}
	return report, nil
}

type gatherer struct {
	file   *config.File
	limits Limits
	links  []link
}

// link is a server, and the login that it was reached with.
type link struct {
	endpoint mysqlconn.Endpoint
	server   *sample.Server
}

func (g *gatherer) close() {
	for _, l := range g.links {
		l.server.Close()
	}
}

func (g *gatherer) connect(ctx context.Context, endpoint mysqlconn.Endpoint) (*sample.Server, error) {
	for _, l := range g.links {
		if l.endpoint.SameLogin(endpoint) {
			return l.server, nil
		}
	}
	primary, err := endpoint.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	server, err := sample.Connect(ctx, primary)
	if err == nil {
		g.links = append(g.links, link{endpoint, server})
	}
	return server, err
}

// path is the way that a table's rows take from where they are now.
type path struct {
	head       *config.Pipeline // it reads the store that has them
	transforms []*transform.Transform
}

// trace goes up the chain of pipelines, past Kafka and tables that are yet to be created.
func (g *gatherer) trace(ctx context.Context, p *config.Pipeline, t config.Table) (path, error) {
	way := path{p, []*transform.Transform{t.Transform}}
	if len(p.From.MySQL) > 0 {
		if _, table, err := g.describe(ctx, p, t.Name, 0); err != nil || table.Def != nil {
			return way, err
		}
	}
	if feeder, fed := g.file.Writer(p.From, t.Name); feeder != nil {
		way, err := g.trace(ctx, feeder, fed)
		return path{way.head, append(way.transforms, t.Transform)}, err
	}
	return way, absent(p.From, t.Name, 0)
}

func absent(store *config.Store, table string, shard int) error {
	return fault.Problem{Where: "store " + store.Name, What: store.Layout(table).Shards()[shard].Table + " does not exist", Fix: "see `syncer check`"}
}

// describe gives no definition for a source shard that does not exist.
func (g *gatherer) describe(ctx context.Context, p *config.Pipeline, table string, number int) (*sample.Server, sample.Table, error) {
	shard := p.From.Layout(table).Shards()[number]
	endpoint := p.From.MySQL[shard.Database].Endpoint
	if p.Copy.FromReplica {
		endpoint = p.From.MySQL[shard.Database].Replicas[0]
	}
	server, err := g.connect(ctx, endpoint)
	if err != nil {
		return nil, sample.Table{}, err
	}
	t, err := server.Describe(ctx, endpoint.Database(), shard.Table)
	return server, t, err
}

func (g *gatherer) table(ctx context.Context, p *config.Pipeline, t config.Table) (*Table, error) {
	way, err := g.trace(ctx, p, t)
	if err != nil {
		return nil, err
	}
	from := way.head.From
	sources := from.Layout(t.Name).Shards()
	if from.Layout(t.Name).Broadcast() {
		sources = sources[:1]
	}
	sum := newTally(p.To.Layout(t.Name), places(p.To, t.Name))
	homes := places(from, t.Name)
	var def *schema.Table
	for number := range sources {
		server, source, err := g.describe(ctx, way.head, t.Name, number)
		if err != nil {
			return nil, err
		}
		if source.Def == nil {
			return nil, absent(from, t.Name, number)
		}
		var add func(sample.Run)
		if def, add, err = sum.from(homes[number], source.Def, t.Name, way.transforms); err != nil {
			return nil, err
		}
		method, err := sample.Read(ctx, server, source, g.limits.SampleRows/len(sources), add)
		if err != nil {
			return nil, err
		}
		sum.finishSource(method, source.Size)
	}
	table := sum.result(g.limits)
	table.Pipeline, table.Table, table.From, table.To = p.Name, t.Name, from.Name, p.To.Name
	review{Table: table, limits: g.limits, tally: sum, def: def, cutover: p.Cutover}.all()
	return table, nil
}

// place is where a shard is.
type place struct{ entry, server, database, table string }

func places(store *config.Store, table string) []place {
	var all []place
	for _, shard := range store.Layout(table).Shards() {
		db := store.MySQL[shard.Database]
		all = append(all, place{db.Name, db.Endpoint.Addr(), db.Endpoint.Database(), shard.Table})
	}
	return all
}
