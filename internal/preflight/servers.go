package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlschema"
	"syncer/schema"
)

// What the account needs; docs/mysql.md gives the same lists.
var (
	binlogPrivileges = []string{"REPLICATION SLAVE", "REPLICATION CLIENT"}
	targetPrivileges = []string{"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "INDEX"}
	statePrivileges  = slices.Concat(targetPrivileges, []string{"DROP"})
)

// reach reports a server whose facts are missing, and returns whether they are there.
// Absence is how grave it is if the server does not answer.
func (j *judgement) reach(store *config.Store, s *server, absence severity) bool {
	level, f := problem, flaw{fix: "correct the address, account or TLS settings in the pipeline file"}
	switch {
	case s.known():
		return true
	case s.err == nil:
		f = flaw{"version " + s.variables["version"] + " is not supported", "use MySQL 8.0.22 or later"}
	case fault.IsTransient(s.err):
		level, f = absence, flaw{s.err.Error(), "see that the server is up and that this machine can reach it"}
	default:
		f.what = s.err.Error()
	}
	j.about(level, scope(store), "server", s.endpoint.Addr())(f)
	return false
}

func (j *judgement) sourceServers(p *config.Pipeline) {
	readers := map[string]*server{} // a server is read with the account of its first database
	for i, at := range j.facts[p.From] {
		if s := at.server; j.reach(p.From, s, unreachable) {
			uuid := s.variables["server_uuid"]
			readers[uuid] = cmp.Or(readers[uuid], s)
			report := j.about(problem, scope(p.From), "server", s.endpoint.Addr())
			report(binlogSettings(s)...)
			report(binlogFilters(s, at.database)...)
			report(lacking(readers[uuid], binlogPrivileges, place{})...)
			report(unreadable(p, i, at)...)
			report(unreadable(p, i, site{server: readers[uuid], database: at.database})...)
		}
		j.replicas(p, p.From, i)
	}
	j.distinct(p.From)
}

// replicas judges those of one database. One that is down holds up a copy, and nothing else.
func (j *judgement) replicas(p *config.Pipeline, store *config.Store, database int) {
	primary := j.facts[store][database]
	for i, replica := range primary.replicas {
		if !usesReplicas(p, store) || !j.reach(store, replica, warning) {
			continue
		}
		report := j.about(problem, scope(store), "replica", replica.endpoint.Addr())
		if p.Copy.FromReplica && store == p.From && i == 0 {
			report(unreadable(p, database, site{server: replica, database: primary.database})...)
		}
		if p.Copy.MaxReplicaLag > 0 {
			report(lacking(replica, []string{"REPLICATION CLIENT"}, place{})...)
		}
	}
}

func binlogSettings(s *server) (flaws []flaw) {
	const reconnect = ", then have the application reconnect: open sessions keep the old value"
	for _, setting := range []struct{ name, want, fix string }{
		{"log_bin", "ON", "remove skip-log-bin and disable-log-bin from the server's options and restart it"},
		{"gtid_mode", "ON", "SET PERSIST enforce_gtid_consistency = ON, then SET PERSIST gtid_mode to OFF_PERMISSIVE, ON_PERMISSIVE and ON in turn, " +
			"each on every server of the replica set before the next"},
		{"binlog_format", "ROW", "SET PERSIST binlog_format = 'ROW'" + reconnect},
		{"binlog_row_image", "FULL", "SET PERSIST binlog_row_image = 'FULL'" + reconnect},
		{"binlog_row_metadata", "FULL", "SET PERSIST binlog_row_metadata = 'FULL'"},
	} {
		if got, exists := s.variables[setting.name]; exists && got != setting.want {
			flaws = append(flaws, flaw{fmt.Sprintf("%s is %s, need %s", setting.name, got, setting.want), setting.fix})
		}
	}
	if s.binlog.replicating && cmp.Or(s.variables["log_replica_updates"], s.variables["log_slave_updates"]) == "OFF" {
		flaws = append(flaws, flaw{"it is a replica with log_replica_updates OFF, so its binlog lacks what it replicates",
			"set log_replica_updates=ON in the server's options and restart it, or read from its primary"})
	}
	return flaws
}

// binlogFilters follows the server: a list of databases to log overrides one of databases to ignore.
func binlogFilters(s *server, database string) []flaw {
	listed := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return s.fold(name) == s.fold(database) })
	}
	switch {
	case len(s.binlog.only) > 0 && !listed(s.binlog.only):
		return []flaw{{"binlog-do-db keeps database " + database + " out of the binlog",
			"add binlog-do-db=" + database + " to the server's options and restart it"}}
	case len(s.binlog.only) == 0 && listed(s.binlog.ignored):
		return []flaw{{"binlog-ignore-db keeps database " + database + " out of the binlog",
			"remove binlog-ignore-db=" + database + " from the server's options and restart it"}}
	}
	return nil
}

