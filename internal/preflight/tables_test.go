package preflight

import (
	"fmt"
	"strings"
	"testing"

	"syncer/internal/testbed/mysqltest"
)

func TestSourceTables(t *testing.T) {
	const parent = "CREATE TABLE parent (id INT PRIMARY KEY);"
	for name, c := range map[string]struct {
		setup string
		want  []string
	}{
		"primary key":      {"CREATE TABLE t (id INT PRIMARY KEY)", nil},
		"unique key":       {"CREATE TABLE t (a INT, id INT NOT NULL, UNIQUE (a), UNIQUE (id))", nil},
		"plain reference":  {parent + "CREATE TABLE t (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE RESTRICT)", nil},
		"cascades to else": {"CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE c (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)", nil},
		"empty database":   {"DO 0", []string{"nor does any table"}},
		"missing":          {parent, []string{"does not exist"}},
		"view":             {"CREATE VIEW t AS SELECT 1", []string{"is a view"}},
		"nullable key":     {"CREATE TABLE t (id INT UNIQUE)", []string{"no usable key"}},
		"two faults":       {"CREATE TABLE t (id INT) ENGINE=MyISAM", []string{"engine is MyISAM", "no usable key"}},
		"cascade":          {parent + "CREATE TABLE t (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON UPDATE CASCADE)", []string{"cascading"}},
		"set null":         {parent + "CREATE TABLE t (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE SET NULL)", []string{"cascading"}},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := ends(t)
			source.Exec(t, c.setup)
			wantProblems(t, plain(t, source.DSN, target.DSN), c.want...)
		})
	}
}

func TestExistingTargetTables(t *testing.T) {
	const columns = "id INT NOT NULL, code VARCHAR(20), n INT"
	const like = "CREATE TABLE t (" + columns + ", PRIMARY KEY (id), UNIQUE u (code(8), n))"
	for name, c := range map[string]struct {
		change string
		want   []string
	}{
		"the same":          {"DO 0", nil},
		"roomier":           {"ALTER TABLE t MODIFY id BIGINT NOT NULL, MODIFY code VARCHAR(40) FIRST, ADD a INT, ADD b INT NOT NULL DEFAULT 0, ADD KEY (n)", nil},
		"looser uniques":    {"ALTER TABLE t DROP KEY u, ADD UNIQUE (n, code), ADD UNIQUE (n, id)", nil},
		"fewer columns":     {"ALTER TABLE t ADD UNIQUE s (code)", []string{"unique key s (`code`) is stricter"}},
		"shorter prefix":    {"ALTER TABLE t ADD UNIQUE s (code(4), n)", []string{"unique key s"}},
		"functional unique": {"ALTER TABLE t ADD UNIQUE s ((id DIV 2))", []string{"unique key s"}},
		"other collation":   {"ALTER TABLE t MODIFY code VARCHAR(20) COLLATE utf8mb4_general_ci", []string{"utf8mb4_general_ci"}},
		"other key":         {"ALTER TABLE t ADD s INT NOT NULL DEFAULT 0, DROP PRIMARY KEY, ADD PRIMARY KEY (s, id)", []string{"its key is (s, id), and the source's is (id)"}},
		"no key":            {"ALTER TABLE t DROP PRIMARY KEY", []string{"its key is ()"}},
		"missing column":    {"ALTER TABLE t DROP KEY u, DROP n", []string{"lacks column n"}},
		"narrower, NOT NULL": {"ALTER TABLE t MODIFY id SMALLINT NOT NULL, MODIFY n INT NOT NULL, ADD extra INT NOT NULL",
			[]string{"id is smallint", "n is int NOT NULL", "extra is not in the source"}},
		"engine":      {"ALTER TABLE t ENGINE=MyISAM", []string{"engine is MyISAM"}},
		"trigger":     {"CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1", []string{"has triggers"}},
		"foreign key": {"CREATE TABLE p (id INT PRIMARY KEY); ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES p (id)", []string{"has a foreign key"}},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := ends(t)
			source.Exec(t, like)
			target.Exec(t, like, c.change)
			file := plain(t, source.DSN, target.DSN)
			applyFixes(t, target.Server, wantProblems(t, file, c.want...))
			wantProblems(t, file)
		})
	}
}

func TestTargetRowsNeedACheckpointOrDualWrite(t *testing.T) {
	source, target := ends(t)
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	target.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	file := plain(t, source.DSN, target.DSN)
	markBegun(t, target, "other", "t")
	wantProblems(t, file, "has rows")
	file.Pipelines[0].DualWrite = true
	wantProblems(t, file)
	target.Exec(t, "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id))")
	wantProblems(t, file, target.Name+".child")
}

