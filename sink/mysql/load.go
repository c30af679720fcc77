package mysql

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"syncer/internal/mysqlconn"
	"syncer/loopguard"
	"syncer/route"
	"syncer/sink"
)

const (
	// storeLoaders is how many connections load a store's copy, which is about what
	// one reader of the source can feed. A lane has at most maxLoaders of them.
	storeLoaders = 8
	maxLoaders   = 4
	// loadBytes is the least share of rows that repays a transaction of its own.
	loadBytes = 128 << 10
)

// loadersPerLane divides storeLoaders among the databases that have shards.
func loadersPerLane(shards map[string][]route.Shard) int {
	databases := 1
	for _, some := range shards {
		for _, shard := range some {
			databases = max(databases, shard.Database+1)
		}
	}
	return min(storeLoaders/databases, maxLoaders)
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

// load commits a batch's copied rows ahead of it, over several connections at once,
// and returns what is left for the lane's own transaction: the stream's changes, and
// any share that the server refused. The copy's progress is saved only with those,
// so after a crash in between the rows are copied again.
func (l *Lane) load(ctx context.Context, parts []part) (left []part, err error) {
	shares, left := shareOut(parts, len(l.loaders))
	loaded := make([]bool, len(shares))
	var loads errgroup.Group
	for n, share := range shares {
		loads.Go(func() (err error) {
			loaded[n], err = l.loadShare(ctx, n, share)
			return err
		})
	}
	if err := loads.Wait(); err != nil {
		return nil, err
	}
	for n, share := range shares {
		if !loaded[n] {
			left = append(left, share...)
		}
	}
	return left, nil
}

// loadShare reports false if the server turned down the nth loader's connection or rows.
func (l *Lane) loadShare(ctx context.Context, n int, share []part) (loaded bool, err error) {
	lock := l.sideLock(l.epoch, n)
	if l.loaders[n] == nil {
		if l.loaders[n], err = openSession(ctx, l.life, l.endpoint, lock); mysqlconn.Code(err) != 0 {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	s := l.loaders[n].begin()
	defer s.release()
	s.sql = loopguard.AppendSideMarker(s.sql, l.row, l.epoch, l.number, lock)
	for i := 0; err == nil && i < len(share); i++ {
		p := share[i]
		err = s.put(ctx, p.writer, p.writes, p.writes[0].Rule == sink.Blind && !p.hasSecondaryUnique)
	}
	if err == nil {
		err = s.send(ctx)
	}
	switch {
	case refused(err) || mysqlconn.Code(err) == errDeadlock:
		return false, s.end(ctx, "ROLLBACK")
	case err != nil:
		return false, err
	}
	return true, s.end(ctx, "COMMIT")
}

func (l *Lane) closeLoaders() {
	for n, s := range l.loaders {
		if s != nil {
			s.conn.Close()
			l.loaders[n] = nil
		}
	}
}

// shareOut deals the copied writes into at most that many runs of about equal bytes.
// It makes none if there are too few writes for two.
func shareOut(parts []part, most int) (shares [][]part, left []part) {
	size := 0
	for _, p := range parts {
		for _, write := range p.writes {
			if write.Copied {
				size += len(write.Row)
			}
		}
	}
	count := min(most, size/loadBytes)
	if count < 2 {
		return nil, parts
	}
	shares = make([][]part, count)
	dealt := 0
	for _, p := range parts {
		rest := part{writer: p.writer, group: p.group}
		for _, write := range p.writes {
			if !write.Copied {
				rest.writes = append(rest.writes, write)
				continue
			}
			share := &shares[dealt*count/size]
			if n := len(*share); n == 0 || (*share)[n-1].group != p.group {
				*share = append(*share, part{writer: p.writer, group: p.group})
			}
			last := &(*share)[len(*share)-1]
			last.writes, dealt = append(last.writes, write), dealt+len(write.Row)
		}
		if len(rest.writes) > 0 {
			left = append(left, rest)
		}
	}
	return slices.DeleteFunc(shares, func(share []part) bool { return share == nil }), left
}
