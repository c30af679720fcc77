package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"syncer/change"
	"syncer/internal/config"
	"syncer/internal/ddl"
	"syncer/internal/engine/notes"
	"syncer/internal/engine/place"
	"syncer/position"
	"syncer/schema"
	"syncer/sink"
	"syncer/source"
	"syncer/transform"
)

// Chained is a source store that other pipelines feed.
type Chained struct {
	source.Topics
	// Origins has the servers of each MySQL store at the head of a table's chain.
	Origins map[*config.Store][]Source
}

// chain makes one source of topics and the origins behind them: the stream comes
// from the topics, and windows read the origins. It implements source.Server.
type chain struct {
	source.Topics
	flow    *Flow
	servers map[*config.Store][]*stream // of the origins; nothing follows them
	sites   map[source.Place]site
	// feeders write the topics, and heads read the origins. One pipeline can be both.
	feeders, heads []*config.Pipeline
}

// site is where a shard of an origin really is. The flow knows it by a place that
// names its store and database entry, since two servers can have equal names.
type site struct {
	server *stream
	place  source.Place
}

// link is what a table has of its chain.
type link struct {
	topic string
	head  *config.Pipeline
	// scattered says that the changes to one row can come from several partitions.
	scattered bool
	// shapes is the state of the origin's definitions that windows know. The monitor guards it.
	shapes shapeState
}

func (f *Flow) newChain(ends *Chained) Source {
	c := &chain{Topics: ends.Topics, flow: f, servers: map[*config.Store][]*stream{}, sites: map[source.Place]site{}}
	for store, sources := range ends.Origins {
		for _, src := range sources {
			c.servers[store] = append(c.servers[store], &stream{Source: src, id: src.Databases[0]})
		}
	}
	f.chain = c
	return Source{Server: c, Name: f.cfg.Pipeline.From.Name, Databases: []int{0},
		Open:     c.opener(func(s *stream) *source.Opener { return &s.Open }),
		OpenBulk: c.opener(func(s *stream) *source.Opener { return &s.OpenBulk })}
}

// attach gives a table the shards of its origin, and the way from their rows to the target's.
func (c *chain) attach(t *table, s *stream) {
	p := c.flow.cfg.Pipeline
	feeders := p.Feeders(t.name)
	t.link = &link{topic: p.From.Layout(t.name).Shards()[0].Table, head: p.Head(t.name), scattered: p.From.Keyed(t.name) != ""}
	for _, feeder := range feeders {
		t.fromOrigin = t.fromOrigin.After(transformOf(feeder, t.name))
	}
	c.feeders, c.heads = including(c.feeders, feeders[0]), including(c.heads, t.link.head)

	store := t.link.head.From
	shards := store.Layout(t.name).Shards()
	if store.Layout(t.name).Broadcast() {
		shards = shards[:1]
	}
	for i, shard := range shards {
		db, servers := store.MySQL[shard.Database], c.servers[store]
		place := source.Place{Database: store.Name + "/" + db.Name, Table: shard.Table}
		c.sites[place] = site{servers[slices.IndexFunc(servers, func(s *stream) bool { return slices.Contains(s.Databases, shard.Database) })],
			source.Place{Database: db.Endpoint.Database(), Table: shard.Table}}
		t.origins = append(t.origins, &origin{Shard: source.Shard{Place: place, Of: t.name, Index: i}, stream: s})
	}
	t.copies[s] = notes.NewCursor(notes.CopyJob(s.id), t.name)
}

func transformOf(p *config.Pipeline, table string) *transform.Transform {
	return p.Tables[slices.IndexFunc(p.Tables, func(t config.Table) bool { return t.Name == table })].Transform
}

func including(pipelines []*config.Pipeline, p *config.Pipeline) []*config.Pipeline {
	if slices.Contains(pipelines, p) {
		return pipelines
	}
	return append(pipelines, p)
}

// Estimate implements source.Server.
func (c *chain) Estimate(ctx context.Context, places []source.Place) (map[source.Place]int64, error) {
	asked := map[*stream][]source.Place{}
	for _, place := range places {
		at := c.sites[place]
		asked[at.server] = append(asked[at.server], at.place)
	}
	answers := map[*stream]map[source.Place]int64{}
	for server, places := range asked {
		var err error
		if answers[server], err = server.Estimate(ctx, places); err != nil {
			return nil, err
		}
	}
	sizes := make(map[source.Place]int64, len(places))
	for _, place := range places {
		sizes[place] = answers[c.sites[place].server][c.sites[place].place]
	}
	return sizes, nil
}

