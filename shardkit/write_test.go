package shardkit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"syncer/cutover"
	"syncer/cutover/fence"
	"syncer/internal/ends"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/route"
	"syncer/shardkit/scatter"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// rig is a table of two counters on each side, under a real fence, and no pipeline.
type rig struct {
	old, new *mysqltest.DB
	proxy    *testbed.Proxy // in front of old
	options  Options
	kit      *Kit
	at       At
	keeper   *fence.Keeper
	record   cutover.Record
}

func (r *rig) Elect(_ context.Context, above uint64) (uint64, cutover.Record, error) {
	return above + 1, r.record, nil
}

func (r *rig) Store(_ context.Context, _ uint64, record cutover.Record) error {
	r.record = record
	return nil
}

// newRig runs none of the kit's watchers, so that it hears nothing unless a call asks.
func newRig(t *testing.T, settings string) *rig {
	server := mysqltest.Shared(t, 0)
	r := &rig{old: mysqltest.NewDB(t, server), new: mysqltest.NewDB(t, server), proxy: mysqltest.Proxy(t, server)}
	for _, db := range []*mysqltest.DB{r.old, r.new} {
		db.Exec(t, "CREATE TABLE counters (id INT PRIMARY KEY, n INT NOT NULL)", "INSERT INTO counters VALUES (1, 0), (2, 0)")
	}
	r.options = Options{Pipeline: "p", Patience: mysqltest.Patience, DualWriteInline: true, Log: slog.New(slog.DiscardHandler),
		File: writeFile(t, fmt.Sprintf("{stores: {old: {mysql: [%q]}, new: {mysql: [%q]}}, pipelines: {p: {from: old, to: new, tables: [counters], %s}}}",
			r.proxy.DSN(r.old.Name), r.new.DSN, settings))}
	var err error
	if r.kit, err = newKit(r.options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.kit.Close)
	r.at = r.kit.tables["counters"].Key()
	r.keeper = &fence.Keeper{Fence: ends.Fence(r.kit.pipeline), Log: r, MaxPause: mysqltest.Patience}
	return r
}

