// Package chain makes one source of a Kafka store that other pipelines feed. The
// stream comes from its topics. Those hold changes and no rows, so windows read the
// origins, and the flows upstream relate what is read there to the topics.
package chain

import (
	"context"
	"slices"
	"sync"
	"time"

	"syncer/internal/config"
	"syncer/position"
	"syncer/source"
	"syncer/transform"
)

// Ends are a Kafka store and the origins of its tables, connected.
type Ends struct {
	source.Topics
	// Origins has the servers of each MySQL store at the head of a table's chain.
	Origins map[*config.Store][]source.Host
}

// Chain implements source.Server for one flow.
type Chain struct {
	source.Topics
	name  string
	owner Owner
	links []*Link
	sites map[source.Place]site
	// feeders write the topics, and heads read the origins. One pipeline can be both.
	feeders, heads []*config.Pipeline
	origins        map[*config.Store][]source.Host

	// reshaping guards each link's version. It is held until the owner has been told of
	// a new one, so that whoever finds the version known finds the windows void too.
	reshaping sync.Mutex
}

// Link is what one table has of a chain.
type Link struct {
	Topic  string
	Feeder string // the pipeline that writes it
	// Scattered says that the changes to one row can come from several partitions.
	Scattered bool
	// Origins are the table's shards at the head of the chain. Each names its store and
	// database entry, since two servers can have equal names.
	Origins []source.Place
	// Transform makes the topic's rows of the origin's. It is nil if they are the same.
	Transform *transform.Transform

	table   string
	head    *config.Pipeline
	version Version // of the origin's shapes that windows know
}

// site is where one of a Link's Origins really is.
type site struct {
	host  *source.Host
	place source.Place
}

// New returns the chain that leads to the tables of a pipeline.
func New(p *config.Pipeline, ends *Ends, owner Owner) *Chain {
	c := &Chain{Topics: ends.Topics, name: p.From.Name, owner: owner, origins: ends.Origins, sites: map[source.Place]site{}}
	for _, table := range p.TableNames() {
		c.links = append(c.links, c.newLink(p, table))
	}
	return c
}

func (c *Chain) newLink(p *config.Pipeline, table string) *Link {
	feeders, head := p.Feeders(table), p.Head(table)
	l := &Link{Topic: p.From.Topic(table), Feeder: feeders[0].Name, Scattered: p.From.Keyed(table) != "", table: table, head: head}
	for _, feeder := range feeders {
		l.Transform = l.Transform.After(feeder.Table(table).Transform)
	}
	c.feeders, c.heads = including(c.feeders, feeders[0]), including(c.heads, head)
	hosts := c.origins[head.From]
	for _, shard := range head.Origins(head.Table(table)) {
		db := head.From.MySQL[shard.Database]
		host := &hosts[slices.IndexFunc(hosts, func(h source.Host) bool { return h.Holds(shard.Database) })]
		place := source.Place{Database: head.From.Name + "/" + db.Name, Table: shard.Table}
		l.Origins, c.sites[place] = append(l.Origins, place), site{host, source.Place{Database: db.Endpoint.Database(), Table: shard.Table}}
	}
	return l
}

func including(pipelines []*config.Pipeline, p *config.Pipeline) []*config.Pipeline {
	if slices.Contains(pipelines, p) {
		return pipelines
	}
	return append(pipelines, p)
}

// Host returns the chain as the only server of the pipeline's source store.
func (c *Chain) Host() source.Host {
	return source.Host{Server: c, Name: c.name, Databases: []int{0},
		Open:     c.opener(func(h *source.Host) *source.Opener { return &h.Open }),
		OpenBulk: c.opener(func(h *source.Host) *source.Opener { return &h.OpenBulk })}
}

// Link returns that of one of the pipeline's tables.
func (c *Chain) Link(table string) *Link {
	return c.links[slices.IndexFunc(c.links, func(l *Link) bool { return l.table == table })]
}

// Feeders lists the pipelines that write the topics.
func (c *Chain) Feeders() []*config.Pipeline { return c.feeders }

// Estimate implements source.Server.
func (c *Chain) Estimate(ctx context.Context, places []source.Place) (map[source.Place]int64, error) {
	asked := map[*source.Host][]source.Place{}
	for _, place := range places {
		at := c.sites[place]
		asked[at.host] = append(asked[at.host], at.place)
	}
	answers := map[*source.Host]map[source.Place]int64{}
	for host, places := range asked {
		var err error
		if answers[host], err = host.Estimate(ctx, places); err != nil {
			return nil, err
		}
	}
	sizes := make(map[source.Place]int64, len(places))
	for _, place := range places {
		at := c.sites[place]
		sizes[place] = answers[at.host][at.place]
	}
	return sizes, nil
}

// Locale implements source.Server. Had a change depended on its time zone, the
// feeder would have copied again instead of passing it on.
func (*Chain) Locale(context.Context, string, time.Time) (source.Locale, error) {
	return source.Locale{FixedZone: true}, nil
}

// Rebase moves a stored position to now in the topics of the tables that begin a copy, so
// that none depends on records that may be gone. It drops the topics of no table of the pipeline.
func (c *Chain) Rebase(stored, now position.Set, begins func(table string) bool) (rebased position.Set) {
	for _, l := range c.links {
		from := stored
		if begins(l.table) {
			from = now
		}
		rebased = rebased.Union(from.OfTopic(l.Topic))
	}
	return rebased
}