func markBegun(t *testing.T, target *mysqltest.DB, pipeline, table string) {
	target.Exec(t, "CREATE DATABASE IF NOT EXISTS _syncer",
		"CREATE TABLE IF NOT EXISTS _syncer.notes (pipeline TEXT, db TEXT, name TEXT, record TEXT)",
		fmt.Sprintf("INSERT INTO _syncer.notes VALUES ('%s', '%s', 'table/%s', '{}')", pipeline, target.Name, table))
}

func TestBegunTablesAreLeftToTheirPipeline(t *testing.T) {
	source, target := ends(t)
	source.Exec(t, "CREATE TABLE t (id INT, added INT)")
	target.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	wantProblems(t, plain(t, source.DSN, target.DSN), "no usable key", "has rows", "column id is int NOT NULL", "lacks column added")
	markBegun(t, target, "p", "t")
	wantFindings(t, wantProblems(t, plain(t, source.DSN, target.DSN)).Warnings, "no usable key")
	target.Exec(t, "DROP TABLE t")
	wantFindings(t, wantProblems(t, plain(t, source.DSN, target.DSN)).Warnings, "no usable key", "syncer recopy p t")
}

func TestTargetIsTheSourceByAnotherAddress(t *testing.T) {
	source, _ := ends(t)
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	alias := mysqltest.Proxy(t, source.Server).DSN(source.Name)
	wantProblems(t, plain(t, source.DSN, alias), "it is a source table")
	const sharded = "stores: {old: {mysql: [%q]}, new: {mysql: [%s], layout: {t: {key: id, route: mod, shards: 4}}}}\n" +
		"pipelines: {p: {from: old, to: new, tables: [t]}}"
	wantProblems(t, parse(t, sharded, source.DSN, fmt.Sprintf("%q", alias)))
	wantProblems(t, parse(t, sharded, source.DSN, fmt.Sprintf("%q, %q", alias, source.DSN)), "the same as database 0")
}

func TestShardKeysAndTransforms(t *testing.T) {
	source, target := ends(t)
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, user_id INT, note DOUBLE)")
	check := func(key, transform string, want ...string) Report {
		t.Helper()
		return wantProblems(t, parse(t, "stores: {old: {mysql: [%q]}, new: {mysql: [%q], layout: {t: {key: %s, route: mod, shards: 2}}}}\n"+
			"pipelines: {p: {from: old, to: new, tables: [{name: t, %s}]}}", source.DSN, target.DSN, key, transform), want...)
	}
	check("userid", "", "user_id")
	check("note", "", "cannot route")
	check("user_id", "drop: [user_id]", "not one of its columns")
	check("id", "drop: [nope], filter: missing > 1", "nope", "missing")
	wantFindings(t, check("buyer", "rename: {user_id: buyer}").Warnings, "allows NULL")
}

func TestChainIsCheckedAgainstTablesYetToBeMade(t *testing.T) {
	source, last := ends(t)
	source.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)")
	const chain = `
stores: {old: {mysql: [%q]}, mid: {mysql: [%q]}, end: {mysql: [%q]}}
pipelines:
  second: {from: mid, to: end, tables: [{name: t, columns: [id, %s]}]}
  first: {from: old, to: mid, tables: [{name: t, drop: [dropped]}]}`
	source.Exec(t, "ALTER TABLE t ADD dropped INT")
	middle := mysqltest.AbsentDB(t, source.Server)
	wantProblems(t, parse(t, chain, source.DSN, middle.DSN, last.DSN, "a"))
	wantProblems(t, parse(t, chain, source.DSN, middle.DSN, last.DSN, "dropped"), "pipeline second")
}

func TestAFlawOfManyShardsIsToldOnce(t *testing.T) {
	source, target := ends(t)
	const shards = 64
	var create strings.Builder
	for i := range shards {
		fmt.Fprintf(&create, "CREATE TABLE t_%d (id INT PRIMARY KEY, v INT);", i)
	}
	source.Exec(t, create.String(), "ALTER TABLE t_3 ADD KEY (v), COMMENT 'harmless'", "ALTER TABLE t_5 MODIFY v BIGINT", "ALTER TABLE t_6 ADD UNIQUE (v)", "DROP TABLE t_7")
	target.Exec(t, strings.ReplaceAll(create.String(), ", v INT", ""))
	const layout = "layout: {t: {key: id, route: mod, shards: %[3]d}}"
	wantProblems(t, parse(t, "stores: {old: {mysql: [%[1]q], "+layout+"}, new: {mysql: [%[2]q], "+layout+"}}\npipelines: {p: {from: old, to: new, tables: [t]}}",
		source.DSN, target.DSN, shards),
		"column 2 is v bigint, not v int", "unique keys differ", "t_7: it does not exist", "and 56 more: it lacks column v")
}
