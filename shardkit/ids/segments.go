package ids

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// lowSupply is the least time that the ids in hand should last.
	lowSupply  = 30 * time.Second
	fetchPause = 100 * time.Millisecond
)

const createSegments = `CREATE TABLE IF NOT EXISTS id_segments (name VARBINARY(64) NOT NULL PRIMARY KEY, next BIGINT NOT NULL) ENGINE=InnoDB`

// SegmentOptions describe a series of small, dense ids.
type SegmentOptions struct {
	Name string
	// First is the least id, such as one above those that AUTO_INCREMENT has given. Zero is 1.
	First int64
	Size  int64 // how many a process takes at a time; zero is 10,000
	Log   *slog.Logger
}

// segment holds the ids from next up to end.
type segment struct{ next, end int64 }

func (s segment) left() int64 { return s.end - s.next }

// Segments hands out ranges of ids from a row of the table id_segments, which it creates if
// need be. A range that is lost with its process is never used. It is safe for concurrent use.
type Segments struct {
	db      *sql.DB
	options SegmentOptions

	mu             sync.Mutex
	current, spare segment
	begun          time.Time     // the use of current
	fetching       chan struct{} // nil, or closed when the fetch under way has ended
	failure        error         // of the last fetch
	failed, warned time.Time
}

// NewSegments takes the first range.
func NewSegments(ctx context.Context, db *sql.DB, o SegmentOptions) (*Segments, error) {
	o.First, o.Size, o.Log = cmp.Or(o.First, 1), cmp.Or(o.Size, 10_000), cmp.Or(o.Log, slog.Default())
	if o.First < 0 || o.Size < 0 {
		return nil, fmt.Errorf("ids %s: the first id and the size cannot be negative", o.Name)
	}
	s := &Segments{db: db, options: o, begun: time.Now()}
	var err error
	if s.current, err = s.take(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Segments) take(ctx context.Context) (segment, error) {
	o := s.options
	result, err := creating(ctx, s.db, createSegments,
		"INSERT INTO id_segments VALUES (?, LAST_INSERT_ID(? + ?)) ON DUPLICATE KEY UPDATE next = LAST_INSERT_ID(GREATEST(next, ?) + ?)",
		o.Name, o.First, o.Size, o.First, o.Size)
	if err != nil {
		return segment{}, fmt.Errorf("ids %s: take a segment: %w", o.Name, err)
	}
	end, err := result.LastInsertId()
	return segment{end - o.Size, end}, err
}

// Next returns an id. It waits for the database only when both ranges are used up.
func (s *Segments) Next(ctx context.Context) (int64, error) {
	for {
		id, fetched, err := s.use()
		if fetched == nil {
			return id, err
		}
		select {
		case <-fetched:
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
}

// use returns an id, or a fetch to wait for, or why one has just failed.
func (s *Segments) use() (id int64, fetched <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.left() == 0 && s.spare.left() > 0 {
		s.current, s.spare, s.begun = s.spare, segment{}, time.Now()
	}
	if s.current.left() <= s.options.Size/10 && s.spare.left() == 0 && s.fetching == nil && time.Since(s.failed) > fetchPause {
		s.fetching = make(chan struct{})
		go s.fetch()
	}
	switch {
	case s.current.left() > 0:
		s.current.next++
		return s.current.next - 1, nil, nil
	case s.fetching != nil:
		return 0, s.fetching, nil
	}
	return 0, nil, s.failure
}

func (s *Segments) fetch() {
	ctx, cancel := context.WithTimeout(context.Background(), leaseWithin)
	defer cancel()
	taken, err := s.take(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure = err; err == nil {
		s.spare = taken
	} else {
		s.failed = time.Now()
	}
	close(s.fetching)
	s.fetching = nil

	left, used := s.current.left()+s.spare.left(), s.options.Size-s.current.left()
	if seconds := time.Since(s.begun).Seconds() * float64(left) / float64(used); seconds < lowSupply.Seconds() && time.Since(s.warned) > lowSupply {
		s.warned = time.Now()
		s.options.Log.Warn("the ids in hand last under 30 s; see to the database, or raise the size", "ids", s.options.Name, "left", left, "error", err)
	}
}
