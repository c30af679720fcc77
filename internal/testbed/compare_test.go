package testbed_test

import (
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestComparerNoticesEveryKindOfDamage(t *testing.T) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, `CREATE TABLE source (id INT, f FLOAT, d DOUBLE, doc JSON, a VARCHAR(9), b VARCHAR(9), old VARCHAR(9) CHARSET latin1,
			raw VARBINARY(9), bits BIT(64), e ENUM('', 'x'), at TIMESTAMP(6) NULL, spot POINT, hidden INT INVISIBLE)`,
		`INSERT INTO source (id, f, d, doc, a, b, old, raw, bits, e, at, spot, hidden) VALUES
			(1, 1.0000001, 0.1, JSON_OBJECT('day', DATE'2020-01-02', 'list', JSON_ARRAY(1.5)), 'ab', 'c', 'é', x'ff', 1 << 63, '',
				'2020-01-02 03:04:05.000006', POINT(1, 2), 5),
			(-2, 0, 0, CAST(DATE'2020-01-02' AS JSON), '', NULL, '', '', 0, 'x', NULL, NULL, 5)`,
		"CREATE TABLE s0 LIKE source", "CREATE TABLE s1 LIKE source")
	const all = "id, f, d, doc, a, b, old, raw, bits, e, at, spot, hidden"
	copyRows := func(to, from, where string) string {
		return "INSERT INTO " + to + " (" + all + ") SELECT " + all + " FROM " + from + " WHERE " + where + ";"
	}
	reset := "DELETE FROM s0; DELETE FROM s1;" + copyRows("s0", "source", "id = -2") + copyRows("s1", "source", "id = 1")
	sharded := testbed.Comparison{Sources: db.Tables("source"), Shards: db.Tables("s0", "s1"), Place: testbed.Mod("id", 2)}

	for name, damage := range map[string]string{
		"missing row":              "DELETE FROM s1",
		"extra row":                "INSERT INTO s1 (id) VALUES (3)",
		"duplicate":                copyRows("s1", "source", "id = 1"),
		"wrong shard":              copyRows("s0", "s1", "TRUE") + "DELETE FROM s1",
		"last bit of a FLOAT":      "UPDATE s1 SET f = 1",
		"last bit of a DOUBLE":     "UPDATE s1 SET d = 0.10000000000000002",
		"JSON date as a string":    "UPDATE s1 SET doc = JSON_SET(doc, '$.day', '2020-01-02')",
		"JSON decimal as a double": "UPDATE s1 SET doc = JSON_SET(doc, '$.list[0]', 0); UPDATE s1 SET doc = JSON_SET(doc, '$.list[0]', 1.5e0)",
		"JSON scalar as a string":  `UPDATE s0 SET doc = '"2020-01-02"'`,
		"letter case":              "UPDATE s1 SET a = 'AB'",
		"trailing space":           "UPDATE s1 SET a = 'ab '",
		"byte between columns":     "UPDATE s1 SET a = 'a', b = 'bc'",
		"NULL for empty":           "UPDATE s0 SET a = NULL",
		"accent":                   "UPDATE s1 SET old = 'è'",
		"invalid UTF-8":            "UPDATE s1 SET raw = x'fe'",
		"lowest bit":               "UPDATE s1 SET bits = bits | 1",
		"invalid ENUM member":      "UPDATE IGNORE s1 SET e = 'none'",
		"microsecond":              "UPDATE s1 SET at = at + INTERVAL 1 MICROSECOND",
		"SRID":                     "UPDATE s1 SET spot = ST_SRID(spot, 3857)",
		"invisible column":         "UPDATE s0 SET hidden = 6",
	} {
		t.Run(name, func(t *testing.T) {
			db.Exec(t, reset)
			mysqltest.WantEqual(t, sharded)
			db.Exec(t, damage)
			err := sharded.Check(t.Context())
			if err == nil || !strings.Contains(err.Error(), " id=") {
				t.Fatalf("want a difference that shows the row, got %v", err)
			}
		})
	}

	t.Run("broadcast", func(t *testing.T) {
		broadcast := testbed.Comparison{Sources: sharded.Sources, Shards: sharded.Shards}
		db.Exec(t, reset, copyRows("s0", "source", "id = 1"))
		if err := broadcast.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "`s1`") {
			t.Fatalf("want the second copy found incomplete, got %v", err)
		}
		db.Exec(t, copyRows("s1", "source", "id = -2"))
		mysqltest.WantEqual(t, broadcast)
	})
}
