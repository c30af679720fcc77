package statement

import (
	"fmt"
	"strings"
	"testing"

	"syncer/change"
	"syncer/schema"
)

var known, _ = schema.Parse("CREATE TABLE `t` (`a` int, `b` int, KEY `ab` (`a`,`b`), CONSTRAINT `c` CHECK ((`a` > 0)))")

func spell(effects []Effect) string {
	var all []string
	for _, e := range effects {
		verb := []string{Alter: "alter", Create: "create", Rename: "rename", Drop: "drop", DropDatabase: "drop all", ChangeRows: "rows", Write: "write"}[e.Verb]
		text := fmt.Sprintf("%s %s.%s", verb, e.Name.Database, e.Name.Table)
		switch {
		case e.Other != Name{}:
			text += fmt.Sprintf(" %s.%s", e.Other.Database, e.Other.Table)
		case e.Verb == Alter:
			text += " [" + e.Edit.Clauses(known) + "]"
		case e.Verb == Create:
			text += " " + strings.TrimSpace(e.Edit.Body())
		}
		if len(e.Edit.Moves) > 0 {
			text += fmt.Sprint(" ", e.Edit.Moves)
		}
		if e.Edit.Cascades {
			text += " cascades"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

var readings = map[string]string{
	"/* app */ truncate `x y`.t":                           "rows x y.t",
	"DROP TABLE IF EXISTS `t`,`o`.`u` /* generated */":     "drop d.t; drop o.u",
	"DROP SCHEMA IF EXISTS o":                              "drop all o.",
	"RENAME TABLE t TO o.t, u TO t":                        "rename d.t o.t; rename d.u d.t",
	"CREATE TABLE u (LIKE o.t)":                            "create d.u o.t",
	"CREATE UNIQUE INDEX i USING BTREE ON t (a) LOCK=NONE": "alter d.t [ADD UNIQUE INDEX i USING BTREE (a)]",
	"DROP INDEX ab ON o.t ALGORITHM=COPY":                  "alter o.t [DROP INDEX `ab`]",
	"CREATE TABLE u (a INT AUTO_INCREMENT KEY, CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id) ON UPDATE SET NULL) AUTO_INCREMENT=4 /*!50100 TABLESPACE s */ CHARSET=gbk": "create d.u (a INT AUTO_INCREMENT KEY) CHARSET=gbk cascades",

	"ALTER TABLE t ADD x INT, RENAME TO o.u, ALGORITHM=INSTANT":                                  "alter d.t [ADD x INT]; rename d.t o.u",
	"ALTER TABLE t CHANGE A b2 INT, RENAME COLUMN b TO a, DROP x, CHANGE y Y INT":                "alter d.t [CHANGE A b2 INT, RENAME COLUMN b TO a, DROP x, CHANGE y Y INT] map[a:b2 b:a x:]",
	"ALTER TABLE t ADD algorithm INT, MODIFY encryption INT AUTO_INCREMENT, ENCRYPTION='Y'":      "alter d.t [ADD algorithm INT, MODIFY encryption INT AUTO_INCREMENT]",
	"ALTER TABLE t DROP FOREIGN KEY f, DROP CONSTRAINT g, DROP CONSTRAINT c, DROP KEY f":         "alter d.t [DROP CONSTRAINT c]",
	"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (a), ADD FOREIGN KEY i (b) REFERENCES p (b)": "alter d.t [ADD INDEX `i`(b)]",
	"ALTER TABLE t ADD x INT REFERENCES p (id) ON DELETE CASCADE AFTER a":                        "alter d.t [ADD x INT AFTER a] cascades",
	"ALTER TABLE t ADD x INT COMMENT 'DROP PARTITION, CASCADE'":                                  "alter d.t [ADD x INT COMMENT 'DROP PARTITION, CASCADE']",
	"ALTER TABLE t ALGORITHM=INPLACE, DROP PARTITION p, q":                                       "alter d.t [DROP PARTITION p, q]; rows d.t",
	"ALTER TABLE t TRUNCATE PARTITION ALL":                                                       "rows d.t",
	"ALTER TABLE t EXCHANGE PARTITION p WITH TABLE o.u":                                          "rows d.t; rows o.u",
	"ALTER TABLE t IMPORT PARTITION p TABLESPACE":                                                "rows d.t",
	"ALTER TABLE t DISCARD TABLESPACE":                                                           "alter d.t []; rows d.t",
	"ALTER TABLE t OPTIMIZE PARTITION p, q":                                                      "",

	"REPLACE INTO o.sums SELECT a FROM t":                             "write o.sums",
	"DELETE QUICK FROM o.u WHERE a IN (1, 2)":                         "write o.u",
	"UPDATE IGNORE o.u JOIN (t, o.v) ON u.a = 1 SET t.a = 'x', b = 2": "write o.u; write d.t; write o.v",
	"WITH c AS (SELECT 1) DELETE t FROM t, o.c":                       "write d.t; write o.c",
	"LOAD DATA LOCAL INFILE 'x' IGNORE INTO TABLE `t` (a)":            "write d.t",
	"SELECT `o`.`f`(1)":          "write o.f",
	"INSERT o.u VALUES (p.f(1))": "write p.f; write o.u",

	"CREATE DEFINER=`root`@`%` PROCEDURE p() TRUNCATE TABLE t":                   "",
	"CREATE DEFINER=root TRIGGER g AFTER INSERT ON t FOR EACH ROW DELETE FROM t": "",
	"DROP TEMPORARY TABLE IF EXISTS t":                                           "",
	"GRANT UPDATE ON t TO u":                                                     "",
	"ALTER TABLESPACE t RENAME TO u":                                             "",
	"ANALYZE TABLE t":                                                            "",
}

func TestRead(t *testing.T) {
	for sql, want := range readings {
		if got := spell(Read(change.Statement{Database: "d", SQL: sql})); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", sql, got, want)
		}
	}
}

func TestSummaryHasNoValues(t *testing.T) {
	got := Summary(change.Statement{Database: "d", SQL: "/* 'secret' */ update t SET pin = 1234, name = 'secret'"})
	if want := "UPDATE d.t …"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRead(f *testing.F) {
	for sql := range readings {
		f.Add(sql, uint64(0))
	}
	f.Fuzz(func(t *testing.T, sql string, mode uint64) {
		s := change.Statement{Database: "d", SQL: sql, SQLMode: mode}
		plain, _ := spell(Read(s)), Summary(s)
		if s.SQL = "/* TRUNCATE t */\n" + sql; spell(Read(s)) != plain {
			t.Fatalf("a comment turns %s into %s", plain, spell(Read(s)))
		}
	})
}
