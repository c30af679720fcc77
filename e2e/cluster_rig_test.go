package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A trio is three members that move orders to shards under live writes. The
// table beat goes to every target database, and shows when changes flow.
type trio struct {
	memberSet
	from, to shardSet
	app      application
	beats    int
}

const trioFile = `
stores:
  old: %s
  new: %s
pipelines:
  move: {from: old, to: new, tables: [%s], copy: {rows_per_second: %d}}
`

func (c *trio) file(t *testing.T, tables string, copyRate int) string {
	return syncertest.File(t, trioFile, c.from.store(), c.to.store("beat: {route: broadcast}", "extra: {route: broadcast}"), tables, copyRate)
}

// newTrio loads the source and starts the application, but no member.
func newTrio(t *testing.T, rows int64, copyRate int, seed uint64) *trio {
	c := &trio{from: spread(t, 1, 0), to: spread(t, 4, 1, 1)}
	books := c.from.load(t, rows, seed)
	source := c.from.databases[0]
	asRoot(t, source.Server, fmt.Sprintf("CREATE TABLE `%s`.beat (id INT PRIMARY KEY, n INT); CREATE TABLE `%[1]s`.extra SELECT 7 AS id;"+
		"ALTER TABLE `%[1]s`.extra ADD PRIMARY KEY (id)", source.Name))
	c.app = startApplication(t, books, 200)
	c.memberSet = newMemberSet(t, c.file(t, "beat, orders", copyRate))
	return c
}

// startTrio returns once the copy is done and all three vote.
func startTrio(t *testing.T) *trio {
	c := newTrio(t, 2000, 0, 1)
	c.startAll(t)
	c.whole(t).Wait(t, "move")
	return c
}

// inTarget selects one number on the target's server. %[1]s and %[2]s are the databases.
func (c *trio) inTarget(t *testing.T, query string) (n int64, err error) {
	query = fmt.Sprintf(query, c.to.databases[0].Name, c.to.databases[1].Name)
	return n, c.to.databases[0].Server.Admin().QueryRowContext(t.Context(), query).Scan(&n)
}

// awaitInTarget polls briskly, since its callers measure time.
func (c *trio) awaitInTarget(t *testing.T, query string, least int64) int64 {
	t.Helper()
	for deadline := time.Now().Add(mysqltest.Patience); ; time.Sleep(5 * time.Millisecond) {
		n, err := c.inTarget(t, query)
		if err == nil && n >= least {
			return n
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s gives %d, %v; want at least %d", query, n, err, least)
		}
	}
}

// awaitEpoch returns the epoch of the lanes once both have one above the given.
func (c *trio) awaitEpoch(t *testing.T, above int64) int64 {
	t.Helper()
	return c.awaitInTarget(t, "SELECT MIN(epoch) FROM _syncer.lanes WHERE db IN ('%s', '%s')", above+1)
}

// awaitFlow commits a change and waits for it in both target databases.
func (c *trio) awaitFlow(t *testing.T) {
	t.Helper()
	c.beats++
	source := c.from.databases[0]
	asRoot(t, source.Server, fmt.Sprintf("REPLACE INTO `%s`.beat VALUES (1, %d)", source.Name, c.beats))
	c.awaitInTarget(t, "SELECT LEAST(a.n, b.n) FROM `%s`.beat a, `%s`.beat b", int64(c.beats))
}

// awaitHangUp waits until the server is done with the present epoch's
// connections, and so with any commit that they had already sent.
func (c *trio) awaitHangUp(t *testing.T) {
	t.Helper()
	c.awaitInTarget(t, "SELECT COUNT(*)=0 FROM performance_schema.metadata_locks JOIN _syncer.lanes "+
		"ON object_name LIKE CONCAT('syncer.lane.%%.', epoch) WHERE db IN ('%s', '%s')", 1)
}

// targetDigest changes with every transaction in the target.
func (c *trio) targetDigest(t *testing.T) string {
	t.Helper()
	commits, err := c.inTarget(t, "SELECT SUM(commit_number) FROM _syncer.lanes WHERE db IN ('%s', '%s')")
	digest := fmt.Sprint(commits)
	for _, table := range c.to.tables() {
		var name, sum string
		err = errors.Join(err, table.Server.Admin().QueryRowContext(t.Context(), "CHECKSUM TABLE "+table.String()).Scan(&name, &sum))
		digest += " " + sum
	}
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

// wantEveryRow ends the application and compares.
func (c *trio) wantEveryRow(t *testing.T, through *member) {
	t.Helper()
	c.app.awaitKeyChanges(t)
	c.app.stop(t)
	through.Wait(t, "move")
	mysqltest.WantEqual(t, c.to.holds(c.from))
}
