package engine_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/engine"
	"syncer/internal/testbed/mysqltest"
	"syncer/source"
	"syncer/verify"
)

// fullPass verifies a flow, and returns its differences as "kind shard key fields outcome".
func fullPass(t *testing.T, flow *engine.Flow, repair bool) (differences []string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer cancel()
	pass := verify.Pass{Pipeline: flow.Verifiable(), Policy: verify.DefaultPolicy(),
		Record: func() verify.Record { return verify.Record{} }, Save: func(context.Context, verify.Report) error { return nil }}
	report, err := pass.Run(ctx, verify.NewReport("test", verify.Ordered, verify.Request{Mode: verify.Full, Repair: repair}, time.Now()))
	if err != nil {
		t.Errorf("verify: %v", err)
	}
	for _, d := range report.Differences {
		differences = append(differences, fmt.Sprintf("%s %s %s %v %s", d.Kind, d.Shard, d.Key, d.Fields, d.Outcome))
	}
	slices.Sort(differences)
	return differences
}

func wantDifferences(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got differences\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// meddler changes what a reader returns, or acts just before it looks keys up.
type meddler struct {
	source.Reader
	convert      func(change.Kind, change.Value) change.Value
	beforeLookup func()
	afterLookup  func(rows []change.Row)
}

func (m meddler) Scan(ctx context.Context, at source.Place, shape *change.Table, r source.Range) ([]change.Row, bool, error) {
	r.Each = nil
	rows, more, err := m.Reader.Scan(ctx, at, shape, r)
	return m.converted(shape, rows), more, err
}

func (m meddler) Lookup(ctx context.Context, at source.Place, shape *change.Table, keys []change.Row, maxBytes int) ([]change.Row, error) {
	if m.beforeLookup != nil {
		m.beforeLookup()
	}
	rows, err := m.Reader.Lookup(ctx, at, shape, keys, maxBytes)
	if m.afterLookup != nil {
		m.afterLookup(rows)
	}
	return m.converted(shape, rows), err
}

func (m meddler) converted(shape *change.Table, rows []change.Row) []change.Row {
	for i := 0; m.convert != nil && i < len(rows); i++ {
		values := rows[i].Values(nil)
		for j, v := range values {
			if v != nil {
				values[j] = m.convert(shape.Columns[j].Kind, v)
			}
		}
		rows[i] = change.NewRow(values...)
	}
	return rows
}

func (m meddler) wrap(opener *source.Opener) {
	open := *opener
	*opener = func(ctx context.Context) (source.Reader, error) {
		reader, err := open(ctx)
		own := m
		own.Reader = reader
		return own, err
	}
}

// startMeddled is start, with meddlers between the flow and the readers of each side.
func (r *rig) startMeddled(from, to meddler) {
	ctx, stop := context.WithCancel(context.Background())
	r.flow = engine.New(engine.Config{
		Pipeline: r.pipeline, Log: slog.New(slog.DiscardHandler),
		ClaimEpoch: func(_ context.Context, above uint64) (uint64, error) { return above + 1, nil },
		Connect: func(ctx context.Context) (*engine.Ends, error) {
			e, err := r.connect(ctx)
			if err != nil {
				return nil, err
			}
			for i := range e.Sources {
				from.wrap(&e.Sources[i].Open)
				from.wrap(&e.Sources[i].OpenBulk)
			}
			for i := range e.Targets {
				to.wrap(&e.Targets[i].Open)
			}
			return e, nil
		},
	})
	r.stop, r.done = stop, make(chan error, 1)
	go func() { r.done <- r.flow.Run(ctx); close(r.done) }()
	r.wait()
}

// Each planted bug loses the same on both sides, so the rows as read are equal.
func TestLossyReaderCannotHideFromVerification(t *testing.T) {
	t.Parallel()
	r := newRig(t, `CREATE TABLE items (id INT PRIMARY KEY, owner INT DEFAULT 0, f FLOAT, d DOUBLE, e ENUM('a','b'), s SET('a','b'),
			b BIT(9), y YEAR, ts TIMESTAMP(3) NULL, j JSON)`,
		"INSERT INTO items (id, f) VALUES (1, 1.2345678)", "INSERT INTO items (id, d) VALUES (2, 0.1234567890123)",
		"INSERT INTO items (id, e) VALUES (3, 'b')", "INSERT INTO items (id, s) VALUES (4, 'a,b')", "INSERT INTO items (id, b) VALUES (5, 257)",
		"INSERT INTO items (id, y) VALUES (6, 2026)", "INSERT INTO items (id, ts) VALUES (7, '2026-01-01 00:00:00.123')",
		"INSERT INTO items (id, j) VALUES (8, JSON_ARRAY(DATE'2026-01-01')), (9, JSON_ARRAY(1.50))",
		`INSERT INTO items VALUES (10, 0, 1.5, -0e0, 'a', 'a', 1, 2001, '2026-01-01', '{"a": [1, "x"]}')`)
	lossy := meddler{convert: func(kind change.Kind, v change.Value) change.Value {
		switch kind {
		case change.Float, change.Double:
			f, _ := strconv.ParseFloat(string(v), 64)
			return strconv.AppendFloat(nil, f, 'e', 5, 64)
		case change.Enum, change.Set, change.Bit:
			return change.Value("1")
		case change.Year:
			return change.Value("2001")
		case change.Timestamp:
			return v[:len(time.DateTime)]
		case change.JSON:
			return change.Value(strings.Replace(string(v.JSONText()), "1.50", "1.5", 1))
		default:
			return v
		}
	}}
	r.startMeddled(lossy, lossy)
	var want []string
	for i, field := range []string{"f", "d", "e", "s", "b", "y", "ts", "j", "j"} {
		want = append(want, fmt.Sprintf("systematic 0/items id=%d [%s] open", i+1, field))
	}
	wantDifferences(t, fullPass(t, r.flow, true), want...)
}

// Both rows change between the read of the origin and that of the target, in every trial.
func TestHotKeyIsJudgedExactly(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, "INSERT INTO items VALUES (1,0,0,''), (2,0,0,'')")
	var trials atomic.Int64
	r.startMeddled(meddler{}, meddler{beforeLookup: func() {
		trials.Add(1)
		r.from[0].Exec(t, "UPDATE items SET code=code+1", "UPDATE items SET code=code+1")
		r.wait()
	}})
	r.to[0].Exec(t, "CREATE TRIGGER spoil BEFORE UPDATE ON items FOR EACH ROW SET NEW.note=IF(NEW.id=2, 'spoilt', NEW.note)",
		"UPDATE items SET code=-1")
	wantDifferences(t, fullPass(t, r.flow, false), "changed 0/items id=2 [code note] open")
	if trials.Load() != 2 {
		t.Fatalf("%d trials", trials.Load())
	}
}

