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
	executed := map[*stream]position.Set{}
	streams := slices.Clone(f.streams)
	for _, o := range f.lookouts {
		streams = append(streams, &o.stream)
	}
	for _, s := range streams {
		observed, err := s.Observe(ctx)
		if err != nil {
			return f.orOver(err)
		}
		executed[s] = observed.Executed
	}
	if err := f.when(ctx, func() bool { return f.copied() && reached(executed) }, nil); err != nil {
		return err
	}
	if err := f.flush(ctx); err != nil {
		return err
	}
	if err := f.awaitRepairs(ctx); err != nil {
		return err
	}
	// A repair may have left a dead letter, which is listed only once it is saved.
	if err := f.syncLanes(ctx); err != nil {
		return err
	}
	return f.show(ctx)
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
