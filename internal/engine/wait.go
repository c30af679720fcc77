package engine

import (
	"context"
	"slices"

	"syncer/position"
)

// Wait returns once the copy is done and all that the sources had committed at
// the call is in the target, and what others had written there is repaired.
// If the flow ends first, it returns Run's error.
func (f *Flow) Wait(ctx context.Context) error {
	ctx, release := f.whileRunning(ctx)
	defer release()
	if err := f.when(ctx, func() bool { return f.started }, nil); err != nil {
		return err
	}
	streams := slices.Clone(f.streams)
	for _, o := range f.lookouts {
		streams = append(streams, &o.stream)
	}
	executed, err := observe(ctx, streams)
	if err != nil {
		return f.orOver(err)
	}
	if err := f.when(ctx, func() bool { return f.copied() && reached(executed) }, nil); err != nil {
		return err
	}
	if err := f.lanes.Flush(ctx); err != nil {
		return err
	}
	if err := f.awaitRepairs(ctx); err != nil {
		return err
	}
	// A repair may have left a dead letter, which is listed only once it is saved.
	if err := f.lanes.Sync(ctx); err != nil {
		return err
	}
	return f.show(ctx)
}

// observe returns what the server of each stream has executed.
func observe(ctx context.Context, streams []*stream) (map[*stream]position.Set, error) {
	executed := map[*stream]position.Set{}
	for _, s := range streams {
		observed, err := s.Observe(ctx)
		if err != nil {
			return nil, err
		}
		executed[s] = observed.Executed
	}
	return executed, nil
}

func (f *Flow) copied() bool {
	for _, t := range f.tables {
		if t.stage() != Copied {
			return false
		}
	}
	return true
}

// orOver explains a failed call to the ends, which Run closes when it returns, by
// the reason that the flow ended, if it did.
func (f *Flow) orOver(err error) error {
	if f.closing.Load() {
		<-f.over.Done()
		return context.Cause(f.over)
	}
	return err
}
