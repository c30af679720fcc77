package shardkit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"syncer/internal/wake"
)

// onWriter calls try until it has met the side that takes writes.
func (k *Kit) onWriter(ctx context.Context, try func(*view) error) error {
	const firstPause, lastPause = 2 * time.Millisecond, 100 * time.Millisecond
	began := time.Now()
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		changed := k.changed.Next()
		err := try(k.view.Load())
		switch deadlock := isDeadlock(err); {
		case !deadlock && !isFenced(err) && !errors.Is(err, errMoved), errors.Is(err, ErrUnknownOutcome):
			return err
		case time.Since(began) < k.options.Patience:
		case deadlock:
			return err
		default:
			return fmt.Errorf("%w after %s; see `syncer status %s`: %w", ErrNoWriter, k.options.Patience, k.pipeline.Name, err)
		}
		select {
		case k.doubt <- struct{}{}:
		default:
		}
		if !wake.AfterOr(ctx, pause, changed) {
			return context.Cause(ctx)
		}
	}
}
