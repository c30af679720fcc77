package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A ledger is a table on two shards by owner, with a broadcast table beside it. Row n
// has owner n, and so lives in database n%2. Rows from hotEntries up are for writers.
type ledger struct {
	from *mysqltest.DB
	to   [2]*mysqltest.DB
	node *syncertest.Node
}

const (
	ledgerRows = 3000
	hotEntries = ledgerRows - 20
)

const ledgerFile = `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q, %q], layout: {entries: {key: owner, route: mod}, regions: {route: broadcast}}}
pipelines:
  move: {from: old, to: new, %s}
`

// startLedger takes the pipeline's settings, and lists both tables unless they do.
func startLedger(t *testing.T, settings string) *ledger {
	l := &ledger{from: mysqltest.NewDB(t, mysqltest.Shared(t, 0))}
	for i := range l.to {
		l.to[i] = mysqltest.NewDB(t, mysqltest.Shared(t, 1))
	}
	l.from.Exec(t, `CREATE TABLE entries (id INT PRIMARY KEY, owner INT NOT NULL, amount DECIMAL(12,2), a VARCHAR(20), b VARCHAR(20),
			f FLOAT, at DATETIME(3), kind ENUM('x','y'), doc JSON, raw VARBINARY(8), twice INT AS (owner*2))`,
		fmt.Sprintf(`INSERT /*+ SET_VAR(cte_max_recursion_depth=100000) */ INTO entries (id, owner, amount, a, b, f, at, kind, doc, raw)
			WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n<%d)
			SELECT n, n, 1.25, 'ab', NULL, 1.1, '2026-03-01 10:00:00.123', 'x', JSON_OBJECT('n', n), x'00FF0A27' FROM s`, ledgerRows),
		"CREATE TABLE regions (code VARCHAR(8) PRIMARY KEY, name VARCHAR(20))", "INSERT INTO regions VALUES ('n','north'), ('s','south')")
	if !strings.Contains(settings, "tables:") {
		settings = "tables: [entries, regions], " + settings
	}
	l.node = syncertest.Start(t, syncertest.File(t, ledgerFile, l.from.DSN, l.to[0].DSN, l.to[1].DSN, settings))
	l.node.Wait(t, "move")
	return l
}

// write keeps changing the hot rows, their shards and their existence.
func (l *ledger) write(t *testing.T) (stop func()) {
	var writer sync.WaitGroup
	var stopped atomic.Bool
	writer.Go(func() {
		for n := 0; !stopped.Load(); n++ {
			id := hotEntries + n%20
			_, err := l.from.ExecContext(context.Background(), fmt.Sprintf(`UPDATE entries SET amount=amount+1, owner=owner+1 WHERE id>=%d;
				DELETE FROM entries WHERE id=%d; INSERT INTO entries (id, owner, amount) VALUES (%[2]d, %d, 1); DO SLEEP(0.005)`, hotEntries, id, n))
			if err != nil {
				t.Error(err)
				return
			}
		}
	})
	stop = func() { stopped.Store(true); writer.Wait() }
	t.Cleanup(stop)
	return stop
}

func (l *ledger) comparisons() []testbed.Comparison {
	both := func(table string) []testbed.Table { return append(l.to[0].Tables(table), l.to[1].Table(table)) }
	return []testbed.Comparison{
		{Sources: l.from.Tables("entries"), Shards: both("entries"), Place: testbed.Mod("owner", 2)},
		{Sources: l.from.Tables("regions"), Shards: both("regions")},
	}
}

type verdictJSON struct {
	CleanPasses                       int `json:"clean_passes"`
	Remaining, Frozen, Unacknowledged int
	Suspended                         string
	CaughtUp                          bool `json:"caught_up"`
}

type differenceJSON struct {
	Kind, Table, Key, Shard, Outcome string
	BelongsOn                        string `json:"belongs_on"`
	Fields                           []string
}

type passJSON struct {
	ID                               string
	Rows, Found, Repaired, Remaining int
	Tables                           []struct {
		OriginRows int `json:"origin_rows"`
		TargetRows int `json:"target_rows"`
		Sums       []struct{ Column, Origin, Target string }
	}
	Differences  []differenceJSON
	Verification verdictJSON
}

