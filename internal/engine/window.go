package engine

import (
	"cmp"
	"context"
	"time"

	"syncer/internal/engine/sequence"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/position"
	"syncer/source"
)

// usualRoom is how full the lanes may be for a window's rows to enter.
const usualRoom = 8 << 20

// window reads rows of one table consistently with the stream, with no lock and
// no long snapshot. Copy, repair and verification all go through one.
type window struct {
	table *table.Table
	// views are the servers to read, each with the reader that read will use.
	views map[*stream.Stream]source.Reader
	tap   sequence.Tap
	// read runs outside the monitor. What it reads is no older than the stream was
	// when the window opened.
	read func(ctx context.Context) error
	// emit runs inside the monitor, when the stream is no older than what was read.
	// A row that was read and not touched is then exactly what the stream last left.
	emit func() error
	room int // in place of usualRoom
}

// through takes a window through its steps. It reports false if the window was
// void, in which case emit did not run and a new window may be tried.
func (f *Flow) through(ctx context.Context, w *window) (ok bool, err error) {
	t := w.table
	delivered := stream.Marks{}
	err = f.when(ctx, w.mayOpen, func() {
		f.seq.Open(t, &w.tap)
		for s := range w.views {
			delivered[s] = s.Begun().Union(t.Note.Since[s.ID()])
		}
	})
	if err != nil {
		return false, err
	}
	defer f.do(w.tap.Close)
	f.at(WindowOpened)

	// An event can arrive before its row is visible, on a primary as on a replica.
	for s, reader := range w.views {
		if err := f.awaitExecuted(ctx, s.Name, reader, delivered[s]); err != nil {
			return false, err
		}
	}
	// A read that a schema change made fail is judged once the stream has seen that change.
	failed := w.read(ctx)
	after := stream.Marks{}
	for s, reader := range w.views {
		if after[s], err = reader.Executed(ctx); err != nil {
			return false, cmp.Or(failed, err)
		}
	}
	f.at(WindowRead)

	err = f.when(ctx, func() bool { return after.Reached() && f.seq.HasRoom(cmp.Or(w.room, usualRoom)) }, func() {
		if w.tap.Void() {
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
		if s.Replaying() {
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
