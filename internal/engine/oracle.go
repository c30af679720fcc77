package engine

import (
	"context"

	"syncer/internal/ddl"
	"syncer/schema"
	"syncer/schema/statement"
	"syncer/source"
)

// newDDL returns what follows the schema changes of a table whose origins are known.
func (f *Flow) newDDL(t *table, indexing schema.Indexing) *ddl.Table {
	ask := oracle{Trials: f.ends.Tables}
	var names []statement.Name
	for _, o := range t.origins {
		names, ask.origins = append(names, statement.Name(o.Place)), append(ask.origins, site{&o.stream.Open, o.Place})
	}
	if t.link != nil {
		names = []statement.Name{{Table: t.link.Topic}}
	}
	for shard := range t.shards {
		if l := f.laneOf(t, shard); l.Open != nil {
			ask.targets = append(ask.targets, site{&l.Open, f.targetPlace(t, shard)})
		}
	}
	return &ddl.Table{Name: t.name, Origins: names, Transform: t.transform, Layout: t.target.Layout, Indexing: indexing,
		Oracle: ask, Appends: f.lanes.Unfolded()}
}

// oracle lets package ddl ask the pipeline's servers about one table.
type oracle struct {
	ddl.Trials
	origins []site
	targets []site // none in a store that has no definitions
}

// site is a shard table, and the way to its server.
type site struct {
	open  *source.Opener
	place source.Place
}

func (s site) describe(ctx context.Context, readers *source.Readers) (*schema.Table, error) {
	reader, err := readers.Get(ctx, s.open)
	if err != nil {
		return nil, err
	}
	return reader.Describe(ctx, s.place)
}

func (o oracle) Describe(ctx context.Context, shard int) (*schema.Table, error) {
	var readers source.Readers
	defer readers.Close()
	return o.origins[shard].describe(ctx, &readers)
}

func (o oracle) Targets(ctx context.Context) (defs []*schema.Table, err error) {
	var readers source.Readers
	defer readers.Close()
	for _, target := range o.targets {
		def, err := target.describe(ctx, &readers)
		if err != nil {
			return nil, err
		}
		if def != nil {
			defs = append(defs, def)
		}
	}
	return defs, nil
}
