package tables

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/schema"
	"syncer/schema/statement"
)

const (
	plainTable = `(id INT NOT NULL, n INT, m SMALLINT UNSIGNED NOT NULL, price DECIMAL(6,2), f FLOAT, day DATE, at DATETIME(2), name VARCHAR(20),
		code CHAR(4) CHARACTER SET latin1, body TEXT, size ENUM('s','m','l'), tags SET('a','b'), raw VARBINARY(8), twice INT AS (m * 2),
		PRIMARY KEY (id), KEY by_n (n, name), UNIQUE KEY by_raw (raw), CHECK (id > 0)) CHARSET utf8mb4`
	plainRows = `(id, n, m, price, f, day, at, name, code, body, size, tags, raw) VALUES
		(1, -2147483648, 65535, -9999.99, 0.1, '2020-02-29', '2020-02-29 23:59:59.99', 'twenty characters 🚀 ', 'é€', REPEAT('x', 300), 'l', 'a,b', x'00FF'),
		(2, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (30, 7, 1, 0.05, 3, '1999-01-01', '1999-01-01', '12', '', '', 's', 'b', '')`
	ranges = " PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN (100))"
)

// bench has a source table and a copy of it, in which a change is rehearsed.
type bench struct {
	src, dst *mysqltest.DB
	source   Database
	set      *Set
}

func newBench(t *testing.T, partitioning string) bench {
	server := mysqltest.Shared(t, 0)
	b := bench{src: mysqltest.NewDB(t, server), dst: mysqltest.NewDB(t, server)}
	b.source, b.set = setOf(t, b.src).Databases[0], setOf(t, b.dst)
	body := plainTable
	if partitioning != "" {
		body = strings.Replace(body, "UNIQUE KEY", "KEY", 1) + partitioning
	}
	b.src.Exec(t, "CREATE TABLE parent (id INT PRIMARY KEY)", "CREATE TABLE t "+body, "INSERT t "+plainRows)
	def := describe(t, b.source, "t")
	must(t, b.set.Create(t.Context(), spread(1, 1), def, manyRows))
	must(t, b.set.BuildIndexes(t.Context(), spread(1, 1), def))
	b.dst.Exec(t, "INSERT t_0 "+plainRows)
	return b
}

// follow runs a statement on the source and takes the copy the way that a pipeline
// does. It checks that the two then have one definition, and the same rows unless
// the verdict says otherwise. It returns the source's refusal, if any.
func (b bench) follow(t *testing.T, sql string, strict bool) (schema.Verdict, error) {
	t.Helper()
	session := statement.Session{Offset: "+05:30", Time: time.Unix(1600000000, 123456000)}
	if strict {
		session.Mode = 1 << 21
	}
	before := describe(t, b.source, "t")
	before.ForeignKeys = nil
	if _, err := b.src.ExecContext(t.Context(), fmt.Sprintf("SET sql_mode = %d, time_zone = '+05:30', timestamp = 1600000000.1234564, foreign_key_checks = 0; %s",
		session.Mode, sql)); err != nil {
		return schema.Verdict{}, err
	}
	edit := statement.Read(change.Statement{SQL: sql})[0].Edit
	c := schema.Change{Before: before, After: before, Moves: edit.Moves, DropsPartitions: true}
	if clauses := edit.Clauses(before); clauses != "" {
		var err error
		c.After, err = b.set.TryAlter(t.Context(), before, clauses, session)
		must(t, err)
	}
	want := describe(t, b.source, "t")
	if want.ForeignKeys = nil; c.After.String() != want.String() {
		t.Fatalf("%s: the trial gave\n%s\nwant\n%s", sql, c.After, want)
	}
	v := c.Judge(schema.Circumstances{Strict: strict, Replayable: true})
	if v.Inexact {
		session = statement.Session{}
		b.dst.Exec(t, "DELETE FROM t_0")
	}
	for range 2 {
		must(t, b.set.Alter(t.Context(), spread(1, 1), c, session, func(int) {}))
		if got := describe(t, b.set.Databases[0], "t_0"); unordered(got) != unordered(want) {
			t.Fatalf("%s: the copy is\n%s\nwant\n%s", sql, got, want)
		}
	}
	if v.Inexact {
		var columns []string
		for _, c := range want.Columns {
			if !c.Generated {
				columns = append(columns, c.Name)
			}
		}
		b.dst.Exec(t, "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'", fmt.Sprintf("INSERT t_0 (%s) SELECT %[1]s FROM %s.t", strings.Join(columns, ","), b.src.Name))
	} else if err := (testbed.Comparison{Sources: b.src.Tables("t"), Shards: b.dst.Tables("t_0")}).Check(t.Context()); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return v, nil
}

