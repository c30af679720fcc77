package engine

import (
	"context"
	"errors"
	"math"

	"syncer/sink"
	"syncer/source"
	"syncer/verify"
)

// sides implements verify.Sides with windows and the repairer, whose readers it shares.
type sides struct {
	repairer
	table     *table
	view      *view // of the last window
	trialKeys int   // suspects in the next trial
}

func (s *sides) Close() { s.readers.close() }

func (s *sides) Pace(ctx context.Context, rows int) (int, error) {
	err := s.flow.rest(ctx, "verification of "+s.table.name, rows, s.readers.close)
	return s.flow.pacer.Step(math.MaxInt32), err
}

func (s *sides) Survey(ctx context.Context, read func(verify.View) error) error {
	bulk := func(from *stream) *source.Opener { return &from.OpenBulk }
	return s.look(ctx, bulk, func(w *window) func(*view) error {
		// A row in flight either pairs off or becomes a suspect, so no key needs recording.
		w.moved = func([]move) int { return 0 }
		return func(v *view) error { return read(v) }
	})
}

// look takes windows until one is not void. Prepare is called before each opens.
func (s *sides) look(ctx context.Context, opener func(*stream) *source.Opener, prepare func(*window) func(*view) error) (err error) {
	// A window that opens while the target's shards are being altered can fail without
	// being void. It closes only after the change, so a second failure is a real one.
	for failures := 0; ; {
		w := &window{table: s.table, views: map[*stream]source.Reader{}, emit: func() error { return nil }}
		for from := range s.table.copies {
			if w.views[from], err = s.readers.get(ctx, opener(from)); err != nil {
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
			s.readers.close()
			failures++
		}
		if ok || failures > 1 {
			return err
		}
	}
}

// Try takes fewer suspects until their rows on both sides fit in trialBytes, or one is left.
func (s *sides) Try(ctx context.Context, suspects []verify.Suspect) (*verify.Trial, error) {
	for {
		suspects = suspects[:min(len(suspects), s.trialKeys, source.LookupAtOnce)]
		trial, size, err := s.try(ctx, suspects)
		if !errors.Is(err, source.ErrTooLarge) {
			s.trialKeys = nextLimit(s.trialKeys, len(suspects), size)
			return trial, err
		}
		s.trialKeys = max(len(suspects)/8, 1)
	}
}

func (s *sides) try(ctx context.Context, suspects []verify.Suspect) (trial *verify.Trial, size int, err error) {
	primary := func(from *stream) *source.Opener { return &from.Open }
	err = s.look(ctx, primary, func(w *window) func(*view) error {
		trial = verify.NewTrial(suspects)
		w.moved = func(moves []move) (kept int) {
			for _, m := range moves {
				kept += trial.Changed(m.shard, m.key, m.before, m.row)
			}
			return kept
		}
		return func(v *view) error {
			// From here on the target is no older than the stream was when the window opened.
			if err := s.flow.drain(ctx); err != nil {
				return err
			}
			if err := s.flow.awaitRepairs(ctx); err != nil {
				return err
			}
			trial.Shape = v.shape
			g := gathering{view: v, alone: len(suspects) == 1}
			err := g.evidence(ctx, suspects, trial)
			size = g.bytes
			return err
		}
	})
	return trial, size, err
}

func (s *sides) Repair(ctx context.Context, suspects []verify.Suspect) error {
	doubts := make([]sink.Doubt, len(suspects))
	for i, suspect := range suspects {
		doubts[i] = sink.Doubt{Table: s.table.name, Shard: suspect.Shard, Key: suspect.Key, Damage: true, Tries: sink.OnlyTry}
	}
	return s.repair(ctx, s.table, doubts)
}
