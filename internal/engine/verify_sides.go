package engine

import (
	"context"
	"errors"
	"math"

	"syncer/change"
	"syncer/internal/engine/place"
	"syncer/internal/engine/sequence"
	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/internal/engine/view"
	"syncer/internal/fault"
	"syncer/sink"
	"syncer/source"
	"syncer/verify"
)

// sides implements verify.Sides with windows and the repairer, whose readers it shares.
type sides struct {
	repairer
	table  *table.Table
	trials *source.Portion
	window *window    // the last
	view   *view.View // of the window's generation
}

func (s *sides) Close() { s.readers.Close() }

func (s *sides) Pace(ctx context.Context, rows int) (int, error) {
	err := s.flow.rest(ctx, "verification of "+s.table.Name, rows, s.readers.Close)
	return s.flow.pacer.Step(math.MaxInt32), err
}

func (s *sides) Survey(ctx context.Context, read func(verify.View) error) error {
	bulk := func(from *stream.Stream) *source.Opener { return &from.OpenBulk }
	return s.look(ctx, bulk, func(w *window) func(*view.View) error {
		// A row in flight either pairs off or becomes a suspect, so no key needs recording.
		w.tap.Moved = func([]sequence.Move) int { return 0 }
		return func(v *view.View) error { return read(v) }
	})
}

// look takes windows until one is not void. Prepare is called before each opens.
func (s *sides) look(ctx context.Context, opener func(*stream.Stream) *source.Opener, prepare func(*window) func(*view.View) error) (err error) {
	// A window that opens while the target's shards are being altered can fail without
	// being void. It closes only after the change, so a second failure is a real one.
	for failures := 0; ; {
		w := &window{table: s.table, views: map[*stream.Stream]source.Reader{}, emit: func() error { return nil }}
		for from := range s.table.Copies {
			if w.views[from], err = s.readers.Get(ctx, opener(from)); err != nil {
				return err
			}
		}
		read := prepare(w)
		w.read = func(ctx context.Context) error {
			if err := s.bind(ctx, w); err != nil {
				return err
			}
			return read(s.view)
		}
		ok, err := s.flow.through(ctx, w)
		if errors.Is(err, source.ErrTooLarge) {
			return err
		}
		if err != nil {
			s.readers.Close()
			failures++
		}
		if ok || failures > 1 {
			return err
		}
	}
}

// bind makes the view fit a window, and the shape that the source shards have in it.
func (s *sides) bind(ctx context.Context, w *window) error {
	last := s.window
	if s.window = w; s.view != nil && last.tap.Generation() == w.tap.Generation() {
		return nil
	}
	s.view = nil
	t, f := s.table, s.flow
	var in *change.Table
	var present bool
	origins, targets := make([]view.Shard, len(t.Origins)), make([]view.Shard, len(t.Shards))
	for i, o := range t.Origins {
		shape, exists, err := f.shapeOf(ctx, w.table, w.tap.Generation(), o, w.views[o.Stream])
		if err != nil {
			return err
		}
		if !present {
			in, present = shape, exists
		} else if exists && place.Signature(shape) != place.Signature(in) {
			return fault.Problem{Where: "table " + t.Name, What: "its source shards do not all have the same columns",
				Fix: "finish the schema change on " + o.String() + " and the others, then verify again"}
		}
		if origins[i].Place = o.Place; exists {
			origins[i].Open = func(context.Context) (source.Reader, error) { return s.window.views[o.Stream], nil }
		}
	}
	for i := range targets {
		targets[i] = view.Shard{Place: t.TargetPlace(i), Open: func(ctx context.Context) (source.Reader, error) {
			return s.readers.Get(ctx, &f.lanes.All[t.Lane(i).ReadWith].Open)
		}}
	}
	plan, err := t.Target.Bind(t.FromOrigin, in)
	if err == nil {
		s.view = view.New(plan, origins, targets, t.Lane(0).Mirror)
	}
	return err
}

// Try takes as many suspects as have rows that fit in memory.
func (s *sides) Try(ctx context.Context, suspects []verify.Suspect) (trial *verify.Trial, err error) {
	_, err = s.trials.Take(len(suspects), func(n int) (size int, err error) {
		trial, size, err = s.try(ctx, suspects[:n])
		return size, err
	})
	return trial, err
}

func (s *sides) try(ctx context.Context, suspects []verify.Suspect) (trial *verify.Trial, size int, err error) {
	primary := func(from *stream.Stream) *source.Opener { return &from.Open }
	err = s.look(ctx, primary, func(w *window) func(*view.View) error {
		trial = verify.NewTrial(suspects)
		w.tap.Moved = func(moves []sequence.Move) (kept int) {
			for _, m := range moves {
				kept += trial.Changed(m.Shard, m.Key, m.Before, m.Row)
			}
			return kept
		}
		return func(v *view.View) error {
			// From here on the target is no older than the stream was when the window opened.
			if err := s.flow.lanes.Drain(ctx); err != nil {
				return err
			}
			if err := s.flow.tables.AwaitRepairs(ctx); err != nil {
				return err
			}
			var err error
			size, err = v.Gather(ctx, suspects, trial)
			return err
		}
	})
	return trial, size, err
}

func (s *sides) Repair(ctx context.Context, suspects []verify.Suspect) error {
	doubts := make([]sink.Doubt, len(suspects))
	for i, suspect := range suspects {
		doubts[i] = sink.Doubt{Table: s.table.Name, Shard: suspect.Shard, Key: suspect.Key, Damage: true, Tries: sink.OnlyTry}
	}
	return s.repair(ctx, s.table, doubts)
}
