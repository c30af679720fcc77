package e2e

import (
	"errors"
	"os"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

var compatibleChanges = []string{
	"ALTER TABLE t ADD depth INT NOT NULL DEFAULT 30 FIRST, MODIFY n BIGINT AFTER note",
	"UPDATE t SET depth = id, n = n << 33 WHERE id % 3 = 0",
	"SET time_zone = '+05:30'", "ALTER TABLE t ADD made DATETIME(6) DEFAULT NOW(6), ADD seen TIMESTAMP DEFAULT NOW()",
	"SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'", `ALTER /* online */ TABLE "t" RENAME COLUMN "note" TO "a ""b", ADD path CHAR(9) DEFAULT 'c:\'`,
	`UPDATE t SET "a ""b" = path WHERE id % 4 = 0`,
	"CREATE UNIQUE INDEX pair ON t (id, depth) ALGORITHM=INPLACE LOCK=NONE", "DROP INDEX n ON t", "CREATE INDEX by_made ON t (made)",
	"SET explicit_defaults_for_timestamp = OFF", "ALTER TABLE t ADD implied TIMESTAMP",
	"/*!40000 ALTER TABLE t DISABLE KEYS */", "CREATE TABLE IF NOT EXISTS t (x INT PRIMARY KEY)", "OPTIMIZE TABLE t",
	"CREATE TABLE T (id INT PRIMARY KEY)", "TRUNCATE T", "RENAME TABLE t TO aside, aside TO t",
	"ALTER TABLE t MODIFY id BIGINT", "UPDATE t SET id = id << 32 WHERE id = 200",
}

func TestCompatibleChangesFlow(t *testing.T) {
	t.Parallel()
	t.Run("while streaming", func(t *testing.T) {
		e := startEvolution(t, 1, evolvingTable)
		e.target.Exec(t, "CREATE INDEX mine ON t_1 (note, owner)")
		e.sources[0].Exec(t, compatibleChanges...)
		e.settled(t)
		e.target.Exec(t, "SET sql_mode = ''", "DROP INDEX mine ON t_1")
		e.alike(t)
		e.wantNoRecopy(t)
	})
	t.Run("while lagging", func(t *testing.T) {
		e := startEvolution(t, 1, evolvingTable)
		e.node.Stop(t)
		e.sources[0].Exec(t, compatibleChanges...)
		e.node.Start(t)
		e.alike(t)
		e.wantNoRecopy(t)
	})
	t.Run("while copying", func(t *testing.T) {
		e := newEvolution(t, 1, 2, evolvingTable, "t", ", copy: {rows_per_second: 40}")
		e.node.Start(t)
		e.node.Await(t, "p", "some rows are copied", func(s testbed.PipelineStatus) bool { return s.Copy.Rows > 0 })
		e.sources[0].Exec(t, compatibleChanges...)
		e.alike(t)
		e.wantNoRecopy(t)
	})
}

func TestSourceWithItsOwnZoneAndNamesInAnyCase(t *testing.T) {
	e := &evolution{target: mysqltest.NewDB(t, mysqltest.Shared(t, 1)), shards: 2}
	t.Setenv("TZ", "XST+3:30")
	source := mysqltest.NewDB(t, mysqltest.Own(t, testbed.Options{Version: testbed.MySQL80, Flags: []string{"--lower-case-table-names=1"}}))
	source.Exec(t, evolvingTable, "INSERT t (id, owner) VALUES (1, 1), (2, 2)")
	e.sources, e.node = []*mysqltest.DB{source}, syncertest.Start(t, syncertest.File(t, `
stores: {old: {mysql: [%q]}, new: {mysql: [%q], layout: {t: {key: owner, route: mod, shards: 2}}}}
pipelines: {p: {from: old, to: new, tables: [t]}}
`, source.DSN, e.target.DSN))
	e.node.Wait(t, "p")
	source.Exec(t, "SET time_zone = 'SYSTEM'", "ALTER TABLE T ADD made DATETIME(6) DEFAULT NOW(6), ADD due TIMESTAMP DEFAULT '2020-06-01 12:00:00'")
	e.alike(t)
	e.wantNoRecopy(t)
	if got := e.target.Value(t, "SELECT due FROM t_0"); got != "2020-06-01 15:30:00" {
		t.Errorf("noon in the source's zone is %s", got)
	}
}

func TestColumnAddedToTheTargetBeforehand(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 1, evolvingTable)
	e.target.Exec(t, "ALTER TABLE t_1 ADD tier INT DEFAULT 2")
	e.sources[0].Exec(t, "ALTER TABLE t ADD tier INT DEFAULT 2")
	e.alike(t)
	e.wantNoRecopy(t)
	e.target.Exec(t, "ALTER TABLE t_1 ADD size INT")
	e.sources[0].Exec(t, "ALTER TABLE t ADD size INT DEFAULT 3")
	e.alike(t)
}

