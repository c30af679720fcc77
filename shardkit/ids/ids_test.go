package ids

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

func newDB(t testing.TB) *mysqltest.DB { return mysqltest.NewDB(t, mysqltest.Shared(t, 0)) }

// wantDistinct runs eight processes at once, each of which returns its ids.
func wantDistinct(t *testing.T, least int, process func(seed uint64) []int64) {
	made := make([][]int64, 8)
	var processes sync.WaitGroup
	for i := range made {
		processes.Go(func() { made[i] = process(uint64(i)) })
	}
	processes.Wait()
	all := slices.Concat(made...)
	slices.Sort(all)
	if count := len(all); count < least || len(slices.Compact(all)) != count {
		t.Errorf("%d ids, %d of them distinct; want at least %d", count, len(slices.Compact(all)), least)
	}
}

// Two worker ids among eight processes, whose clocks jump about within a few leases, so
// that they keep taking over each other's ids and passing the same milliseconds.
func TestSnowflakesAreUniqueWhateverClocksAndProcessesDo(t *testing.T) {
	db := newDB(t)
	options := SnowflakeOptions{Name: "a", GeneBits: 2, WorkerBits: 1, Lease: 120 * time.Millisecond, Log: quiet}
	wantDistinct(t, 2000, func(seed uint64) (made []int64) {
		random := rand.New(rand.NewPCG(seed, 1))
		var clock atomic.Int64
		for life := range int64(30) {
			clock.Store(1000 + life*100 + random.Int64N(400))
			s, err := newSnowflake(t.Context(), db.DB, options, func() int64 { return clock.Add(1) })
			if err != nil {
				continue
			}
			for range 200 {
				if random.IntN(50) == 0 {
					clock.Add(random.Int64N(60) - 40)
				}
				if id, err := s.Next(t.Context(), 3); err == nil {
					made = append(made, id)
				} else if !errors.Is(err, ErrClockBack) {
					break
				}
			}
			if s.stop(); life%2 == 0 { // Otherwise it has crashed.
				_ = s.Close(t.Context())
			}
		}
		return made
	})
}

func TestGenesKeepTheirSequenceUnderConcurrency(t *testing.T) {
	s := snowflake(t, 10)
	wantDistinct(t, 16000, func(seed uint64) (made []int64) {
		for range 2000 {
			id, err := s.Next(t.Context(), 1022+seed%2)
			if err != nil || uint64(id)&1023 != 1022+seed%2 {
				t.Errorf("id %d: %v", id, err)
				break
			}
			made = append(made, id)
		}
		return made
	})
	if _, err := s.Next(t.Context(), 1024); err == nil {
		t.Error("a gene that does not fit was taken")
	}
}

func snowflake(t testing.TB, geneBits int) *Snowflake {
	s, err := NewSnowflake(t.Context(), newDB(t).DB, SnowflakeOptions{Name: "a", GeneBits: geneBits})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	return s
}

func TestSnowflakeRefusesRatherThanRisksADuplicate(t *testing.T) {
	db, options := newDB(t), SnowflakeOptions{Name: "a", WorkerBits: 1, Lease: time.Hour, Log: quiet}
	var clock atomic.Int64
	clock.Store(1e9)
	start := func() (*Snowflake, error) { return newSnowflake(t.Context(), db.DB, options, clock.Load) }
	s, errFirst := start()
	other, errSecond := start()
	if err := errors.Join(errFirst, errSecond); err != nil {
		t.Fatal(err)
	}
	defer s.stop()
	if err := other.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	clock.Add(10)
	if _, err := start(); !errors.Is(err, ErrNoLease) {
		t.Errorf("with one worker id in use and one resting: %v", err)
	}
	if _, err := other.Next(t.Context(), 0); !errors.Is(err, ErrNoLease) {
		t.Errorf("after Close: %v", err)
	}
	options.GeneBits = 1
	if _, err := start(); err == nil || !strings.Contains(err.Error(), "0 of gene") {
		t.Errorf("with other widths: %v", err)
	}

	if _, err := s.Next(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	clock.Add(-4)
	if _, wait, err := s.take(0); wait != 4*time.Millisecond || err != nil {
		t.Errorf("4 ms back: %v, %v", wait, err)
	}
	clock.Add(-1)
	if _, err := s.Next(t.Context(), 0); !errors.Is(err, ErrClockBack) {
		t.Errorf("5 ms back: %v", err)
	}
	db.Exec(t, "DROP TABLE id_workers")
	clock.Add(time.Hour.Milliseconds())
	if _, err := s.Next(t.Context(), 0); !errors.Is(err, ErrNoLease) {
		t.Errorf("past a lease that cannot be renewed: %v", err)
	}
}

func TestSegmentsAreUniqueAcrossProcessesAndRestarts(t *testing.T) {
	db := newDB(t)
	wantDistinct(t, 8*3*70, func(seed uint64) (made []int64) {
		for range 3 {
			s, err := NewSegments(t.Context(), db.DB, SegmentOptions{Name: "a", First: 500, Size: 20 + int64(seed), Log: quiet})
			for n := 0; n < 70 && err == nil; n++ {
				var id int64
				if id, err = s.Next(t.Context()); id >= 500 {
					made = append(made, id)
				}
			}
			if err != nil {
				t.Error(err)
			}
		}
		return made
	})
}

func TestSegmentsPrefetchAtATenthAndOutliveTheDatabaseUntilBothAreUsed(t *testing.T) {
	db := newDB(t)
	var log bytes.Buffer
	s, err := NewSegments(t.Context(), db.DB, SegmentOptions{Name: "a", Size: 100, Log: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	var want int64
	use := func(count int, reserved string) {
		t.Helper()
		for range count {
			want++
			if id, err := s.Next(t.Context()); id != want || err != nil {
				t.Fatalf("got %d, want %d: %v", id, want, err)
			}
		}
		s.mu.Lock()
		fetching := s.fetching
		s.mu.Unlock()
		if fetching != nil {
			<-fetching
		}
		if got := db.Value(t, "SELECT next FROM id_segments"); got != reserved {
			t.Fatalf("after id %d the row says %s, want %s", want, got, reserved)
		}
	}
	use(90, "101")
	use(1, "201")
	db.Exec(t, "ALTER TABLE id_segments ADD CHECK (next <= 201)")
	use(109, "201")
	if id, err := s.Next(t.Context()); err == nil {
		t.Errorf("got %d from nowhere", id)
	}
	if !strings.Contains(log.String(), "under 30 s") {
		t.Errorf("no warning: %s", &log)
	}
}

func measure(b *testing.B, next func(n uint64) (int64, error)) {
	for n := uint64(0); b.Loop(); n++ {
		if _, err := next(n); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "ids/s")
}

func BenchmarkSnowflake(b *testing.B) {
	s := snowflake(b, 0)
	measure(b, func(uint64) (int64, error) { return s.Next(b.Context(), 0) })
}

func BenchmarkSnowflakeWithGenes(b *testing.B) {
	s := snowflake(b, 10)
	measure(b, func(n uint64) (int64, error) { return s.Next(b.Context(), n%1024) })
}

func BenchmarkSegments(b *testing.B) {
	s, err := NewSegments(b.Context(), newDB(b).DB, SegmentOptions{Name: "a", Size: 1_000_000, Log: quiet})
	if err != nil {
		b.Fatal(err)
	}
	measure(b, func(uint64) (int64, error) { return s.Next(b.Context()) })
}