// The rows of the last suspect are over the bound by themselves.
func TestTrialsOfLargeRowsTakeFewAtATime(t *testing.T) {
	t.Parallel()
	const rows, bound = 8, 12 << 20
	r := newRig(t, itemsTable, fill(rows))
	r.startMeddled(meddler{}, meddler{afterLookup: func(found []change.Row) {
		if size := len(slices.Concat(found...)); size > bound && len(found) > 1 {
			t.Errorf("a lookup holds %d rows of %d MB", len(found), size>>20)
		}
	}})
	r.to[0].Exec(t, fmt.Sprintf("UPDATE items SET note=REPEAT('x', IF(id=%d, 13, 1)<<20)", rows))
	if got := fullPass(t, r.flow, false); len(got) != rows/2 {
		t.Errorf("found %q", got)
	}
}

func TestVerificationWaitsForAHeldLaneAndAHeldStream(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(20))
	r.start()
	r.wait()
	opened := r.points[engine.WindowOpened]
	for _, held := range []*gate{&r.lanes[0], &r.streams[0]} {
		opened.shut(0)
		result := make(chan []string)
		go func() { result <- fullPass(t, r.flow, false) }()
		opened.awaitArrival(t)
		held.shut(0)
		r.from[0].Exec(t, "UPDATE items SET code=code+1, owner=owner+1", "DELETE FROM items ORDER BY id LIMIT 2")
		held.awaitArrival(t)
		opened.open()
		mysqltest.Eventually(t, "lag shows what is held", func() error { return lagAbove(r.flow, 0.7) })
		held.open()
		wantDifferences(t, <-result)
	}
}