// Locale implements source.Server. Had a change depended on its time zone, the
// feeder would have copied again instead of passing it on.
func (*chain) Locale(context.Context, string, time.Time) (source.Locale, error) {
	return source.Locale{FixedZone: true}, nil
}

// define returns the table's only source definition: the topic's.
func (c *chain) define(ctx context.Context, t *table) ([]*schema.Table, error) {
	def, err := c.Definition(ctx, t.name)
	if def == nil && err == nil {
		err = errNotYet
	}
	return []*schema.Table{def}, err
}

// rebase moves a checkpoint to now in the topics of the tables that begin a copy, so
// that none depends on records that may be gone. It drops the topics of other tables than these.
func (c *chain) rebase(stored, now position.Checkpoint, begun []*table) position.Checkpoint {
	var done position.Set
	id := c.flow.streams[0].id
	for _, t := range c.flow.tables {
		from := stored
		if slices.Contains(begun, t) {
			from = now
		}
		done = done.Union(from[id].Done.OfTopic(t.link.topic))
	}
	return position.Checkpoint{id: {Done: done}}
}

// revision returns the event that a transaction stands for, unless its table has
// taken notice of it. If the feeder began a new copy, it ends the flow for one too.
func (c *chain) revision(ctx context.Context, s *stream, txn *change.Transaction) ([]event, error) {
	f, r := c.flow, c.Revision(txn.GTID)
	t := f.table(r.Table)
	var noticed bool
	if f.do(func() { noticed = !t.follows(s, txn.GTID) || t.note.Followed[s.id] == txn.GTID }); noticed {
		return nil, nil
	}
	if r.Change == nil {
		return nil, f.copyAgain(ctx, []*table{t}, fmt.Sprintf("pipeline %s has begun a new copy of %s", f.cfg.Pipeline.Feeders(t.name)[0].Name, t.name))
	}
	id := txn.GTID.String()
	locale, err := s.Locale(ctx, r.Session.Offset, r.Session.Time)
	e := ddl.Event{ID: id, Revision: r.Change, Session: r.Session, FixedZone: locale.FixedZone, Decision: f.decision(id)}
	return []event{{e, t, txn.Statements[0]}}, err
}

// replace stages a change whose earlier row is not known, and so may be in any shard.
func (s *stage) replace(p *plan, c *change.Change, ordinal int) error {
	now, err := p.Place(&s.scratch, c.After)
	if err != nil {
		return err
	}
	for shard := range p.table.shards {
		if now.Row == nil || now.Shard != shard && now.Shard != place.EveryShard {
			s.moves = append(s.moves, move{p, c.Shard, ordinal, nil, place.Placed{Key: c.Replaces, Shard: shard}})
		}
	}
	if now.Row != nil {
		s.moves = append(s.moves, move{p, c.Shard, ordinal, nil, now})
	}
	return nil
}

// respellable reports whether MySQL can take keys of different bytes for one, as it does
// "a" and "A". Their records go to different partitions, and so have no order.
func respellable(shape *change.Table, def *schema.Table) bool {
	return def.Key().HasPrefix() || slices.ContainsFunc(shape.Key, func(column int) bool {
		kind := shape.Columns[column].Kind
		return kind == change.Text || kind == change.Float || kind == change.Double
	})
}

// doubtOrder has a key repaired if a write to it may not be its last. A delete from one
// partition can overtake the insert from another that followed it. And while the origin's
// shards are altered one by one, the writes to a key can be in groups of several shapes.
func (f *Flow) doubtOrder(t *table, g *sink.Group, key change.Row, deletes bool) {
	batch := f.laneOf(t, g.Shard).open
	if t.link != nil && (deletes && t.link.scattered || len(t.shapes) > 1 && batch.Elsewhere(g, key)) {
		batch.Doubt(sink.Doubt{Table: t.name, Shard: g.Shard, Key: slices.Clone(key)})
	}
}
