package table

import (
	"context"

	"syncer/internal/ddl"
	"syncer/schema"
	"syncer/schema/statement"
	"syncer/source"
)

// newDDL returns what follows the schema changes of a table whose origins are known.
func (t *Table) newDDL(trials ddl.Trials, indexing schema.Indexing) *ddl.Table {
	ask := oracle{Trials: trials}
	var names []statement.Name
	for _, o := range t.Origins {
		names, ask.origins = append(names, statement.Name(o.Place)), append(ask.origins, site{&o.Stream.Open, o.Place})
	}
	if t.Link != nil {
		names = []statement.Name{{Table: t.Link.Topic}}
	}
	for shard := range t.Shards {
		if l := t.Lane(shard); l.Open != nil {
			ask.targets = append(ask.targets, site{&l.Open, t.TargetPlace(shard)})
		}
	}
	return &ddl.Table{Name: t.Name, Origins: names, Transform: t.Transform, Layout: t.Target.Layout, Indexing: indexing,
		Oracle: ask, Appends: t.lanes[0].Unfolded}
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
