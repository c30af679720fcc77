package engine

import (
	"context"
	"math"

	"syncer/change"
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
		if err != nil {
			s.readers.close()
			failures++
		}
		if ok || failures > 1 {
			return err
		}
	}
}

func (s *sides) Try(ctx context.Context, suspects []verify.Suspect) (trial *verify.Trial, err error) {
	suspects = suspects[:min(len(suspects), s.trialKeys, source.LookupAtOnce)]
	var size int
	primary := func(from *stream) *source.Opener { return &from.Open }
	err = s.look(ctx, primary, func(w *window) func(*view) error {
		trial = verify.NewTrial(suspects)
		w.moved = func(moves []move) (kept int) {
			for _, m := range moves {
				kept += trial.Changed(m.shard, m.key, m.before, m.row)
			}
			return kept
		}
		return func(v *view) (err error) {
			// From here on the target is no older than the stream was when the window opened.
			if err := s.flow.drain(ctx); err != nil {
				return err
			}
			if err := s.flow.awaitRepairs(ctx); err != nil {
				return err
			}
			trial.Shape = v.shape
			size, err = v.gather(ctx, suspects, trial)
			return err
		}
	})
	s.trialKeys = nextLimit(s.trialKeys, len(suspects), size)
	return trial, err
}

// gather reads the suspects' keys in every source shard, and each in its own target
// shard. It returns how many bytes that came to.
func (v *view) gather(ctx context.Context, suspects []verify.Suspect, trial *verify.Trial) (size int, err error) {
	origins := len(v.table.origins)
	var all []change.Row
	byShard, listed := map[int][]change.Row{}, map[string]bool{}
	for _, s := range suspects {
		if byShard[s.Shard] = append(byShard[s.Shard], s.Key); !listed[string(s.Key)] {
			all, listed[string(s.Key)] = append(all, s.Key), true
		}
	}
	if v.mirror() != nil {
		return v.gatherMirrored(ctx, all, trial)
	}
	for part := range origins + len(v.table.shards) {
		keys, each := all, trial.Expect
		if part >= origins {
			keys, each = byShard[part-origins], trial.Find
		}
		n, err := v.lookUp(ctx, part, keys, each)
		if size += n; err != nil {
			return 0, err
		}
	}
	return size, nil
}

func (s *sides) Repair(ctx context.Context, suspects []verify.Suspect) error {
	doubts := make([]sink.Doubt, len(suspects))
	for i, suspect := range suspects {
		doubts[i] = sink.Doubt{Table: s.table.name, Shard: suspect.Shard, Key: suspect.Key, Damage: true, Tries: sink.OnlyTry}
	}
	return s.repair(ctx, s.table, doubts)
}