func (r *rig) arm(t *testing.T) {
	err := r.keeper.Arm(t.Context(), true)
	if err == nil {
		_, err = r.keeper.Fence.Fit(t.Context(), r.record)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// turn calls meanwhile while both sides are closed.
func (r *rig) turn(t *testing.T, meanwhile func()) {
	if _, err := r.keeper.Switch(t.Context(), r.record.Number+1, func(context.Context) error { meanwhile(); return nil }); err != nil {
		t.Fatal(err)
	}
}

func (r *rig) want(t *testing.T, sums string) {
	t.Helper()
	const sum = "SELECT SUM(n) FROM counters"
	if got := r.old.Value(t, sum) + " " + r.new.Value(t, sum); got != sums {
		t.Errorf("old and new have counted to %s, want %s", got, sums)
	}
}

func count(id int) func(context.Context, *Tx) error {
	return func(ctx context.Context, tx *Tx) error {
		_, err := tx.Exec(ctx, "UPDATE {counters} SET n = n + 1 WHERE id = ?", id)
		return err
	}
}

func TestCommitOfUnknownOutcomeIsNotRetried(t *testing.T) {
	r := newRig(t, "")
	r.proxy.DropCommitReply()
	if err := Write(t.Context(), r.at, count(1)); !errors.Is(err, ErrUnknownOutcome) {
		t.Errorf("got %v", err)
	}
	r.want(t, "1 0")
}

func TestRefusedWriteWaitsAndIsAppliedOnceEvenIfItsErrorIsSwallowed(t *testing.T) {
	r := newRig(t, "")
	r.arm(t)
	kit, err := Open(t.Context(), r.options)
	if err != nil {
		t.Fatal(err)
	}
	defer kit.Close()
	refused, done := make(chan struct{}), make(chan error)
	tell := sync.OnceFunc(func() { close(refused) })
	r.turn(t, func() {
		r.kit.options.Patience = time.Millisecond
		if err := Write(t.Context(), r.at, count(1)); !errors.Is(err, ErrNoWriter) {
			t.Errorf("without patience: %v", err)
		}
		go func() {
			done <- Write(t.Context(), kit.tables["counters"].Key(), func(ctx context.Context, tx *Tx) error {
				if count(1)(ctx, tx) != nil {
					tell()
				}
				return nil
			})
		}()
		<-refused
	})
	if err := <-done; err != nil {
		t.Error(err)
	}
	r.want(t, "0 1")
}

// No trigger fires for a row that the passive side does not have yet.
func TestWhatThePassiveSideLacksIsNeitherMissedNorLost(t *testing.T) {
	r := newRig(t, "")
	r.arm(t)
	stale := &view{number: r.record.Number}
	r.turn(t, func() {})
	r.new.Exec(t, "INSERT INTO counters VALUES (3, 0)")
	r.kit.jobs.Go(r.kit.watchDatabases)

	r.kit.view.Store(stale)
	if err := Write(t.Context(), r.at, count(3)); err != nil {
		t.Error(err)
	}
	r.want(t, "0 1")
	r.kit.view.Store(stale)
	if n, err := Read(t.Context(), r.at, value("SELECT n FROM {counters} WHERE id = 3")); n != 1 || err != nil {
		t.Errorf("Read: %d, %v", n, err)
	}
	r.kit.view.Store(stale)
	if n, err := ReadLatest(t.Context(), r.at, value("SELECT COUNT(*) FROM {counters}")); n != 3 || err != nil {
		t.Errorf("ReadLatest: %d, %v", n, err)
	}
	if _, err := Read(t.Context(), r.at, value("SELECT n FROM {counters} WHERE id = 4")); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("a row that neither has: %v", err)
	}
}

func value(query string) Query[int] {
	return func(ctx context.Context, r *Reader) (n int, err error) {
		err = r.QueryRow(ctx, query).Scan(&n)
		return n, err
	}
}

func TestDeadlocksVictimRunsAgainAndNothingCommitsByItself(t *testing.T) {
	r := newRig(t, "")
	var writers, holding sync.WaitGroup
	holding.Add(2)
	for id := 1; id <= 2; id++ {
		meet := sync.OnceFunc(func() { holding.Done(); holding.Wait() })
		writers.Go(func() {
			err := Write(t.Context(), r.at, func(ctx context.Context, tx *Tx) error {
				_ = count(id)(ctx, tx)
				meet()
				_ = count(3-id)(ctx, tx)
				return count(id)(ctx, tx)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	r.want(t, "6 0")
}

func TestSwallowedLockTimeoutCommitsNothing(t *testing.T) {
	r := newRig(t, "")
	holder, err := r.old.BeginTx(t.Context(), nil)
	if err == nil {
		defer func() { _ = holder.Rollback() }()
		_, err = holder.ExecContext(t.Context(), "SELECT n FROM counters WHERE id = 2 FOR UPDATE")
	}
	if err != nil {
		t.Fatal(err)
	}
	err = Write(t.Context(), r.at, func(ctx context.Context, tx *Tx) error {
		_, _ = tx.Exec(ctx, "SET innodb_lock_wait_timeout = 1")
		_ = count(2)(ctx, tx)
		return count(1)(ctx, tx)
	})
	if err == nil {
		t.Error("the write has succeeded")
	}
	r.want(t, "0 0")
}

func TestDualWritePassesTheFenceAndNeverFailsTheRequest(t *testing.T) {
	r := newRig(t, "dual_write: true")
	r.arm(t)
	for _, want := range []string{"1 1", "2 NULL"} {
		if err := Write(t.Context(), r.at, count(1)); err != nil {
			t.Fatal(err)
		}
		r.want(t, want)
		r.new.Exec(t, "DROP TABLE counters", "CREATE TABLE counters (n INT)")
	}
	if report := r.kit.evidence.Take(); report.FailedDualWrites != 1 {
		t.Errorf("reported %+v", report)
	}
}

func TestShadowReadsReturnTheSourcesAnswerAndReportLastingDifferences(t *testing.T) {
	r := newRig(t, "reads: {exempt_for: 1ms, max_silence: 0s}")
	v := &view{}
	v.reads.Percent, v.reads.ShadowPercent = 100, 100
	r.kit.view.Store(v)
	r.new.Exec(t, "UPDATE counters SET n = 5 WHERE id = 2")
	for _, id := range []string{"1", "2"} {
		if n, err := Read(t.Context(), r.at, value("SELECT n FROM {counters} WHERE id = "+id)); n != 0 || err != nil {
			t.Errorf("row %s: %d, %v", id, n, err)
		}
	}
	// This source never stands still, like a key that others keep writing.
	if _, err := Read(t.Context(), r.at, value("SELECT UUID_SHORT() % 1000000")); err != nil {
		t.Error(err)
	}
	r.kit.jobs.Wait()
	if report := r.kit.evidence.Take(); report.Compared != 2 || report.Different != 1 || report.Target.P99() == 0 {
		t.Errorf("reported %+v", report)
	}
}

func TestUnreachableSourceIsNeitherGuessedAtNorHidden(t *testing.T) {
	r := newRig(t, "")
	r.proxy.Refuse()
	if _, err := Open(t.Context(), r.options); err == nil || !strings.Contains(err.Error(), "not known which side") {
		t.Errorf("Open: %v", err)
	}
	result := Scatter(t.Context(), r.at.table, scatter.Limits{}, func(ctx context.Context, r *Reader) ([]int, error) {
		n, err := value("SELECT COUNT(*) FROM {counters}")(ctx, r)
		return []int{n}, err
	})
	if !result.Degraded() || len(result.Rows) > 0 {
		t.Errorf("Scatter: %+v", result)
	}
	if err := Write(t.Context(), r.at.table.Key(route.Int(1)), count(1)); err == nil {
		t.Error("a key was taken for a table that has none")
	}
}
