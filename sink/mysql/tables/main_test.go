package tables

import (
	"fmt"
	"testing"

	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlschema"
	"syncer/internal/testbed/mysqltest"
	"syncer/route"
	"syncer/schema"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// setOf returns the Set of the databases, reached as the product reaches them.
func setOf(t *testing.T, dbs ...*mysqltest.DB) *Set {
	t.Helper()
	set := new(Set)
	for _, db := range dbs {
		endpoint, err := mysqlconn.ParseEndpoint(db.DSN, mysqlconn.Options{})
		must(t, err)
		pool := endpoint.Pool()
		t.Cleanup(func() { _ = pool.Close() })
		set.Databases = append(set.Databases, Database{db.Name, pool})
	}
	return set
}

func describe(t *testing.T, d Database, table string) *schema.Table {
	t.Helper()
	def, err := mysqlschema.Describe(t.Context(), d.Pool, d.Name, table)
	must(t, err)
	if def == nil {
		t.Fatalf("there is no table %s.%s", d.Name, table)
	}
	return def
}

// spread returns shards t_0, t_1 and so on, dealt out to the databases.
func spread(shards, databases int) []route.Shard {
	all := make([]route.Shard, shards)
	for i := range all {
		all[i] = route.Shard{Database: i % databases, Table: fmt.Sprint("t_", i)}
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
