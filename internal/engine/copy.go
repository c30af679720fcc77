package engine

import (
	"context"

	"syncer/change"
	"syncer/internal/engine/notes"
	"syncer/internal/engine/place"
	"syncer/internal/engine/sequence"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/sink"
	"syncer/source"
)

const (
	// A chunk is at most this many rows and about this many bytes.
	chunkRows      = sequence.ChunkRows
	chunkBytes     = 6 << 20
	firstChunkRows = 1024
	// chunkAim is lower, since rows beyond chunkBytes are read and thrown away.
	chunkAim = chunkBytes * 3 / 4
	// copyRoom is how full the lanes may be for a chunk to enter. Larger commits cost
	// the target less, but live changes queue behind them.
	copyRoom = 32 << 20
)

// copyFrom copies the rows that one source server held when each table began.
func (f *Flow) copyFrom(ctx context.Context, s *stream.Stream) error {
	for _, t := range f.tables.All {
		if t.Copies[s] == nil {
			continue
		}
		if err := f.when(ctx, func() bool { return t.Sweep.Done }, nil); err != nil {
			return err
		}
		c := copier{flow: f, table: t, stream: s, cursor: t.Copies[s], origins: t.OriginsOn(s),
			portion: source.Portion{Rows: firstChunkRows, Most: chunkRows, Bytes: chunkAim}}
		if err := c.run(ctx); err != nil {
			return err
		}
	}
	f.do(f.seq.EndChunks)
	return nil
}

// copier walks one table's shards on one server. It alone changes its cursor, so
// it may read that outside the monitor.
type copier struct {
	flow    *Flow
	table   *table.Table
	stream  *stream.Stream
	cursor  *notes.Cursor
	origins []*table.Origin

	portion source.Portion
	// through is the current shard's last key when this flow first read it. Later
	// keys come by the stream, so the copy ends however fast the table grows.
	through change.Row
}

func (c *copier) run(ctx context.Context) error {
	var readers source.Readers
	defer readers.Close()
	for rows := 0; !c.cursor.Done; {
		if err := c.flow.rest(ctx, "copy from "+c.stream.Name, rows, readers.Close); err != nil {
			return err
		}
		reader, err := readers.Get(ctx, &c.stream.OpenBulk)
		if err != nil {
			return err
		}
		if rows, err = c.chunk(ctx, reader); err != nil {
			return err
		}
	}
	return nil
}

// chunk puts the next range of rows into the stream, and returns how many it read.
func (c *copier) chunk(ctx context.Context, reader source.Reader) (int, error) {
	f, o := c.flow, c.origins[c.cursor.Shard]
	var (
		shape   *change.Table
		rows    []change.Row
		more    bool
		through = c.through
		touched = map[string]struct{}{}
	)
	w := &window{table: c.table, room: copyRoom, views: map[*stream.Stream]source.Reader{c.stream: reader}}
	w.tap.Touched = func(origin int, _ *change.Table, key, _ change.Row) int {
		if _, known := touched[string(key)]; known || origin != o.Index && origin != sink.NoOrigin {
			return 0
		}
		touched[string(key)] = struct{}{}
		return len(key) + mapEntryBytes
	}
	w.read = func(ctx context.Context) (err error) {
		var exists bool
		if shape, exists, err = f.shapeOf(ctx, w.table, w.tap.Generation(), o, reader); err != nil || !exists {
			return err
		}
		if through == nil {
			if through, err = reader.LastKey(ctx, o.Place, shape); err != nil || through == nil {
				return err
			}
		}
		limit := f.pacer.Step(c.portion.Rows)
		rows, more, err = reader.Scan(ctx, o.Place, shape, source.Range{After: c.cursor.After, Through: through, Limit: limit, MaxBytes: chunkBytes / c.table.CopiesOfRow()})
		return err
	}
	w.emit = func() error {
		if err := f.seq.Chunk(shape, o, rows, touched); err != nil {
			return err
		}
		var last change.Row
		if c.through = nil; more {
			last, c.through = shape.AppendKey(nil, rows[len(rows)-1]), through
		}
		c.cursor.Advance(len(rows), last, more, len(c.origins))
		c.table.SaveCursor(c.cursor)
		f.cfg.Counters.Copied.Add(int64(len(rows)))
		return nil
	}
	if _, err := f.through(ctx, w); err != nil {
		return 0, err
	}
	size := change.Size(rows)
	c.portion.Saw(len(rows), size+place.Surplus(c.table.CopiesOfRow(), len(rows), size))
	return len(rows), nil
}

// mapEntryBytes is about what a Go map spends on an entry, beside its key's bytes.
const mapEntryBytes = 48

// rest waits until the copy policy allows more bulk reading after that many rows.
// Before a pause that may be long it calls hangUp, so that no connection idles.
func (f *Flow) rest(ctx context.Context, job string, rows int, hangUp func()) error {
	say := f.speaker(job)
	defer say("")
	return f.pacer.Rest(ctx, rows, f.ends.Busy, func(reason string) {
		hangUp()
		say(job + " is resting: " + reason)
	})
}
