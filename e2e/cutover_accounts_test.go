package e2e

import (
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestSwitchFromMySQL80To9WithTheManualsPrivileges(t *testing.T) {
	var sides [2]shardSet
	for i, version := range []testbed.Options{{Version: testbed.MySQL80}, {Version: testbed.MySQL9}} {
		version.Flags = []string{"--log-bin-trust-function-creators"}
		server := mysqltest.Own(t, version)
		asRoot(t, server, "CREATE USER mover; GRANT REPLICATION SLAVE, REPLICATION CLIENT, PROCESS, XA_RECOVER_ADMIN ON *.* TO mover;"+
			"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP ON _syncer.* TO mover")
		for range 1 + i {
			db := mysqltest.NewDB(t, server)
			db.Exec(t, "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, TRIGGER ON "+db.Name+".* TO mover")
			db.DSN = strings.Replace(db.DSN, "root", "mover", 1)
			sides[i].databases, sides[i].shards = append(sides[i].databases, db), 1+i
		}
	}
	sides[oldSide].load(t, 50, 1)
	c := &crossing{sides: sides, file: syncertest.File(t, "stores: {old: %s, new: %s}\npipelines: {move: {from: old, to: new, tables: [orders, regions], %s}}\n",
		sides[oldSide].store(), sides[newSide].store("regions: {route: broadcast}"), eagerly)}
	c.run(t, oldSide, "CREATE TABLE regions (id INT PRIMARY KEY)")
	c.start(t).openShop(t)
	c.switchTo(t, newSide)
	regions := testbed.Comparison{Sources: sides[oldSide].databases[0].Tables("regions")}
	for _, db := range sides[newSide].databases {
		db.Exec(t, "INSERT INTO regions VALUES (1)")
		regions.Shards = append(regions.Shards, db.Table("regions"))
	}
	c.switchTo(t, oldSide)
	c.run(t, oldSide, "INSERT INTO regions VALUES (2)")
	c.wantOpen(t, oldSide)
	c.wantEverything(t)
	mysqltest.WantEqual(t, regions)
}