func TestRollGoesOneThenATenthAndResumesAfterAKill(t *testing.T) {
	e := newEvolution(t, 1, 30, evolvingTable, "t", "")
	e.node.Start(t)
	e.node.Wait(t, "p")
	reader, err := e.target.BeginTx(t.Context(), nil)
	if err == nil {
		_, err = reader.ExecContext(t.Context(), "SELECT * FROM t_2")
	}
	if err != nil {
		t.Fatal(err)
	}
	e.sources[0].Exec(t, "UPDATE t SET n = -n", "ALTER TABLE t CHANGE n was INT, ADD n DATETIME(6) DEFAULT NOW(6)", "UPDATE t SET was = 1 WHERE id < 99")
	altered := func() string {
		return e.target.Value(t, "SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name = 'was'")
	}
	mysqltest.Eventually(t, "the roll reaches the table that is in use", func() error {
		if got := altered(); got != "t_0,t_1" {
			return errors.New("altered are " + got)
		}
		return nil
	})
	if r := e.node.Run(t, "wait", "p", "--timeout", "1s"); r.Code == 0 || altered() != "t_0,t_1" {
		t.Errorf("wait says %s while %s are altered", r, altered())
	}
	e.node.Kill()
	if err := reader.Commit(); err != nil {
		t.Fatal(err)
	}
	e.node.Start(t)
	e.alike(t)
}

func TestOneChangeFromSeveralSourcesIsAppliedOnce(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 2, evolvingTable)
	first, second := e.sources[0], e.sources[1]
	const grow = "ALTER TABLE t ADD tier INT NOT NULL AFTER id, ADD label VARCHAR(5) DEFAULT 'x', MODIFY n BIGINT, ADD UNIQUE (id, tier)"
	first.Exec(t, grow, "UPDATE t SET tier = id, n = 1 << 40")
	e.node.Wait(t, "p")
	second.Exec(t, "UPDATE t SET owner = owner + 1", "INSERT t (id, owner) VALUES (100999, 1)")
	e.settled(t, "id", "owner", "note")
	e.node.Kill()
	e.node.Start(t)
	second.Exec(t, grow, "UPDATE t SET label = 'y' WHERE id % 2")
	e.alike(t)

	first.Exec(t, "ALTER TABLE t DROP note")
	e.decide(t, "apply", "drops column note")
	second.Exec(t, "UPDATE t SET note = 'kept'")
	e.node.Wait(t, "p")
	if got := e.target.Value(t, "SELECT note FROM t_0 WHERE id > 100000 LIMIT 1"); got != "kept" {
		t.Errorf("the second source's column holds %s", got)
	}
	second.Exec(t, "ALTER TABLE t DROP note")
	e.alike(t)
	e.wantNoRecopy(t)

	// Each source gives its own rows another value.
	for _, db := range e.sources {
		db.Exec(t, "ALTER TABLE t ADD made DATETIME(6) DEFAULT NOW(6)")
	}
	e.alike(t)

	// No table can take rows under both names.
	first.Exec(t, "ALTER TABLE t RENAME COLUMN n TO count")
	e.node.Await(t, "p", "it waits for the second source", func(s testbed.PipelineStatus) bool { return strings.Contains(s.Error, "every source shard") })
	second.Exec(t, "UPDATE t SET n = 5", "ALTER TABLE t RENAME COLUMN n TO count")
	e.alike(t)

	first.Exec(t, "TRUNCATE t")
	e.decide(t, "apply", "TRUNCATE t")
	e.alike(t)
}

