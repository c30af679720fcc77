// Package ids makes ids that are unique across shards and processes. Where it cannot
// be sure of that, it fails.
//
// Both kinds rest on rows of one MySQL database, which must be outside any migration
// and must lose no committed transaction in a failover.
package ids

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"syncer/internal/wake"
)

// An id is, from its highest bit: a zero, milliseconds since the epoch, and then
// lowBits that are shared out among the worker, the sequence and the gene.
const (
	timeBits    = 41
	lowBits     = 22
	maxGeneBits = 16
	epoch       = 1_735_689_600_000 // 2025-01-01, in Unix milliseconds
	// A clock that steps back by less than this many milliseconds is waited for.
	maxStepBack = 5
)

// Errors that Next refuses with. Both can pass by themselves.
var (
	ErrClockBack = errors.New("the clock has stepped back")
	ErrNoLease   = errors.New("no worker id is leased")
)

// SnowflakeOptions describe a series of ids. The widths are fixed by its first use.
type SnowflakeOptions struct {
	Name     string
	GeneBits int
	// WorkerBits of zero is half of what the gene leaves, and at most 10. The rest is the sequence.
	WorkerBits int
	// Lease is for how far ahead a worker id is taken; zero is a minute. It is renewed
	// every third of that, and rests for a sixth before another process takes it.
	Lease time.Duration
	Log   *slog.Logger
}

// Snowflake makes ids that rise with time. It is safe for concurrent use.
type Snowflake struct {
	options      SnowflakeOptions
	sequenceBits int
	workers      workers
	now          func() int64 // in milliseconds since the epoch
	renewing     sync.Mutex   // held while the lease's row is changed, and taken before mu
	stop         func()

	mu    sync.Mutex
	lease lease
	// Invariant: latest never falls and no id's time is above it, and every id's time
	// is within a lease, which shares no millisecond with another of the same worker.
	latest int64
	genes  []sequence // each gene counts for itself, so that genes cost no speed
	closed bool
}

type sequence struct{ time, next int64 }

// NewSnowflake leases a worker id from the table id_workers of db, which it creates if need be.
func NewSnowflake(ctx context.Context, db *sql.DB, o SnowflakeOptions) (*Snowflake, error) {
	return newSnowflake(ctx, db, o, func() int64 { return time.Now().UnixMilli() - epoch })
}

func newSnowflake(ctx context.Context, db *sql.DB, o SnowflakeOptions, now func() int64) (*Snowflake, error) {
	o.WorkerBits, o.Lease, o.Log = cmp.Or(o.WorkerBits, min(10, (lowBits-o.GeneBits)/2)), cmp.Or(o.Lease, time.Minute), cmp.Or(o.Log, slog.Default())
	if o.GeneBits < 0 || o.GeneBits > maxGeneBits || o.WorkerBits < 1 || o.WorkerBits+o.GeneBits >= lowBits || o.Lease < 100*time.Millisecond {
		return nil, fmt.Errorf("ids %s: the gene may have %d bits, gene and worker %d together, and the lease needs 100 ms", o.Name, maxGeneBits, lowBits-1)
	}
	s := &Snowflake{options: o, sequenceBits: lowBits - o.WorkerBits - o.GeneBits, workers: workers{db, o}, now: now, genes: make([]sequence, 1<<o.GeneBits)}
	if err := s.workers.register(ctx); err != nil {
		return nil, err
	}
	if err := s.renew(ctx); err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for wake.After(life, o.Lease/3) {
			if err := s.renew(life); err != nil && life.Err() == nil {
				o.Log.Warn("the worker id could not be renewed", "error", err)
			}
		}
	})
	s.stop = func() { end(); keeper.Wait() }
	return s, nil
}

// renew extends the lease, or else takes another, unless that has just been done.
func (s *Snowflake) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, leaseWithin)
	defer cancel()
	s.renewing.Lock()
	defer s.renewing.Unlock()
	s.mu.Lock()
	held, closed := s.lease, s.closed
	s.mu.Unlock()
	now := s.now()
	if closed {
		return fmt.Errorf("ids %s: %w: the generator is closed", s.options.Name, ErrNoLease)
	}
	if held.through-now > s.options.Lease.Milliseconds()*3/4 {
		return nil
	}
	next, err := s.workers.extend(ctx, held, now)
	if err != nil {
		return fmt.Errorf("ids %s: %w: %w", s.options.Name, ErrNoLease, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lease = next
	return nil
}

// Next returns an id whose low bits are the gene.
func (s *Snowflake) Next(ctx context.Context, gene uint64) (int64, error) {
	if gene >= uint64(len(s.genes)) {
		return 0, fmt.Errorf("ids %s: gene %d does not fit %d bits", s.options.Name, gene, s.options.GeneBits)
	}
	for {
		id, wait, err := s.take(gene)
		switch {
		case errors.Is(err, ErrNoLease):
			if err := s.renew(ctx); err != nil {
				return 0, err
			}
		case wait == 0:
			return id, err
		case !wake.After(ctx, wait):
			return 0, context.Cause(ctx)
		}
	}
}

// take makes an id, or says how long to wait for one.
func (s *Snowflake) take(gene uint64) (id int64, wait time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	switch back := max(s.latest, s.lease.from) - now; {
	case back >= maxStepBack:
		return 0, 0, fmt.Errorf("ids %s: %w by %d ms", s.options.Name, ErrClockBack, back)
	case back > 0:
		return 0, time.Duration(back) * time.Millisecond, nil
	case now >= 1<<timeBits:
		return 0, 0, fmt.Errorf("ids %s: the clock is past the last time that an id can hold", s.options.Name)
	case now > s.lease.through:
		return 0, 0, ErrNoLease
	}
	counter := &s.genes[gene]
	if s.latest = now; counter.time != now {
		*counter = sequence{time: now}
	}
	if counter.next == 1<<s.sequenceBits {
		return 0, 100 * time.Microsecond, nil
	}
	id = now<<lowBits | (s.lease.worker<<s.sequenceBits|counter.next)<<s.options.GeneBits | int64(gene)
	counter.next++
	return id, 0, nil
}

// Close gives the worker id back. If that fails, its lease runs out by itself.
func (s *Snowflake) Close(ctx context.Context) error {
	s.stop()
	s.renewing.Lock()
	defer s.renewing.Unlock()
	s.mu.Lock()
	held, last := s.lease, max(s.latest, s.lease.from)
	s.lease, s.closed = lease{}, true
	s.mu.Unlock()
	if held.through <= last {
		return nil
	}
	_, err := s.workers.move(ctx, held.worker, held.through, last)
	return err
}
