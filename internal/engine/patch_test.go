package engine_test

import (
	"fmt"
	"strconv"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

// Many updates in one batch are written by their changed columns, in a join with a
// VALUES table, whose column types the server derives from the literals.
func TestBulkUpdatesKeepEveryValue(t *testing.T) {
	t.Parallel()
	for _, version := range []string{testbed.MySQL80, testbed.MySQL84, testbed.MySQL9} {
		t.Run(version, func(t *testing.T) { testBulkUpdates(t, mysqltest.Own(t, testbed.Options{Version: version})) })
	}
}

func testBulkUpdates(t *testing.T, server *testbed.MySQL) {
	r := &rig{t: t, from: []*mysqltest.DB{mysqltest.NewDB(t, server)}, to: []*mysqltest.DB{mysqltest.NewDB(t, server)}}
	r.configure(quote(r.from), "")
	const lax = "SET sql_mode='ALLOW_INVALID_DATES', cte_max_recursion_depth=9999"
	r.from[0].Exec(t, lax, `CREATE TABLE items (id BIGINT UNSIGNED, owner INT NOT NULL, PRIMARY KEY (id, owner),
		small BIGINT, large BIGINT UNSIGNED, wide DECIMAL(65,30), twice DECIMAL(22) AS (small*2.0) STORED,
		day DATE, span TIME(6), wall DATETIME(6), instant TIMESTAMP(3) NULL, touched DATETIME(6) ON UPDATE CURRENT_TIMESTAMP(6),
		note VARCHAR(40) COLLATE utf8mb4_bin, body TEXT, fixed CHAR(4), old VARCHAR(9) CHARSET latin1, size ENUM('2','1')) CHARSET utf8mb4`,
		`INSERT INTO items (id, owner, small, note, touched) WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n<1500)
		SELECT IF(n%2, n, 18446744073709551615-n), -n, 1, '', '2001-01-01' FROM s`)
	r.start()
	r.wantEqual()
	for _, set := range []string{
		`small=ELT(1+-owner%4, -9223372036854775808, 9223372036854775807, NULL, 0), large=ELT(1+-owner%3, 18446744073709551615, 9007199254740993, 0),
		wide=ELT(1+-owner%4, CONCAT(REPEAT('9', 35), '.', REPEAT('9', 30)), CONCAT('-0.', REPEAT('0', 29), '1'), NULL, '0'),
		day=ELT(1+-owner%3, '0000-00-00', '2023-02-30', '9999-12-31'), span=ELT(1+-owner%3, '-838:59:59', '-00:00:00.000001', NULL),
		wall=ELT(1+-owner%2, '2017-06-00 10:00:00.000001', '0000-00-00'), instant=ELT(1+-owner%3, '0000-00-00', '2038-01-19 03:14:07.999', NULL),
		note=ELT(1+-owner%5, 'ends  ', NULL, 'it''s \\ 🚀\0', ' ', '007'), body=ELT(1+-owner%2, '1e3 ', ''), fixed=' é', touched=touched`,
		"small=NULL, large=NULL, wide=NULL, day=NULL, note=IF(note IS NULL, '', NULL)",
		"small=5, old=IF(-owner%3, NULL, 'é'), size=IF(-owner%7, NULL, '1'), touched=touched",
	} {
		before := r.joins()
		r.from[0].Exec(t, lax, "UPDATE items SET "+set)
		r.wantEqual()
		if r.joins() <= before {
			t.Errorf("no join was used for %s", set)
		}
	}

	r.to[0].Exec(t, "DELETE FROM items WHERE id=1")
	r.from[0].Exec(t, lax, "UPDATE items SET small=6")
	r.wantEqual()
}

// joins counts the multi-table updates that the target has run.
func (r *rig) joins() int {
	n, err := strconv.Atoi(r.to[0].Value(r.t, "SELECT IFNULL(SUM(IF(sum_errors, 0, count_star)), 0) FROM performance_schema.events_statements_summary_global_by_event_name"+
		" WHERE event_name='statement/sql/update_multi'"))
	if err != nil {
		r.t.Fatal(err)
	}
	return n
}

func TestBulkUpdatesOfAMergedTableWithAUniqueKey(t *testing.T) {
	t.Parallel()
	r := newMergeRig(t, itemsTable, "ALTER TABLE items ADD UNIQUE (code)")
	for owner, db := range r.from {
		db.Exec(t, fmt.Sprintf("INSERT INTO items WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n<900) SELECT 2*n+%d, %[1]d, 2*n+%[1]d, 'a' FROM s", owner))
	}
	r.start()
	r.wantEqual()
	// A row that is not the one which the update replaces must not be patched, but repaired.
	r.to[0].Exec(t, "UPDATE items SET code=-1 WHERE id=2", "DELETE FROM items WHERE id=4")
	before := r.joins()
	r.from[0].Exec(t, "UPDATE items SET note='b'")
	r.wantEqual()
	if r.joins() == before {
		t.Error("no join was used")
	}
	r.from[1].Exec(t, "UPDATE items SET code=code+2, note='c' ORDER BY code DESC")
	r.wantEqual()
}