// unreadable finds whether the account may not read some table in the source's database of that index.
func unreadable(p *config.Pipeline, database int, at site) []flaw {
	var tables []place
	for _, t := range p.Tables {
		for _, s := range p.From.Layout(t.Name).Shards() {
			if s.Database == database {
				tables = append(tables, at.shard(s).place)
			}
		}
	}
	if slices.ContainsFunc(tables, func(t place) bool { return !at.server.may("SELECT", t) }) {
		return lacking(at.server, []string{"SELECT"}, place{database: at.database})
	}
	return nil
}

// lacking finds the privileges missing on a database, or on the server. Its GRANT
// names all that are needed, because it hides any grant on a wider pattern.
func lacking(s *server, privileges []string, on place) []flaw {
	missing := slices.DeleteFunc(slices.Clone(privileges), func(privilege string) bool { return s.may(privilege, on) })
	if len(missing) == 0 {
		return nil
	}
	object := "*.*"
	if on.database != "" {
		object = mysqlconn.QuoteName(on.database) + ".*"
	}
	return []flaw{{
		fmt.Sprintf("account %s lacks %s on %s", s.account, strings.Join(missing, ", "), object),
		fmt.Sprintf("GRANT %s ON %s TO %s", strings.Join(privileges, ", "), object, s.account),
	}}
}

func (j *judgement) targetServers(p *config.Pipeline) {
	level, largest := problem, 0
	for _, t := range p.Tables {
		level = max(level, j.leniency(flow{p, t}))
	}
	for _, site := range j.facts[p.From] {
		largest = max(largest, site.server.number("max_allowed_packet"))
	}
	for i, site := range j.facts[p.To] {
		j.replicas(p, p.To, i)
		s := site.server
		if !j.reach(p.To, s, unreachable) {
			continue
		}
		report := j.about(problem, scope(p.To), "server", s.endpoint.Addr())
		report(lacking(s, targetPrivileges, place{database: site.database})...)
		report(lacking(s, statePrivileges, place{database: config.StateDatabase})...)

		// A pipeline that has begun outlasts a failover, and stops by itself at a row that does not fit.
		report = j.about(level, scope(p.To), "server", s.endpoint.Addr())
		if s.on("read_only") || s.on("innodb_read_only") {
			report(flaw{"it is read-only", "write to its primary, or if it is the primary, SET PERSIST read_only = OFF"})
		}
		if own := s.number("max_allowed_packet"); own < largest {
			report(flaw{fmt.Sprintf("max_allowed_packet is %d, below the source's %d, so a large row may not fit", own, largest),
				fmt.Sprintf("SET PERSIST max_allowed_packet = %d", largest)})
		}
	}
	j.distinct(p.To)
}

// distinct finds two entries of a store that lead to one database.
func (j *judgement) distinct(store *config.Store) {
	first := map[identity]string{}
	for i, site := range j.facts[store] {
		if !site.server.known() {
			continue
		}
		id, name := shard{place{database: site.database}, site.server}.identity(), store.MySQL[i].Name
		if other, taken := first[id]; taken {
			j.about(problem, scope(store), "database", name)(flaw{
				fmt.Sprintf("it is the same as database %s: both are %s on the server with UUID %s", other, site.database, id.server),
				"give each entry a database of its own; a server cloned from another needs a new auto.cnf"})
			continue
		}
		first[id] = name
	}
}

// probe judges whether the account may make the temporary table that reading a
// definition takes, in a database where it needs the other privileges too.
func (j *judgement) probe(f flow, store *config.Store, s shard, def *schema.Table, others []string) {
	const privilege = "CREATE TEMPORARY TABLES"
	database := place{database: s.database}
	if def == nil || !slices.ContainsFunc(def.Columns, mysqlschema.NeedsProbe) || s.server.may(privilege, database) {
		return
	}
	for _, lack := range lacking(s.server, append(slices.Clip(others), privilege), database) {
		lack.what += ", to read an ENUM or SET member of " + f.table.Name + " that shows a question mark"
		j.about(j.leniency(f), scope(store), "server", s.server.endpoint.Addr())(lack)
	}
}
