package preflight

import (
	"context"
	"slices"

	"syncer/internal/config"
	"syncer/internal/mysqlconn"
	"syncer/internal/parallel"
)

const parallelServers = 64

// survey is what must be learned from one server.
type survey struct {
	server    *server
	databases []string
	sources   []place
	targets   map[copyOf][]place
}

// surveys has one entry for each way that the file logs in to a server.
type surveys []*survey

func gather(ctx context.Context, file *config.File) facts {
	var all surveys
	found := facts{}
	for _, p := range file.Pipelines {
		all.plan(found, p)
	}
	for i, err := range parallel.All(len(all), parallelServers, func(i int) error { return all[i].run(ctx) }) {
		all[i].server.err = err
	}
	return found
}

func (all *surveys) plan(f facts, p *config.Pipeline) {
	for _, store := range []*config.Store{p.From, p.To} {
		if f[store] == nil {
			for _, db := range store.MySQL {
				f[store] = append(f[store], all.site(db.Endpoint))
			}
		}
		for i, db := range store.MySQL {
			if primary := &f[store][i]; usesReplicas(p, store) && primary.replicas == nil {
				for _, replica := range db.Replicas {
					primary.replicas = append(primary.replicas, all.site(replica).server)
				}
			}
		}
	}
	for _, t := range p.Tables {
		for _, source := range f.shards(p.From, t.Name) {
			s := all.of(source.server)
			s.sources = append(s.sources, source.place)
		}
		for _, target := range f.moving(p, p.To, t) {
			s, key := all.of(target.server), copyOf{p.Name, target.database, t.Name}
			s.targets[key] = append(s.targets[key], target.place)
		}
	}
}

func usesReplicas(p *config.Pipeline, store *config.Store) bool {
	return p.Copy.MaxReplicaLag > 0 || p.Copy.FromReplica && store == p.From
}

func (all *surveys) site(e mysqlconn.Endpoint) site {
	i := slices.IndexFunc(*all, func(s *survey) bool { return s.server.endpoint.SameLogin(e) })
	if i < 0 {
		i = len(*all)
		*all = append(*all, &survey{server: &server{endpoint: e}, targets: map[copyOf][]place{}})
	}
	s := (*all)[i]
	s.databases = append(s.databases, e.Database())
	return site{server: s.server, database: e.Database()}
}

func (all surveys) of(server *server) *survey {
	return all[slices.IndexFunc(all, func(s *survey) bool { return s.server == server })]
}

func (s *survey) run(ctx context.Context) (err error) {
	primary, err := s.server.endpoint.Resolve(ctx)
	if err != nil {
		return err
	}
	s.server.endpoint = primary
	conn, err := primary.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	r := reader{conn, s.server}
	if err := r.variables(ctx); err != nil || !s.server.supported() {
		return err
	}
	if err := r.account(ctx); err != nil {
		return err
	}
	if len(s.sources) > 0 {
		if err := r.binlog(ctx); err != nil {
			return err
		}
	}
	if len(s.targets) > 0 {
		if err := r.begun(ctx); err != nil {
			return err
		}
	}
	return s.readTables(ctx, r)
}

func (s *survey) readTables(ctx context.Context, r reader) error {
	if err := r.catalog(ctx, s.databases); err != nil {
		return err
	}
	var fresh []place
	for key, places := range s.targets {
		if s.server.begun[key] == nil {
			fresh = append(fresh, places...)
		}
	}
	if err := r.definitions(ctx, s.existing(slices.Concat(s.sources, fresh))); err != nil {
		return err
	}
	if fresh = s.existing(fresh); len(fresh) == 0 {
		return nil
	}
	if err := r.contents(ctx, fresh); err != nil {
		return err
	}
	return r.dependents(ctx, s.databases)
}

// existing returns, once each, the places that hold a table.
func (s *survey) existing(places []place) (found []place) {
	seen := map[place]bool{}
	for _, p := range places {
		p = s.server.key(p)
		if t := s.server.tables[p]; t != nil && !t.view && !seen[p] {
			seen[p], found = true, append(found, p)
		}
	}
	return found
}
