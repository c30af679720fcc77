package node

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"syncer/election"
	"syncer/internal/wake"
)

func (r *runner) notice(c election.Cutover) Notice {
	return Notice{Pipeline: r.pipeline.Name, WritesTo: r.store(c.Writer), Switch: c.Turned}
}

func (r *runner) untold(c election.Cutover) bool {
	return len(r.pipeline.Cutover.Hooks) > 0 && c.Told != c.Turned
}

// tendHooks gives every hook the latest switch, at least once.
func (r *runner) tendHooks(term context.Context) {
	for term.Err() == nil {
		changed := r.node.Cluster.Changed()
		c := r.record().Cutover
		if !r.untold(c) {
			r.cut.hooksFault.Store(nil)
			wake.On(term, changed)
			continue
		}
		ctx, cancel := context.WithCancel(term)
		var calls, watcher sync.WaitGroup
		watcher.Go(func() {
			defer cancel()
			r.node.until(ctx, func() bool { return r.record().Cutover.Turned > c.Turned })
		})
		for i := range r.pipeline.Cutover.Hooks {
			calls.Go(func() { r.tell(ctx, i, r.notice(c)) })
		}
		if calls.Wait(); ctx.Err() == nil {
			r.commit(term, &election.Told{Pipeline: r.pipeline.Name, Turned: c.Turned})
		}
		cancel()
		watcher.Wait()
	}
}

// tell calls one hook until it accepts or ctx ends.
func (r *runner) tell(ctx context.Context, index int, notice Notice) {
	call := func() (struct{}, error) { return struct{}{}, callHook(ctx, r.pipeline.Cutover.Hooks[index], notice) }
	_, _ = backoff.Retry(ctx, call, backoff.WithBackOff(newBackoff()), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		err = fmt.Errorf("cutover.hooks[%d] has not accepted switch %d: %w", index, notice.Switch, err)
		r.cut.hooksFault.Store(&err)
		r.log.Warn("trying a hook again", "error", err)
	}))
}
