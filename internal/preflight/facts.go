package preflight

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"syncer/internal/config"
	"syncer/internal/mysqlconn"
	"syncer/route"
	"syncer/schema"
)

// facts gives the server behind each database of a file.
type facts map[*config.Store][]site

// site is one database of a store.
type site struct {
	server   *server
	database string
	replicas []*server
}

// server is what one account saw of one server.
type server struct {
	endpoint mysqlconn.Endpoint
	err      error // why the rest is missing, if it is

	variables map[string]string
	account   string // quoted, as in GRANT
	grants    grants
	binlog    binlogStatus
	tables    map[place]*table // those the account can see in the file's databases; keys are folded
	begun     map[copyOf]*note
}

type binlogStatus struct {
	only, ignored []string // binlog-do-db and binlog-ignore-db
	replicating   bool
}

// place is the name of a physical table.
type place struct{ database, table string }

func (p place) String() string { return p.database + "." + p.table }
func (p place) quoted() string { return mysqlconn.QuoteName(p.database, p.table) }

// copyOf is a pipeline's table in one target database.
type copyOf struct{ pipeline, database, table string }

// note is what a copy that has begun says of how its rows were placed and made.
// Sample names one of its tables in that database.
type note struct{ layout, transform, sample string }

// table is a table or view that exists.
type table struct {
	view bool
	def  *schema.Table // nil if it was not needed or could not be read
	err  error         // why it could not be read

	// These are gathered only for a target table whose copy has not begun.
	hasRows   bool
	triggers  []string
	referrers []string // tables with a foreign key to this one
}

// shard is a physical table that a layout calls for.
type shard struct {
	place
	server *server
}

func (f facts) shards(store *config.Store, table string) []shard {
	if len(store.MySQL) == 0 {
		return nil
	}
	layout := store.Layout(table).Shards()
	shards := make([]shard, len(layout))
	for i, s := range layout {
		shards[i] = f[store][s.Database].shard(s)
	}
	return shards
}

// moving leaves out the shards that both of a pipeline's stores have.
func (f facts) moving(p *config.Pipeline, store *config.Store, table config.Table) (shards []shard) {
	if len(store.MySQL) == 0 {
		return nil
	}
	for _, s := range p.Shards(store, table) {
		shards = append(shards, f[store][s.Database].shard(s))
	}
	return shards
}

func (s site) shard(of route.Shard) shard { return shard{place{s.database, of.Table}, s.server} }

// found returns the shard's table, or nil if the account sees none.
func (s shard) found() *table { return s.server.tables[s.server.key(s.place)] }

func (s shard) begun(p *config.Pipeline, table string) bool {
	return s.server.begun[copyOf{p.Name, s.database, table}] != nil
}

// identity is equal for two names of one table, whatever addresses lead to them.
type identity struct {
	server string
	place
}

func (s shard) identity() identity {
	return identity{s.server.variables["server_uuid"], s.server.key(s.place)}
}

// fold spells a database or table name as the server compares it.
func (s *server) fold(name string) string {
	if s.number("lower_case_table_names") != 0 {
		return strings.ToLower(name)
	}
	return name
}

func (s *server) key(p place) place { return place{s.fold(p.database), s.fold(p.table)} }

func (s *server) on(variable string) bool { return s.variables[variable] == "ON" }

func (s *server) number(variable string) int {
	n, _ := strconv.Atoi(s.variables[variable])
	return n
}

// atLeast compares the server's version, such as 8.0.33-log, with a release.
func (s *server) atLeast(release ...int) bool {
	digits, _, _ := strings.Cut(s.variables["version"], "-")
	return slices.CompareFunc(strings.Split(digits, "."), release, func(part string, want int) int {
		n, _ := strconv.Atoi(part)
		return cmp.Compare(n, want)
	}) >= 0
}

func (s *server) supported() bool {
	version := s.variables["version"]
	return s.atLeast(8, 0, 22) && !strings.Contains(version, "MariaDB") && !strings.Contains(version, "TiDB")
}

// known reports whether the server's facts were gathered.
func (s *server) known() bool { return s.err == nil && s.supported() }

// may reports whether the account holds a privilege on a table. An empty table
// name asks for the whole database, and an empty place for the whole server.
func (s *server) may(privilege string, on place) bool {
	return s.grants.allow(privilege, s.key(on), !s.on("partial_revokes"))
}