func runPass(t *testing.T, n *syncertest.Node, code int, flags ...string) passJSON {
	t.Helper()
	return verbJSON[passJSON](t, n, code, append([]string{"verify", "move"}, flags...)...)
}

func (p passJSON) wantDifferences(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, d := range p.Differences {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s%s", d.Kind, d.Shard, d.Key, strings.Join(d.Fields, ","), d.BelongsOn)))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("got differences\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestVerifyFindsAndMendsEveryKindOfDamage(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	stop := l.write(t)
	const checksum = "SELECT MD5(GROUP_CONCAT(MD5(JSON_ARRAY(id, owner, amount, a, b, f, at, kind, doc, HEX(raw))) ORDER BY id)) FROM entries WHERE id IN (-5,2,4,6,8,10,12,14,16,18,20,23,25,30,9000)"
	l.to[0].Exec(t,
		"UPDATE entries SET amount=amount+7 WHERE id IN (2,4)",
		"UPDATE entries SET a='AB' WHERE id=6",
		"UPDATE entries SET a='ab ' WHERE id=8",
		"UPDATE entries SET b='' WHERE id=10",
		"UPDATE entries SET a=NULL, b='ab' WHERE id=12",
		"UPDATE entries SET a='a', b='b' WHERE id=14",
		"UPDATE entries SET f=1.1000001 WHERE id=16",
		"UPDATE entries SET doc=JSON_OBJECT('n', 18.0), kind='y' WHERE id=18",
		"DELETE FROM entries WHERE id=30",
		"INSERT INTO entries (id, owner, amount) VALUES (-5,0,0.5), (9000,0,NULL)",
		"INSERT INTO entries (id, owner, amount, a, b, f, at, kind, doc, raw) SELECT id, owner, amount, a, b, f, at, kind, doc, raw FROM "+
			l.to[1].Table("entries").String()+" WHERE id IN (23,25)",
		"UPDATE regions SET code='N' WHERE code='n'")
	l.to[1].Exec(t, "DELETE FROM entries WHERE id=23", "UPDATE regions SET name='South' WHERE code='s'")
	damaged := l.to[0].Value(t, checksum)
	damage := []string{
		"changed 0/entries id=2 amount", "changed 0/entries id=4 amount", "changed 0/entries id=6 a", "changed 0/entries id=8 a",
		"changed 0/entries id=10 b", "changed 0/entries id=12 a,b", "changed 0/entries id=14 a,b", "changed 0/entries id=16 f",
		"changed 0/entries id=18 kind,doc", "missing 0/entries id=30", "extra 0/entries id=-5", "extra 0/entries id=9000",
		"extra 0/entries id=23 1/entries", "missing 1/entries id=23", "extra 0/entries id=25 1/entries",
		`extra 0/regions code="N"`, `missing 0/regions code="n"`, `changed 1/regions code="s" name`,
	}
	runPass(t, l.node, 1).wantDifferences(t, damage...)

	stop()
	l.node.Wait(t, "move")
	totals := runPass(t, l.node, 1).Tables
	got := fmt.Sprint(totals[0].OriginRows, " ", totals[0].Sums[0].Origin, " ", totals[0].TargetRows, " ", totals[0].Sums[0].Target, " ", totals[1].TargetRows)
	const sums = "SELECT CONCAT(COUNT(*), ' ', SUM(amount)) FROM "
	want := l.from.Value(t, sums+"entries") + " " +
		l.to[0].Value(t, sums+"(SELECT amount FROM entries UNION ALL SELECT amount FROM "+l.to[1].Table("entries").String()+") e") + " 4"
	if got != want {
		t.Fatalf("the totals are %s, and the servers say %s", got, want)
	}
	text := l.node.Run(t, "verify", "move").Want(t, 1).Stdout
	wantMentions(t, text, "sum of amount", "in 2 copies", "belongs on 1/entries", "5 extra, 10 changed, 3 missing", "18 unacknowledged")

	stop = l.write(t)
	mended := runPass(t, l.node, 0, "--repair")
	if mended.wantDifferences(t, damage...); mended.Repaired != len(damage) || mended.Verification.CleanPasses != 0 {
		t.Fatalf("%+v", mended)
	}
	if v := runPass(t, l.node, 0).Verification; v.CleanPasses != 1 || v.Remaining != 0 {
		t.Fatalf("after a clean pass: %+v", v)
	}
	stop()
	l.node.Wait(t, "move")
	for _, c := range l.comparisons() {
		mysqltest.WantEqual(t, c)
	}

	kept := syncertest.Run(t, "kept", l.node.File, "move", "--json").Want(t, 0).Stdout
	if wantMentions(t, kept, `"a":"AB"`, `"removed":true`, `"name":"South"`); strings.Count(kept, "\n") != 15 {
		t.Fatalf("15 rows were removed or overwritten, and these are kept:\n%s", kept)
	}
	l.to[0].Exec(t, syncertest.Run(t, "kept", l.node.File, "move", "--table", "entries").Want(t, 0).Stdout, "DELETE FROM entries WHERE id=30")
	wantValue(t, l.to[0], checksum, damaged)
}

func TestVerifyRaisesNoFalseAlarmUnderLoad(t *testing.T) {
	for name, shards := range map[string][2]int{"one to four": {1, 4}, "two to three": {2, 3}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from, to := spread(t, 1, 0), spread(t, shards[1], 2)
			if shards[0] > 1 {
				from = spread(t, shards[0], 0, 1)
			}
			books := from.load(t, 600, 4)
			n := syncertest.Start(t, moveFile(t, from, to, 0))
			n.Wait(t, "move")
			app := startApplication(t, books, 600/len(books))
			app.awaitKeyChanges(t)
			for i := range 50 {
				if pass := runPass(t, n, 0); pass.Found > 0 || pass.Rows == 0 || pass.Verification.CleanPasses != i+1 {
					t.Fatalf("pass %d: %+v", i+1, pass)
				}
			}
			for _, mode := range []string{"--recent", "--percent=30"} {
				if pass := runPass(t, n, 0, mode); pass.Rows == 0 {
					t.Fatalf("%s compared nothing", mode)
				}
			}
			app.stop(t)
		})
	}
}