// unordered spells a definition without the names and the order that a copy need not share.
func unordered(def *schema.Table) string {
	copied := def.Shard("t")
	copied.Indexes = slices.SortedFunc(slices.Values(def.Indexes), func(a, b schema.Index) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(copied.Checks, func(a, b schema.Check) int { return strings.Compare(a.Name, b.Name) })
	return copied.String()
}

func TestAlterLeavesTheCopyLikeTheSource(t *testing.T) {
	type step struct{ sql, harm string }
	for name, script := range map[string]struct {
		partitioning string
		steps        []step
	}{
		"columns": {"", []step{
			{"ADD a INT NOT NULL DEFAULT 30 FIRST, ADD b TEXT NOT NULL AFTER n, ALGORITHM=COPY, LOCK SHARED", ""},
			{"ADD (made DATETIME(6) DEFAULT NOW(6), stamp TIMESTAMP DEFAULT NOW()), ADD fixed TIMESTAMP DEFAULT '2020-01-01 10:00:00'", ""},
			{"MODIFY n INT AFTER raw, MODIFY id INT NOT NULL FIRST", ""},
			{"RENAME COLUMN n TO count, CHANGE name title VARCHAR(30) COMMENT 'x'", ""},
			{"CHANGE count former INT, ADD count BIGINT", ""},
			{"RENAME COLUMN made TO stamp, RENAME COLUMN stamp TO made", ""},
			{"ALTER a SET DEFAULT 4, ALTER price SET INVISIBLE", ""},
			{"MODIFY twice INT AS (m * 3), ADD half DOUBLE AS (price / 2) STORED", ""},
			{"DROP twice", ""},
			{"DROP title", "drops column title"},
			{"DROP a, ADD a INT", "drops column a"},
			{"MODIFY former INT AS (m) STORED", "overwrites column former"},
		}},
		"types": {"", []step{
			{"MODIFY id BIGINT NOT NULL, MODIFY n BIGINT, MODIFY price DECIMAL(9,3), MODIFY f DOUBLE, MODIFY day DATETIME, MODIFY at DATETIME(6)", ""},
			{"MODIFY size ENUM('xs','s','m','l'), MODIFY tags SET('a','b','c'), MODIFY code VARCHAR(4) CHARACTER SET latin1", ""},
			{"CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", ""},
			{"MODIFY code TEXT, MODIFY body LONGTEXT, MODIFY m MEDIUMINT NULL", ""},
			{"MODIFY m MEDIUMINT NOT NULL", ""},
			{"MODIFY price DECIMAL(9,1)", "converts column price from decimal(9,3) to decimal(9,1)"},
			{"MODIFY at TIMESTAMP(6) NULL", "converts column at"},
			{"MODIFY id INT NOT NULL", "changes key column id"},
		}},
		"indexes and options": {"", []step{
			{"ADD KEY (day), ADD UNIQUE (m), ADD FULLTEXT (body)", ""},
			{"RENAME INDEX by_n TO by_name, ALTER INDEX day INVISIBLE", ""},
			{"DROP INDEX by_raw, ADD INDEX by_raw (raw(2), id DESC)", ""},
			{"ADD CHECK (m >= 0), ADD CONSTRAINT small CHECK (id < 100)", ""},
			{"DROP CHECK t_chk_2, ALTER CHECK small NOT ENFORCED", ""},
			{"ADD COLUMN p INT, ADD CONSTRAINT to_parent FOREIGN KEY (p) REFERENCES parent (id) ON DELETE RESTRICT", ""},
			{"DROP FOREIGN KEY to_parent", ""},
			{"COMMENT 'new' ROW_FORMAT=COMPACT AUTO_INCREMENT=9, DEFAULT CHARSET latin1, ENGINE=InnoDB", ""},
			{"COMMENT ''", ""},
			{"DROP PRIMARY KEY, ADD PRIMARY KEY (id, m)", "changes the key from (`id`) to (`id`, `m`)"},
		}},
		"partitions": {ranges, []step{
			{"ALGORITHM=INPLACE, ADD PARTITION (PARTITION c VALUES LESS THAN (200), PARTITION d VALUES LESS THAN MAXVALUE)", ""},
			{"REORGANIZE PARTITION b, c INTO (PARTITION b VALUES LESS THAN (20), PARTITION e VALUES LESS THAN (200))", ""},
			{"DROP PARTITION a, b", ""},
			{"ADD x INT PARTITION BY HASH (id) PARTITIONS 4", ""},
			{"COALESCE PARTITION 2", ""},
			{"ADD y INT REMOVE PARTITIONING", ""},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, script.partitioning)
			for _, s := range script.steps {
				v, err := b.follow(t, "ALTER TABLE t "+s.sql, true)
				must(t, err)
				if harms := strings.Join(v.Harms, "; "); !strings.HasPrefix(harms, s.harm) || s.harm == "" && harms != "" {
					t.Errorf("%s: got the harms %q, want %q", s.sql, harms, s.harm)
				}
			}
		})
	}
}

