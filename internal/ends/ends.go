// Package ends connects the two stores of a pipeline for the engine. It is the one
// place that chooses sources and sinks, and of the product only cmd/syncer imports it.
package ends

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/engine/lane"
	"syncer/internal/mysqlconn"
	"syncer/route"
	mysqlsink "syncer/sink/mysql"
	"syncer/sink/mysql/tables"
	"syncer/source"
	mysqlsource "syncer/source/mysql"
)

// Connector returns the way to reach the stores of an attempt. Each call of it finds the
// primaries anew. Between two MySQL stores it needs only cfg.Pipeline.
func Connector(cfg engine.Config) engine.Connector {
	return func(ctx context.Context) (*engine.Ends, error) {
		c := &connection{pipeline: cfg.Pipeline, cfg: cfg}
		c.ends = engine.Ends{Busy: c.busy, Close: c.close, TargetServers: c.targetServers}
		err := c.connectSources(ctx)
		if err == nil {
			err = c.connectTargets(ctx)
		}
		if err != nil {
			c.close()
			return nil, err
		}
		return &c.ends, nil
	}
}

type connection struct {
	pipeline *config.Pipeline
	cfg      engine.Config
	ends     engine.Ends
	servers  []mysqlsource.Server // one for each login, so that its databases share a pool
	closers  []func()             // called last to first
	// The copy rests while one of read is busy or one of replicas lags.
	read, replicas []mysqlsource.Server
}

func (c *connection) close() {
	for _, closer := range slices.Backward(c.closers) {
		closer()
	}
	for _, server := range c.servers {
		_ = server.Pool.Close() // Nothing is pending on a pool.
	}
}

func (c *connection) server(endpoint mysqlconn.Endpoint) mysqlsource.Server {
	for _, server := range c.servers {
		if server.Endpoint.SameLogin(endpoint) {
			return server
		}
	}
	c.servers = append(c.servers, mysqlsource.Server{Endpoint: endpoint, Pool: endpoint.Pool()})
	return c.servers[len(c.servers)-1]
}

func (c *connection) watchReplicas(db config.Database) {
	if c.pipeline.Copy.MaxReplicaLag == 0 {
		return
	}
	for _, endpoint := range db.Replicas {
		replica := c.server(endpoint)
		if !slices.ContainsFunc(c.replicas, func(s mysqlsource.Server) bool { return s.Pool == replica.Pool }) {
			c.replicas = append(c.replicas, replica)
		}
	}
}

// group gathers a store's databases by server. A server is read with the account
// of its first database.
func (c *connection) group(ctx context.Context, store *config.Store) (sources []source.Host, primaries []mysqlsource.Server, err error) {
	byIdentity := map[string]int{}
	for i, db := range store.MySQL {
		endpoint, err := db.Endpoint.Resolve(ctx)
		if err != nil {
			return nil, nil, err
		}
		primary := c.server(endpoint)
		identity, err := primary.Identity(ctx)
		if err != nil {
			return nil, nil, err
		}
		if known, ok := byIdentity[identity]; ok {
			sources[known].Databases = append(sources[known].Databases, i)
			continue
		}
		byIdentity[identity] = len(sources)
		sources = append(sources, source.Host{Server: primary, Name: db.Name, Databases: []int{i}, Open: primary.Open})
		primaries = append(primaries, primary)
	}
	return sources, primaries, nil
}

func (c *connection) targetServers(ctx context.Context) ([]source.Host, error) {
	servers, _, err := c.group(ctx, c.pipeline.To)
	return servers, err
}

func (c *connection) connectSources(ctx context.Context) (err error) {
	if c.pipeline.From.Kafka != nil {
		return c.connectChain(ctx)
	}
	c.ends.Sources, err = c.readable(ctx, c.pipeline.From)
	return err
}

// readable returns the servers of a MySQL store that the pipeline copies from.
func (c *connection) readable(ctx context.Context, store *config.Store) ([]source.Host, error) {
	sources, primaries, err := c.group(ctx, store)
	for i, primary := range primaries {
		bulk := primary
		if c.pipeline.Copy.FromReplica {
			bulk = c.server(store.MySQL[sources[i].Databases[0]].Replicas[0])
		}
		if c.pipeline.Copy.MaxThreadsRunning > 0 {
			c.read = append(c.read, bulk)
		}
		sources[i].OpenBulk = func(ctx context.Context) (source.Reader, error) { return bulk.OpenReplicaOf(ctx, primary) }
	}
	for _, db := range store.MySQL {
		c.watchReplicas(db)
	}
	return sources, err
}

func (c *connection) connectTargets(ctx context.Context) error {
	if c.pipeline.To.Search != nil {
		return c.connectIndexes()
	}
	if c.pipeline.To.Kafka != nil {
		return c.connectTopics(ctx)
	}
	shards := map[string][]route.Shard{}
	for _, table := range c.pipeline.Tables {
		shards[table.Name] = c.pipeline.Shards(c.pipeline.To, table)
	}
	set, gates := new(tables.Set), map[*sql.DB]*mysqlsink.Gate{}
	for _, db := range c.pipeline.To.MySQL {
		endpoint, err := db.Endpoint.Resolve(ctx)
		if err != nil {
			return err
		}
		server := c.server(endpoint)
		c.watchReplicas(db)
		gates[server.Pool] = cmp.Or(gates[server.Pool], mysqlsink.NewGate())
		l := mysqlsink.NewLane(mysqlsink.Config{Pipeline: c.pipeline.Name, Name: c.pipeline.LaneName(c.pipeline.To),
			Endpoint: endpoint, Pool: server.Pool, Gate: gates[server.Pool], Shards: shards})
		c.closers = append(c.closers, l.Close)
		set.Databases = append(set.Databases, tables.Database{Name: endpoint.Database(), Pool: server.Pool})
		c.ends.Targets = append(c.ends.Targets, lane.Target{Lane: l, Name: db.Name, Database: endpoint.Database(), Open: server.Open, Tables: l.Tables,
			ReadWith: slices.IndexFunc(set.Databases, func(d tables.Database) bool { return d.Pool == server.Pool })})
	}
	c.ends.Tables = set
	return nil
}

func (c *connection) busy(ctx context.Context) (string, error) {
	policy := c.pipeline.Copy
	for _, server := range c.read {
		if reason, err := server.Overloaded(ctx, policy.MaxThreadsRunning); reason != "" || err != nil {
			return reason, err
		}
	}
	for _, replica := range c.replicas {
		if reason, err := replica.Lagging(ctx, policy.MaxReplicaLag); reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}
