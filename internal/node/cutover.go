package node

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"syncer/cutover/fence"
	"syncer/election"
	"syncer/internal/engine"
	"syncer/internal/fault"
	"syncer/internal/wake"
)

// cut is a runner's part in switching.
type cut struct {
	// triggers is held through a whole verb, or a look at the triggers. Posts is held
	// while the fences are written, and is taken second.
	triggers, posts *semaphore.Weighted
	keeper          fence.Keeper // guarded by posts, but for its Fence
	// arming is set until the flow has seen all that was written before the triggers were there.
	arming atomic.Bool

	postsFault, triggersFault, hooksFault atomic.Pointer[error]
	refused                               atomic.Pointer[int64]
	pause                                 atomic.Pointer[float64] // of this node's last switch, in seconds
}

func newCut(r *runner) *cut {
	stores := r.node.Stores
	return &cut{triggers: semaphore.NewWeighted(1), posts: semaphore.NewWeighted(1),
		keeper: fence.Keeper{Fence: stores.Fence(r.pipeline), Log: cutoverLog{r}, MaxPause: r.pipeline.Cutover.MaxPause, At: stores.At}}
}

func holding(ctx context.Context, lock *semaphore.Weighted, do func() error) error {
	if lock.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer lock.Release(1)
	return do()
}

// alone runs a verb of the cutover once no other is under way.
func (n *Node) alone(ctx context.Context, name string, verb func(context.Context, *runner) error) (Status, error) {
	return n.inTerm(ctx, name, func(ctx context.Context, r *runner) error {
		err := holding(ctx, r.cut.triggers, func() error {
			r.awaitStart(ctx)
			return verb(ctx, r)
		})
		switch {
		case errors.As(err, new(fault.Problem)) && !fault.IsTransient(err):
			return election.Refusal(err.Error())
		case err != nil && ctx.Err() == nil && !errors.Is(err, election.ErrUnavailable):
			return StoreFault{err}
		}
		return err
	})
}

// awaitStart gives a flow that is starting the time to, for until it has the log may be behind the fences.
func (r *runner) awaitStart(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, settled)
	defer cancel()
	for r.starting() && wake.After(ctx, 5*time.Millisecond) {
	}
}

func (r *runner) starting() bool {
	state := r.status().State
	return state == State(engine.Starting) || state == Retrying && errors.Is(r.look().fault, engine.ErrTurned)
}
