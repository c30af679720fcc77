package engine

import (
	"cmp"
	"context"
	"slices"

	"syncer/change"
	"syncer/internal/engine/sequence"
	"syncer/internal/engine/table"
	"syncer/internal/parallel"
	"syncer/source"
)

// A repair looks for its keys in every source shard. MySQL keeps only some 250
// tables open for one connection, so many shards are shared out among several.
const (
	shardsPerReader = 128
	maxReaders      = 8
	// siftFrom is how many shards make it worth asking first which have any of the keys.
	siftFrom = 8
)

// sighting is what a lookup found in one source shard.
type sighting struct {
	*table.Origin
	shape *change.Table
	rows  []change.Row
}

// share is some source shards of one server, and the reader for them.
type share struct {
	reader source.Reader
	shards []sighting
}

func (r *repairer) lookUp(ctx context.Context, w *window, held *sequence.Holdings) error {
	var shares []*share
	for s, reader := range w.views {
		origins := w.table.OriginsOn(s)
		size := max(shardsPerReader, (len(origins)+maxReaders-1)/maxReaders)
		for n, some := range slices.Collect(slices.Chunk(origins, size)) {
			if n > 0 {
				// The window has waited for the server, which holds for any connection to it.
				var err error
				if reader, err = r.readers.Nth(ctx, &s.Open, n); err != nil {
					return err
				}
			}
			part := &share{reader: reader}
			for _, o := range some {
				part.shards = append(part.shards, sighting{Origin: o})
			}
			shares = append(shares, part)
		}
	}
	// A failure must not cancel the others: the window may forgive it and need their readers.
	errs := parallel.All(len(shares), len(shares), func(i int) error {
		return r.flow.search(ctx, w, shares[i], held.Keys(), repairBytes/len(shares))
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for _, part := range shares {
		for _, found := range part.shards {
			held.Found(found.Index, found.shape, found.rows)
		}
	}
	return nil
}

func (f *Flow) search(ctx context.Context, w *window, part *share, keys []change.Row, room int) error {
	var existing []*sighting
	var places []source.Place
	var shapes []*change.Table
	for i := range part.shards {
		s := &part.shards[i]
		shape, exists, err := f.shapeOf(ctx, w.table, w.tap.Generation(), s.Origin, part.reader)
		if err != nil {
			return err
		}
		if s.shape = shape; exists {
			existing, places, shapes = append(existing, s), append(places, s.Place), append(shapes, shape)
		}
	}
	holds := slices.Repeat([]bool{true}, len(existing))
	var err error
	if sifter, ok := part.reader.(source.Sifter); ok && len(existing) >= siftFrom {
		holds, err = sifter.Sift(ctx, places, shapes, keys)
	}
	for i, s := range existing {
		if err == nil && holds[i] {
			s.rows, err = part.reader.Lookup(ctx, s.Place, s.shape, keys, max(room, 1))
			room -= change.Size(s.rows)
		}
	}
	return err
}
