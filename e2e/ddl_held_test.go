package e2e

import (
	"fmt"
	"strings"
	"testing"

	"syncer/internal/testbed"
)

const inRanges = " PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (50), PARTITION high VALUES LESS THAN MAXVALUE)"

var heldStatements = map[string]struct {
	partitioning string
	statements   []string
	says         string
	// kept is a condition on the target's first shard that holds only if nothing was
	// applied. It is empty if the statement cannot be skipped.
	kept string
}{
	"truncate":           {"", []string{"TRUNCATE TABLE t"}, "TRUNCATE TABLE t", "id = 2"},
	"drop partition":     {inRanges, []string{"ALTER TABLE t DROP PARTITION low"}, "DROP PARTITION low", "id = 2"},
	"exchange partition": {inRanges, []string{strings.Replace(evolvingTable, " t ", " u ", 1), "ALTER TABLE t EXCHANGE PARTITION low WITH TABLE u"}, "EXCHANGE", "id = 2"},
	"drop column":        {"", []string{"ALTER TABLE t MODIFY note VARCHAR(20) NOT NULL", "ALTER TABLE t DROP note, ADD tier INT"}, "drops column note", "note = 'note 2' AND tier IS NULL"},
	"narrowing":          {"", []string{"ALTER TABLE t MODIFY price DECIMAL(6,1)"}, "converts column price", "price = 2.01"},
	"conversion":         {"", []string{"ALTER TABLE t MODIFY n VARCHAR(20)"}, "converts column n", ""},
	"primary key":        {"", []string{"ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (owner, id)"}, "changes the key", ""},
	"shard key":          {"", []string{"UPDATE t SET owner = -owner", "SET sql_mode = ''", "ALTER TABLE t MODIFY owner INT UNSIGNED NOT NULL"}, "key column owner", ""},
	"statement format":   {"", []string{"SET binlog_format = 'STATEMENT'", "UPDATE t SET note = 'secret'", "SET binlog_format = 'ROW'"}, "binlog_format", "note = 'note 2'"},
	"replaced":           {"", []string{"CREATE TABLE u LIKE t", "ALTER TABLE u ADD tier INT", "RENAME TABLE t TO v, u TO t"}, "another table", "id = 2 AND tier IS NULL"},
	"emptied by a swap":  {"", []string{"CREATE TABLE _t_new LIKE t", "RENAME TABLE t TO _t_old, _t_new TO t"}, "another table", "id = 2"},
}

func TestHeldStatements(t *testing.T) {
	t.Parallel()
	for name, held := range heldStatements {
		for _, verb := range []string{"apply", "skip"} {
			t.Run(name+"/"+verb, func(t *testing.T) {
				e := startEvolution(t, 1, evolvingTable+held.partitioning)
				e.sources[0].Exec(t, "INSERT t (id, owner, note) VALUES (500, 0, '')")
				e.sources[0].Exec(t, append(held.statements, "INSERT t (id, owner) VALUES (502, 0)")...)
				added := func() string {
					return e.target.Value(t, "SELECT GROUP_CONCAT(id ORDER BY id) FROM t_0 WHERE id >= 500")
				}
				message := e.node.AwaitState(t, "p", "stopped").Error
				if got := added(); got != "500" || strings.Contains(message+e.node.Log(), "secret") {
					t.Errorf("stopped with %s, and of the rows around it the target has %s", message, got)
				}
				e.decide(t, verb, held.says)
				if verb == "skip" && held.kept != "" {
					e.node.Wait(t, "p")
					if got := added(); got != "500,502" || e.target.Value(t, "SELECT COUNT(*) FROM t_0 WHERE "+held.kept) == "0" {
						t.Errorf("the target has the new rows %s, and should have a row with %s", got, held.kept)
					}
					return
				}
				if verb == "skip" {
					e.decide(t, "apply", "cannot be skipped")
				}
				e.alike(t)
			})
		}
	}
}

// Either source may be the first to reach its statement after each restart, hence the repeats.
func TestDecisionIsNotOvertakenByAnotherSource(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 2, strings.Replace(evolvingTable, "KEY (n)", "c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 INT", 1))
	for i := range 6 {
		e.node.Run(t, "pause", "p").Want(t, 0)
		for _, db := range e.sources {
			db.Exec(t, fmt.Sprint("ALTER TABLE t DROP c", i))
		}
		e.node.Run(t, "resume", "p").Want(t, 0)
		e.decide(t, "apply", fmt.Sprint("drops column c", i))
		e.alike(t)
	}
}