func TestVerifyThroughATransform(t *testing.T) {
	t.Parallel()
	l := startLedger(t, `verify: {money: {entries: {amount: 100, cents: 100000}}}, tables: [{name: entries, columns: [f, owner, id, amount, at],
    rename: {amount: total}, compute: [{name: cents, type: BIGINT, expr: "amount * 100"}], filter: "id > 10"}]`)
	l.write(t)
	if pass := runPass(t, l.node, 0); len(pass.Tables[0].Sums) != 2 {
		t.Fatalf("%+v", pass)
	}
	l.to[0].Exec(t, "INSERT INTO entries (id, owner) VALUES (2,2)", "UPDATE entries SET cents=1 WHERE id=12", "UPDATE entries SET total=101.26 WHERE id=14",
		"UPDATE entries SET at=at+INTERVAL 8 HOUR WHERE id IN (20,22,24)")
	pass := runPass(t, l.node, 1, "--repair")
	pass.wantDifferences(t, "extra 0/entries id=2", "changed 0/entries id=12 cents", "changed 0/entries id=14 total",
		"systematic 0/entries id=20 at", "systematic 0/entries id=22 at", "systematic 0/entries id=24 at")
	if pass.Repaired != 3 {
		t.Fatalf("%+v", pass)
	}
	wantValue(t, l.to[0], "SELECT COUNT(*) FROM entries WHERE HOUR(at)=18", "3")
}

func TestFailedReadIsNeverACleanPass(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	l.to[1].Exec(t, "ALTER TABLE regions DROP COLUMN name")
	wantMentions(t, l.node.Run(t, "verify", "move").Want(t, 3).Stderr, "did not finish", "regions", "name")
	if v := l.verdict(t); v.CleanPasses != 0 {
		t.Fatalf("%+v", v)
	}
	l.node.Run(t, "verify", "move", "--percent=200").Want(t, 2)
	l.node.Run(t, "verify", "mvoe").Want(t, 2)
	l.node.Run(t, "pause", "move").Want(t, 0)
	wantMentions(t, l.node.Run(t, "verify", "move").Want(t, 1).Stderr, "paused")
}
