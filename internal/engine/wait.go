package engine

import (
	"context"
	"slices"

	"syncer/internal/engine/stream"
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
		streams = append(streams, o.Stream)
	}
	executed, err := stream.Present(ctx, streams)
	if err != nil {
		return f.orOver(err)
	}
	if err := f.when(ctx, func() bool { return f.tables.Copied() && executed.Reached() }, nil); err != nil {
		return err
	}
	if err := f.lanes.Flush(ctx); err != nil {
		return err
	}
	if err := f.tables.AwaitRepairs(ctx); err != nil {
		return err
	}
	// A repair may have left a dead letter, which is listed only once it is saved.
	if err := f.lanes.Sync(ctx); err != nil {
		return err
	}
	return f.show(ctx)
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