func TestDroppedTable(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 2, evolvingTable)
	first := e.sources[0]
	first.Exec(t, "DROP TABLE t")
	e.decide(t, "skip", "DROP TABLE", "no longer has the table")
	e.node.Wait(t, "p")
	first.Exec(t, evolvingTable, "INSERT t (id, owner) VALUES (1, 1)")
	e.decide(t, "apply", "another table")
	e.alike(t)

	first.Exec(t, "DROP DATABASE "+first.Name, "CREATE DATABASE "+first.Name)
	e.decide(t, "apply", "DROP DATABASE")
	e.sources = e.sources[1:]
	e.alike(t)
}

func TestCascadingForeignKeyIsHeldUntilItIsGone(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 1, evolvingTable)
	e.sources[0].Exec(t, "CREATE TABLE parents (n INT PRIMARY KEY) SELECT n FROM t",
		"ALTER TABLE t ADD CONSTRAINT c FOREIGN KEY (n) REFERENCES parents (n) ON DELETE CASCADE", "DELETE FROM parents WHERE n < 9")
	e.decide(t, "skip", "cascading foreign key")
	e.node.AwaitState(t, "p", "stopped")
	e.sources[0].Exec(t, "ALTER TABLE t DROP FOREIGN KEY c")
	e.decide(t, "apply", "cascading foreign key", "cannot be skipped")
	e.settled(t)
}

func TestRecopyDoesNotSlipADestructiveChangeThrough(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 1, evolvingTable)
	e.sources[0].Exec(t, "TRUNCATE t", "ALTER TABLE t DROP note", "INSERT t (id, owner) VALUES (2, 2)")
	e.decide(t, "apply", "TRUNCATE")
	e.node.Await(t, "p", "it asks again", func(s testbed.PipelineStatus) bool {
		return strings.Contains(s.Error, "drops column note") || s.State == "streaming"
	})
	e.decide(t, "skip", "drops column note")
	e.settled(t)

	// The column that the target has kept must not lend its values to a new one.
	e.target.Exec(t, "UPDATE t_0 SET note = 'left over'")
	e.sources[0].Exec(t, "ALTER TABLE t ADD note VARCHAR(20) DEFAULT 'new'")
	e.alike(t)
}

func TestCopyThatNobodyAskedForHoldsALaterTruncate(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 1, evolvingTable)
	e.node.Run(t, "pause", "p").Want(t, 0)
	e.sources[0].Exec(t, "ALTER TABLE t ADD twice INT DEFAULT (n * 2)", "TRUNCATE t", "INSERT t (id, owner) VALUES (2, 2)", "TRUNCATE t")
	e.node.Run(t, "resume", "p").Want(t, 0)
	e.node.AwaitState(t, "p", "stopped")
	if got := e.target.Value(t, "SELECT COUNT(*) FROM (TABLE t_0 UNION ALL TABLE t_1) t"); got != "200" {
		t.Errorf("the target has %s of its 200 rows", got)
	}
	e.decide(t, "apply", "TRUNCATE", "cannot be skipped")
	e.alike(t)
}

func TestStatementOnAnotherTableSaysWhyItIsHeld(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 1, evolvingTable)
	e.sources[0].Exec(t, "CREATE TABLE beats (n INT)", "SET binlog_format = 'STATEMENT'", "INSERT beats VALUES (1)")
	e.decide(t, "skip", "beats", "trigger, view or function", "is right if none did")
	e.alike(t)
}

func TestChangeThatTheTargetRefusesIsHeld(t *testing.T) {
	t.Parallel()
	e := startEvolution(t, 2, evolvingTable)
	for _, db := range e.sources {
		db.Exec(t, "ALTER TABLE t ADD UNIQUE KEY one (note)", "UPDATE t SET n = 0")
	}
	message := e.node.AwaitState(t, "p", "stopped").Error
	if strings.Contains(message+e.node.Log(), "'note ") {
		t.Errorf("a column's value is shown: %s", message)
	}
	e.decide(t, "skip", "the target refuses", "one")
	e.settled(t)
}
