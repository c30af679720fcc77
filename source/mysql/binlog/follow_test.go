package binlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/source"
)

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only ages what sync.Pool holds.
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// It measures the heap, so it runs before the parallel tests.
func TestLargeTransactionsStayInFlatMemory(t *testing.T) {
	const rows, width = 1000, 100_000
	db, tables := newTable(t, mysqltest.Own(t, testbed.Options{}))
	temp := t.TempDir()
	// Part of each value does not compress, so a compressed event is large too.
	fill := fmt.Sprintf(`INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < %d)
		SELECT n, RPAD(CONCAT(n, ' ', %s), %d, '.') FROM s`, rows-1, strings.Repeat("HEX(RANDOM_BYTES(1024)), ", 20)+"''", width)
	for name, sql := range map[string]string{
		"plain":      fill,
		"compressed": "SET binlog_transaction_compression = ON, binlog_transaction_compression_level_zstd = 1;" + fill,
		"xa":         "XA START 'x';" + fill + "; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", temp)
			db.Exec(t, "TRUNCATE t")
			from := executed(t, db)
			db.Exec(t, sql)
			base, next := liveHeap(), 0
			err := Follow(t.Context(), endpoint(db.DSN), tables, from, func(block change.Block) error {
				if heap := liveHeap(); heap > base+2*pieceSize {
					t.Errorf("%d MB are in use", (heap-base)>>20)
				}
				if names := must(os.ReadDir(temp)); len(names) > 0 {
					t.Errorf("%s would outlive a crash", names[0].Name())
				}
				for _, txn := range block.Transactions {
					for i, c := range txn.Changes {
						v := c.After.Value(1)
						if txn.Offset+i != next || len(v) != width || !bytes.HasPrefix(v, []byte(strconv.Itoa(next)+" ")) {
							return fmt.Errorf("change %d is %.20q, want row %d", txn.Offset+i, v, next)
						}
						next++
					}
					if !txn.More && !txn.Prepared {
						return errCaughtUp
					}
				}
				return nil
			})
			if !errors.Is(err, errCaughtUp) || next != rows {
				t.Fatalf("got %v after %d rows", err, next)
			}
		})
	}

	t.Run("one huge row", func(t *testing.T) {
		from := executed(t, db)
		db.Exec(t, "INSERT INTO t VALUES (-1, REPEAT('x', 40e6))", "DELETE FROM t WHERE id = 0")
		base := liveHeap()
		err := Follow(t.Context(), endpoint(db.DSN), tables, from, func(block change.Block) error {
			txn := block.Transactions[0]
			if row := txn.Changes[0].After; row == nil {
				if heap := liveHeap(); heap > base+pieceSize {
					return fmt.Errorf("%d MB are still in use", (heap-base)>>20)
				}
				return errCaughtUp
			} else if txn.More || bytes.Count(row.Value(1), []byte("x")) != 40e6 {
				return errors.New("the row did not arrive whole")
			}
			return nil
		})
		if !errors.Is(err, errCaughtUp) {
			t.Fatal(err)
		}
	})
}

// follower is a Follow in the background.
type follower struct {
	recording
	ended chan error
}

func startFollower(ctx context.Context, t *testing.T, db *mysqltest.DB, dsn string, tables []source.Shard, before func()) *follower {
	f, from := &follower{ended: make(chan error, 1)}, executed(t, db)
	go func() {
		f.ended <- Follow(ctx, endpoint(dsn), tables, from, func(block change.Block) error {
			before()
			return f.deliver(block)
		})
	}()
	return f
}

func (f *follower) await(t *testing.T, last string) {
	t.Helper()
	mysqltest.Eventually(t, "the delivery of "+last, func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(f.ended) > 0 {
			t.Fatalf("the stream ended: %v", <-f.ended)
		}
		if n := len(f.transactions); n == 0 || outline(f.transactions[n-1]) != last {
			return fmt.Errorf("%d transactions came", n)
		}
		return nil
	})
}

func (f *follower) end(t *testing.T) error {
	t.Helper()
	select {
	case err := <-f.ended:
		return err
	case <-time.After(mysqltest.Patience):
		t.Fatal("the stream goes on")
		return nil
	}
}

func TestOutagesAreTransient(t *testing.T) {
	t.Parallel()
	server := mysqltest.Own(t, testbed.Options{})
	db, tables := newTable(t, server)
	proxy := mysqltest.Proxy(t, server)
	outages := []func(){proxy.Cut, proxy.Blackhole, func() {
		if err := server.Restart(t.Context()); err != nil {
			t.Error(err)
		}
	}}
	for i, outage := range outages {
		f := startFollower(t.Context(), t, db, proxy.DSN(db.Name), tables, func() {})
		db.Exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d, 'a')", i))
		f.await(t, fmt.Sprintf("+%d,a", i))
		outage()
		if err := f.end(t); !fault.IsTransient(err) {
			t.Errorf("outage %d ended the stream with %v", i, err)
		}
		proxy.Restore()
	}
}

// Both wait longer than it takes to notice a dead link, and than the server
// would wait for a client by itself.
func TestIdleAndStalledStreamsSurviveEachOther(t *testing.T) {
	t.Parallel()
	db, tables := newTable(t, mysqltest.Own(t, testbed.Options{Flags: []string{"--net-write-timeout=1", "--lower-case-table-names=1"}}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	released := make(chan struct{})
	stalled := startFollower(ctx, t, db, db.DSN, tables, func() { <-released })
	idle := startFollower(ctx, t, db, db.DSN, []source.Shard{shardAt(strings.ToUpper(db.Name), "T", "", 0)}, func() {})

	db.Exec(t, "INSERT INTO t VALUES (1, 'a')", "INSERT INTO other VALUES (1, REPEAT('x', 30e6))")
	time.Sleep(11 * time.Second)
	close(released)
	db.Exec(t, "INSERT INTO T VALUES (2, 'b')")
	for _, f := range []*follower{stalled, idle} {
		f.await(t, "+2,b")
		wantOutlines(t, f.transactions, "+1,a", "", "+2,b")
	}
	cancel()
	if err := idle.end(t); !errors.Is(err, context.Canceled) || fault.IsTransient(err) {
		t.Errorf("a cancelled stream ended with %v", err)
	}
}
