package verify

import (
	"bytes"
	"context"

	"golang.org/x/sync/errgroup"

	"syncer/change"
)

// screeners is how many ranges are read at once: while one is read from the origin,
// the one before is read from the target and a third is compared.
const screeners = 3

// walk screens spans with several screeners, and hands the outcomes on in key order.
type walk struct {
	// rest holds the keys that nobody has claimed. Whoever takes it out chooses the next range.
	rest chan []span
	// claims has the outcomes of each claim, in the order of the claims.
	claims chan chan screened
}

func walkSpans(ctx context.Context, spans []span, open func() *screener, collect func(screened) error) error {
	w := walk{rest: make(chan []span, 1), claims: make(chan chan screened, screeners)}
	w.rest <- spans
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		workers, ctx := errgroup.WithContext(ctx)
		for range screeners {
			workers.Go(func() error { return w.screen(ctx, open()) })
		}
		// Invariant: channels are closed only on success, so a failed range is never passed over.
		if err := workers.Wait(); err != nil {
			return err
		}
		close(w.claims)
		return nil
	})
	group.Go(func() error {
		return drain(ctx, w.claims, func(outcomes chan screened) error { return drain(ctx, outcomes, collect) })
	})
	return group.Wait()
}

func (w walk) screen(ctx context.Context, s *screener) error {
	defer s.sides.Close()
	for {
		var spans []span
		select {
		case spans = <-w.rest:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if len(spans) == 0 {
			w.rest <- nil
			return nil
		}
		outcomes := make(chan screened) // No buffer: an outcome can hold a whole range of suspects.
		if err := send(ctx, w.claims, outcomes); err != nil {
			return err
		}
		claim := func(through change.Row) {
			if spans[0].after = through; bytes.Equal(through, spans[0].through) {
				spans = spans[1:]
			}
			w.rest <- spans
		}
		if err := s.cover(ctx, spans[0], claim, func(r screened) error { return send(ctx, outcomes, r) }); err != nil {
			return err
		}
		close(outcomes)
	}
}

func send[T any](ctx context.Context, to chan<- T, item T) error {
	select {
	case to <- item:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// drain calls each for every item until the channel is closed.
func drain[T any](ctx context.Context, from <-chan T, each func(T) error) error {
	for {
		select {
		case item, open := <-from:
			if !open {
				return nil
			}
			if err := each(item); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