func TestTransformDecidesWhatAChangeMeans(t *testing.T) {
	t.Parallel()
	e := newEvolution(t, 1, 2, evolvingTable, "{name: t, drop: [note], compute: [{name: twice, type: BIGINT, expr: 'id * 2'}]}", "")
	e.node.Start(t)
	e.node.Wait(t, "p")
	e.sources[0].Exec(t, "ALTER TABLE t ADD tier INT DEFAULT 2, ADD KEY (note), ADD size INT AS (LENGTH(note))", "UPDATE t SET tier = id WHERE id < 50")
	e.settled(t, "id", "owner", "tier", "size")
	e.sources[0].Exec(t, "SET sql_mode = ''", "ALTER TABLE t MODIFY note VARCHAR(6)")
	e.settled(t, "id", "owner", "tier", "size")

	e = newEvolution(t, 1, 2, evolvingTable, "{name: t, columns: [id, owner, n]}", "")
	e.node.Start(t)
	e.node.Wait(t, "p")
	e.sources[0].Exec(t, "ALTER TABLE t DROP note, ADD other INT, MODIFY n BIGINT, MODIFY price DECIMAL(6,1)", "UPDATE t SET n = n << 40")
	e.settled(t, "id", "owner", "n")
	e.wantNoRecopy(t)
	e.sources[0].Exec(t, "ALTER TABLE t DROP n")
	wantMentions(t, e.node.AwaitState(t, "p", "stopped").Error, "DROP n", "pipeline file")

	e.node.Stop(t)
	text, err := os.ReadFile(e.node.File)
	if err != nil {
		t.Fatal(err)
	}
	e.node.File = syncertest.File(t, "%s", strings.Replace(string(text), "owner, n]", "owner, price]", 1))
	e.node.Start(t)
	e.node.Await(t, "p", "it asks for a new copy", func(s testbed.PipelineStatus) bool {
		return strings.Contains(s.Error, "syncer recopy") || s.State == "copying"
	})
	e.node.Run(t, "recopy", "p").Want(t, 0)
	e.settled(t, "id", "owner", "price")
}

func TestChangeTravelsDownAChain(t *testing.T) {
	t.Parallel()
	e := newEvolution(t, 1, 4, evolvingTable, "t", "")
	last := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	e.node.File = syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q], layout: {t: {key: owner, route: mod, shards: 4}}}
  last: {mysql: [%q]}
pipelines:
  p: {from: old, to: new, tables: [t]}
  q: {from: new, to: last, tables: [t]}
`, e.sources[0].DSN, e.target.DSN, last.DSN)
	e.node.Start(t)
	e.node.Wait(t, "p")
	stop := churn(t, e.sources[0], 0)
	for _, alter := range []string{"ADD tier INT NOT NULL DEFAULT 2, ADD CHECK (tier > 0)", "MODIFY note TEXT, ADD KEY (tier)", "RENAME COLUMN n TO count"} {
		e.sources[0].Exec(t, "ALTER TABLE t "+alter, "UPDATE t SET tier = tier + 1 WHERE id < 99")
	}
	stop()
	e.alike(t)
	e.node.Wait(t, "q")
	mysqltest.WantEqual(t, testbed.Comparison{Sources: e.sources[0].Tables("t"), Shards: last.Tables("t")})
	if got, want := outline(t, last, "t"), outline(t, e.sources[0], "t"); got != want {
		t.Errorf("the last table is\n%s\nwant\n%s", got, want)
	}
}

func TestShadowTableSwaps(t *testing.T) {
	t.Parallel()
	build := []string{"CREATE TABLE _t_gho LIKE t", "ALTER /* gh-ost */ TABLE _t_gho ADD tier INT NOT NULL DEFAULT 2 AFTER id"}
	const fill = "INSERT _t_gho (id, owner, n, price, note) SELECT id, owner, n, price, note FROM t"
	const swap, after = "RENAME /* gh-ost */ TABLE t TO _t_del, _t_gho TO t", "UPDATE t SET tier = id WHERE id < 50"

	e := newEvolution(t, 1, 2, evolvingTable, "t", "")
	source := e.sources[0]
	source.Exec(t, build...)
	e.node.Start(t)
	e.node.Wait(t, "p")
	source.Exec(t, fill, swap, after, "DROP TABLE _t_del")
	e.alike(t)

	e = startEvolution(t, 1, evolvingTable)
	source = e.sources[0]
	source.Exec(t, build...)
	e.node.Wait(t, "p")
	e.node.Kill()
	e.node.Start(t)
	source.Exec(t, fill, swap, after, "DROP TABLE _t_del")
	e.alike(t)

	source.Exec(t, "CREATE TABLE _t_gho LIKE t", "ALTER TABLE _t_gho CHANGE note title VARCHAR(99)", "INSERT _t_gho SELECT * FROM t",
		"ALTER TABLE t RENAME _t_del", "ALTER TABLE _t_gho RENAME t", after, "DROP TABLE _t_del")
	e.alike(t)
	e.wantNoRecopy(t)

	// These rows get their values one by one, as they are copied into the shadow table.
	source.Exec(t, "CREATE TABLE _t_gho LIKE t", "ALTER TABLE _t_gho ADD made DATETIME(6) DEFAULT NOW(6)", "INSERT _t_gho SELECT *, NOW(6) + INTERVAL id SECOND FROM t", swap)
	e.alike(t)

	source.Exec(t, "CREATE TABLE _t_new (PRIMARY KEY (id)) SELECT *, id AS twin FROM t", "RENAME TABLE t TO _t_old, _t_new TO t")
	e.alike(t)
}
