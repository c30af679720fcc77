package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"syncer/change"
	"syncer/position"
	"syncer/source"
)

const (
	// windowBudget bounds what a window may remember of the stream. One that would
	// need more is void, and is tried again once the stream has caught up.
	windowBudget = 8 << 20
	// usualRoom is how full the lanes may be for a window's rows to enter.
	usualRoom = 8 << 20
)

// window reads rows of one table consistently with the stream, with no lock and
// no long snapshot. Copy, repair and verification all go through one.
type window struct {
	table *table
	// views are the servers to read, each with the reader that read will use.
	views map[*stream]source.Reader
	// touched hears each key that the stream changes while the window is open, with
	// its new row or nil, and returns how many bytes it kept. The key and row are
	// valid only during the call. A topic gives sink.NoOrigin, which stands for every shard.
	touched func(origin int, shape *change.Table, key, row change.Row) int
	// moved, if set, hears in place of touched what each change does to the target.
	moved func([]move) int
	// read runs outside the monitor. What it reads is no older than the stream was
	// when the window opened.
	read func(ctx context.Context) error
	// emit runs inside the monitor, when the stream is no older than what was read.
	// A row that was read and not touched is then exactly what the stream last left.
	emit func() error
	room int // in place of usualRoom

	generation int
	kept       int
	key        change.Row
}

// through takes a window through its steps. It reports false if the window was
// void, in which case emit did not run and a new window may be tried.
func (f *Flow) through(ctx context.Context, w *window) (ok bool, err error) {
	t := w.table
	delivered := map[*stream]position.Set{}
	err = f.when(ctx, w.mayOpen, func() {
		w.generation, t.windows = t.generation, append(t.windows, w)
		for s := range w.views {
			delivered[s] = position.Progress{Done: s.seen.Union(t.note.Since[s.id]), Partial: s.partial}.Begun()
		}
	})
	if err != nil {
		return false, err
	}
	defer f.do(func() { t.windows = slices.DeleteFunc(t.windows, func(open *window) bool { return open == w }) })
	f.at(WindowOpened)

	// An event can arrive before its row is visible, on a primary as on a replica.
	for s, reader := range w.views {
		if err := f.awaitExecuted(ctx, s.Name, reader, delivered[s]); err != nil {
			return false, err
		}
	}
	// A read that a schema change made fail is judged once the stream has seen that change.
	failed := w.read(ctx)
	after := map[*stream]position.Set{}
	for s, reader := range w.views {
		if after[s], err = reader.Executed(ctx); err != nil {
			return false, cmp.Or(failed, err)
		}
	}
	f.at(WindowRead)

	err = f.when(ctx, func() bool { return reached(after) && f.hasRoom(cmp.Or(w.room, usualRoom)) }, func() {
		if w.generation != t.generation || w.kept > windowBudget {
			failed = nil
		} else if failed == nil {
			ok, failed = true, w.emit()
		}
	})
	return ok, cmp.Or(err, failed)
}

// mayOpen holds once no lane is ahead of the stream: a row read any earlier could
// land on top of a newer one that the lane will not be given again.
func (w *window) mayOpen() bool {
	for s := range w.views {
		if s.replaying {
			return false
		}
	}
	return true
}

func reached(positions map[*stream]position.Set) bool {
	for s, want := range positions {
		if !s.seen.Contains(want) {
			return false
		}
	}
	return true
}

func (f *Flow) awaitExecuted(ctx context.Context, host string, reader source.Reader, set position.Set) error {
	say := f.speaker("window on " + host)
	defer say("")
	for {
		if ok, err := reader.Await(ctx, set, time.Second); ok || err != nil {
			return err
		}
		say("waiting for the server that is read for source " + host + " to catch up with the stream")
	}
}

func (w *window) touch(c *change.Change, moves []move) {
	if w.kept > windowBudget {
		return
	}
	if w.moved != nil {
		w.kept += w.moved(moves)
		return
	}
	if c.Replaces != nil {
		w.kept += w.touched(c.Shard, c.Table, c.Replaces, nil)
	}
	if c.Before != nil {
		w.key = c.Table.AppendKey(w.key[:0], c.Before)
		w.kept += w.touched(c.Shard, c.Table, w.key, nil)
	}
	if c.After != nil {
		w.key = c.Table.AppendKey(w.key[:0], c.After)
		w.kept += w.touched(c.Shard, c.Table, w.key, c.After)
	}
}
