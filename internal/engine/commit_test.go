package engine

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"syncer/internal/config"
	"syncer/internal/engine/lane"
	"syncer/internal/engine/table"
	"syncer/sink"
)

// timedLane is a target whose commits take a set time, on the clock of a synctest bubble.
type timedLane struct {
	sink.Lane
	takes time.Duration
	start time.Time
	began []time.Duration // since start
}

func (l *timedLane) Commit(context.Context, *sink.Batch) (sink.Receipt, error) {
	l.began = append(l.began, time.Since(l.start))
	time.Sleep(l.takes)
	return sink.Receipt{}, nil
}

// writer is a flow of which only the writer of one lane runs.
type writer struct {
	*Flow
	lane   *lane.Lane
	target *timedLane
	stop   context.CancelFunc
	done   chan error
}

// startWriter returns once a first commit has begun, at time zero.
func startWriter(t *testing.T, commitTakes time.Duration) *writer {
	ctx, stop := context.WithCancel(t.Context())
	w := &writer{Flow: New(Config{Pipeline: new(config.Pipeline)}), target: &timedLane{takes: commitTakes, start: time.Now()},
		stop: stop, done: make(chan error, 1)}
	w.lanes, w.tables = lane.NewSet(&w.monitor, []lane.Target{{Lane: w.target}}), new(table.Set)
	w.lane = w.lanes.All[0]
	t.Cleanup(w.lanes.Join(nil))
	go func() { w.done <- w.commitBatches(ctx, w.lane) }()
	w.do(w.change)
	synctest.Wait()
	return w
}

// change does to the lane what a streamed row does.
func (w *writer) change() {
	w.lane.Batch().Append(sink.Record{})
	w.lane.Moved()
}

// settle does to the lane what a repair does. No stream moves for it.
func (w *writer) settle() { w.lane.Batch().Settles = 1 }

// wantBegan lets the lane come to rest, and checks when its commits began.
func (w *writer) wantBegan(t *testing.T, want ...time.Duration) {
	t.Helper()
	time.Sleep(time.Second)
	w.stop()
	if err := <-w.done; !errors.Is(err, context.Canceled) {
		t.Errorf("the writer ended with %v", err)
	}
	if !slices.Equal(w.target.began, want) {
		t.Errorf("commits began at %v, want %v", w.target.began, want)
	}
}

func TestCommitsAreSpaced(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct{ commitTakes, nextChange, want time.Duration }{
		"from the beginning of the last": {2 * ms, 3 * ms, commitSpacing},
		"a slow commit is pause enough":  {commitSpacing + ms, ms, commitSpacing + ms},
		"a lone change is not held back": {ms, commitSpacing + ms, commitSpacing + ms},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := startWriter(t, c.commitTakes)
				time.Sleep(c.nextChange)
				w.do(w.change)
				w.wantBegan(t, 0, c.want)
			})
		})
	}
}

func TestHeartbeatKeepsTheSpacing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := startWriter(t, 0)
		w.do(w.change)
		w.do(func() { w.lane.Answered(time.Now()) })
		w.wantBegan(t, 0, commitSpacing)
	})
}

func TestSpacingYieldsToWhoeverWaits(t *testing.T) {
	const commitTakes = time.Millisecond
	for name, c := range map[string]struct {
		queue    func(*writer)
		at, want time.Duration
	}{
		"a switch, for rows":       {(*writer).change, 2 * commitTakes, 2 * commitTakes},
		"a switch, for a position": {func(w *writer) { w.lane.Moved() }, 2 * commitTakes, 2 * commitTakes},
		"a repair":                 {(*writer).settle, 2 * commitTakes, 2 * commitTakes},
		"during a commit":          {(*writer).change, commitTakes / 2, commitTakes},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := startWriter(t, commitTakes)
				time.Sleep(c.at)
				w.do(func() { c.queue(w) })
				if err := w.lanes.Drain(t.Context()); err != nil {
					t.Fatal(err)
				}
				// Nobody waits for the commit after that, so it is spaced again.
				w.do(w.change)
				w.wantBegan(t, 0, c.want, c.want+commitSpacing)
			})
		})
	}
}

func TestWaitForNothingKeepsTheSpacing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := startWriter(t, 0)
		if err := w.lanes.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
		w.do(w.change)
		w.wantBegan(t, 0, commitSpacing)
	})
}

func TestSpacingEndsWithTheFlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := startWriter(t, 0)
		w.do(w.change)
		w.stop()
		err := <-w.done
		if waited := time.Since(w.target.start); !errors.Is(err, context.Canceled) || waited != 0 || len(w.target.began) != 1 {
			t.Errorf("ended with %v after %v and %d commits, want at once and after one", err, waited, len(w.target.began))
		}
	})
}
