package preflight

import (
	"slices"

	"syncer/internal/config"
	"syncer/internal/mysqlschema"
	"syncer/schema"
)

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