func TestRepairLosesToTheStream(t *testing.T) {
	t.Parallel()
	r := newRig(t, itemsTable, fill(4))
	var lookups atomic.Int64
	r.startMeddled(meddler{convert: func(_ change.Kind, v change.Value) change.Value {
		// Two trials come first. The repair has read its rows by now, and they go stale.
		if lookups.CompareAndSwap(3, 4) {
			r.from[0].Exec(t, "UPDATE items SET note='second' WHERE id=2", "DELETE FROM items WHERE id=4")
			r.wait()
		}
		return v
	}, beforeLookup: func() { lookups.Add(1) }}, meddler{})
	r.to[0].Exec(t, "DELETE FROM items")
	wantDifferences(t, fullPass(t, r.flow, true), "missing 0/items id=2 [] repaired", "missing 0/items id=4 [] repaired")
	wantValue(t, r.to[0], "SELECT GROUP_CONCAT(id, note) FROM items", "2second")
}

// The systematic rows are not repaired, and one of them holds the missing row's unique value.
func TestRefusedRepairLeavesTheStreamRunning(t *testing.T) {
	t.Parallel()
	r := newRig(t, "CREATE TABLE items (id INT PRIMARY KEY, owner INT NOT NULL DEFAULT 0, code INT UNIQUE, at DATETIME DEFAULT '2026-01-01')",
		"INSERT INTO items (id, code) VALUES (1,1), (2,2), (3,3), (4,4), (5,5), (6,6)")
	r.start()
	r.wait()
	r.to[0].Exec(t, "DELETE FROM items WHERE id=4", "UPDATE items SET at=at+INTERVAL 1 HOUR, code=IF(id=1, 4, code) WHERE id<4",
		"UPDATE items SET code=-code WHERE id>4", "UPDATE items SET code=11+code WHERE id>4")
	wantDifferences(t, fullPass(t, r.flow, true),
		"changed 0/items id=5 [code] repaired", "changed 0/items id=6 [code] repaired", "missing 0/items id=4 [] frozen",
		"systematic 0/items id=1 [code at] open", "systematic 0/items id=2 [at] open", "systematic 0/items id=3 [at] open")
	r.from[0].Exec(t, "INSERT INTO items (id, code) VALUES (7,7)")
	r.wait()
	wantValue(t, r.to[0], "SELECT GROUP_CONCAT(id, ':', code ORDER BY id) FROM items", "1:4,2:2,3:3,5:5,6:6,7:7")
}

func TestVerificationFollowsSchemaChangesAndTextKeys(t *testing.T) {
	t.Parallel()
	r := newMergeRig(t, "CREATE TABLE items (owner INT, name VARCHAR(9), note TEXT, PRIMARY KEY (name DESC, owner))")
	for i, db := range r.from {
		db.Exec(t, fmt.Sprintf(`INSERT /*+ SET_VAR(cte_max_recursion_depth=9999) */ INTO items
			WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n<2000) SELECT 2*n+%d, CONCAT(ELT(n%%3+1, 'a', 'B', 'é'), n%%50), '' FROM s`, i))
	}
	r.start()
	r.wait()
	r.to[0].Exec(t, "INSERT INTO items VALUES (0,'',''), (0,'zz','')", "DELETE FROM items WHERE owner=2001")
	read := r.points[engine.WindowOpened]
	read.shut(2)
	result := make(chan []string)
	go func() { result <- fullPass(t, r.flow, true) }()
	read.awaitArrival(t)
	for _, db := range r.from {
		db.Exec(t, "ALTER TABLE items ADD extra FLOAT DEFAULT 1.1")
	}
	read.open()
	wantDifferences(t, <-result, `extra 0/items name="", owner=0 [] repaired`, `extra 0/items name="zz", owner=0 [] repaired`,
		`missing 0/items name="B0", owner=2001 [] repaired`)
	r.wantEqual()
}
