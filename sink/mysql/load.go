package mysql

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/loopguard"
	"syncer/route"
	"syncer/sink"
)

const (
	// maxLoaders is how many connections load the copy of a store with one database.
	maxLoaders = 4
	// loadBytes is the least share of rows that repays a transaction of its own.
	loadBytes = 128 << 10
)

// loadersPerLane gives a store with few databases at least maxLoaders connections in all.
// More would divide a batch into smaller transactions, which cost the server more for each row.
func loadersPerLane(shards map[string][]route.Shard) int {
	databases := 1
	for _, some := range shards {
		for _, shard := range some {
			databases = max(databases, shard.Database+1)
		}
	}
	if databases > maxLoaders {
		return 0
	}
	return max(2, maxLoaders/databases)
}

// sideLock names the user lock of an epoch's nth loader.
func (k laneKey) sideLock(epoch uint64, n int) string {
	return fmt.Sprintf("%s.%d", k.lockName(epoch), n)
}

// evict ends the connections of an epoch, which may be frozen with the lane's row
// locked. If one cannot be ended, the row fences it all the same.
func (k laneKey) evict(ctx context.Context, conn *mysqlconn.Conn, epoch uint64) error {
	locks := []string{k.lockName(epoch)}
	for n := range maxLoaders {
		locks = append(locks, k.sideLock(epoch, n))
	}
	return conn.Evict(ctx, locks...)
}

// loader is a connection that commits copied rows.
type loader struct {
	*session
	lock string
	// metRow says that a row has stood in the way of one of its plain INSERTs, which are
	// the cheapest. Under a live writer most chunks have rows that the stream brought
	// earlier, so from then on it overwrites, or else looks first.
	metRow bool
}

// load commits a batch's copied rows ahead of it, over several connections at once,
// and returns what is left for the lane's own transaction: the stream's changes, and
// the rows that no loader could write. The copy's progress is saved only with those,
// so after a crash in between the rows are copied again.
func (l *Lane) load(ctx context.Context, parts []part) ([]part, error) {
	shares, left := shareOut(parts, len(l.loaders))
	var loads errgroup.Group
	for n := range shares {
		loads.Go(func() (err error) {
			shares[n], err = l.loadShare(ctx, n, shares[n])
			return err
		})
	}
	if err := loads.Wait(); err != nil {
		return nil, err
	}
	return append(left, slices.Concat(shares...)...), nil
}

// loadShare returns what the nth loader did not commit. That is the whole share if
// there can be no such loader, or if the server refuses a row.
func (l *Lane) loadShare(ctx context.Context, n int, share []part) (left []part, err error) {
	if l.loaders[n] == nil {
		if l.loaders[n], err = l.openLoader(ctx, l.sideLock(l.epoch, n)); l.loaders[n] == nil {
			return share, err
		}
	}
	loader := l.loaders[n]
	left, err = l.tryShare(ctx, loader, share)
	switch {
	case mysqlconn.Code(err) == errDuplicate && !loader.metRow:
		loader.metRow = true
		if err := loader.end(ctx, "ROLLBACK"); err != nil {
			return nil, err
		}
		return l.loadShare(ctx, n, share)
	case refused(err) || mysqlconn.Code(err) == errDeadlock:
		return share, loader.end(ctx, "ROLLBACK")
	case err != nil:
		return nil, err
	}
	return left, loader.end(ctx, "COMMIT")
}

// tryShare does all of a loader's transaction but COMMIT. It overwrites a row only where
// that needs no decision, and returns the writes for which it found one that does.
func (l *Lane) tryShare(ctx context.Context, loader *loader, share []part) (left []part, err error) {
	s := loader.begin()
	defer s.release()
	s.sql = loopguard.AppendSideMarker(s.sql, l.row, l.epoch, l.number, loader.lock)
	for _, p := range share {
		upsert := loader.metRow && p.mayOverwrite(p.writes[0])
		vacant := p.writes
		if loader.metRow && !upsert {
			if vacant, p.writes, err = s.sift(ctx, p); err != nil {
				return nil, err
			}
			if len(p.writes) > 0 {
				left = append(left, p)
			}
		}
		if err := s.put(ctx, p.writer, vacant, upsert); err != nil {
			return nil, err
		}
	}
	return left, s.send(ctx)
}

// sift divides a part's writes by whether the target has a row with their key.
func (s *script) sift(ctx context.Context, p part) (vacant, taken []*sink.Write, err error) {
	if err := s.send(ctx); err != nil {
		return nil, nil, err
	}
	there := map[*sink.Write]bool{}
	err = s.lockRows(ctx, p.writer, p.Shape, p.writes, func(write *sink.Write, _ change.Row) error {
		there[write] = true
		return nil
	})
	for _, write := range p.writes {
		if there[write] {
			taken = append(taken, write)
		} else {
			vacant = append(vacant, write)
		}
	}
	return vacant, taken, err
}

// openLoader returns nil if the server turns the connection down, or is not the one that
// the lane is connected to. An address can have come to mean another server, where a
// replica of the lane's row would admit rows that the lane then counts as its own server's.
func (l *Lane) openLoader(ctx context.Context, lock string) (*loader, error) {
	s, err := openSession(ctx, l.life, l.endpoint, lock)
	if mysqlconn.Code(err) != 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	holders, err := s.conn.Holders(ctx, l.lockName(l.epoch))
	if len(holders) == 0 {
		s.conn.Close()
		return nil, err
	}
	return &loader{session: s, lock: lock}, nil
}

func (l *Lane) closeLoaders() {
	for n, s := range l.loaders {
		if s != nil {
			s.conn.Close()
			l.loaders[n] = nil
		}
	}
}