func TestRandomAltersLeaveTheCopyLikeTheSource(t *testing.T) {
	types := []string{"INT", "BIGINT UNSIGNED", "TINYINT NOT NULL", "DECIMAL(12,4) DEFAULT 1", "DOUBLE", "VARCHAR(3)", "VARCHAR(400) NOT NULL", "CHAR(30)",
		"TEXT CHARACTER SET latin1", "BLOB", "DATETIME(6) DEFAULT NOW(6)", "TIMESTAMP NULL", "ENUM('l','m','s','x')", "BINARY(9)"}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, b := rand.New(rand.NewPCG(seed, 0)), newBench(t, "")
			for range 25 {
				columns := describe(t, b.source, "t").Columns
				old := func() string { return columns[r.IntN(len(columns))].Name }
				name := func() string {
					return []string{old(), fmt.Sprint("c", r.IntN(99)), fmt.Sprint("C", r.IntN(99))}[r.IntN(3)]
				}
				spec := func() string {
					return types[r.IntN(len(types))] + []string{"", "", " FIRST", " AFTER " + old()}[r.IntN(4)]
				}
				clauses := make([]string, 1+r.IntN(3))
				for i := range clauses {
					clauses[i] = []string{"ADD " + name() + " " + spec(), "DROP " + old(), "MODIFY " + old() + " " + spec(),
						"CHANGE " + old() + " " + name() + " " + spec(), "RENAME COLUMN " + old() + " TO " + name(), "ADD KEY (" + old() + "," + old() + ")"}[r.IntN(6)]
				}
				t.Log(clauses)
				_, _ = b.follow(t, "ALTER TABLE t "+strings.Join(clauses, ", "), r.IntN(2) == 0) // The source refuses many.
			}
		})
	}
}

func TestAlterGivesWayToReaders(t *testing.T) {
	b := newBench(t, "")
	before := describe(t, b.source, "t")
	after, err := b.set.TryAlter(t.Context(), before, "ADD extra INT", statement.Session{})
	must(t, err)
	long, err := b.dst.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = long.ExecContext(t.Context(), "SELECT * FROM t_0")
	must(t, err)
	done := make(chan error, 1)
	go func() {
		done <- b.set.Alter(t.Context(), spread(1, 1), schema.Change{Before: before, After: after}, statement.Session{}, func(int) {})
	}()
	mysqltest.Eventually(t, "the ALTER to wait", func() error {
		if len(done) > 0 {
			t.Fatalf("the ALTER ended, with the error %v, while a transaction was using its table", <-done)
		}
		return b.dst.QueryRowContext(t.Context(), "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%metadata lock' AND info LIKE '%ALTER%extra%'").Scan(new(int))
	})
	b.dst.Exec(t, "SET lock_wait_timeout = 60", "SELECT * FROM t_0")
	must(t, long.Commit())
	must(t, <-done)
	b.dst.Exec(t, "SELECT extra FROM t_0")
}
