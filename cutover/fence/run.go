package fence

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"syncer/cutover"
)

// run is one Machine at work.
type run struct {
	*Keeper
	machine  *cutover.Machine
	patience time.Duration
	drain    func(context.Context) error
	sessions []*Session

	begun          bool
	writer         cutover.Side // as the switch began
	closed, opened time.Time
}

func (k *Keeper) newRun(goal cutover.Goal, patience time.Duration) *run {
	return &run{Keeper: k, machine: cutover.New(k.Fence.sides(), goal), patience: patience, sessions: make([]*Session, len(k.Fence))}
}

func (r *run) finish(ctx context.Context) error {
	defer func() {
		for _, s := range r.sessions {
			if s != nil {
				s.Close()
			}
		}
	}()
	for actions := r.machine.Actions(); len(actions) > 0; actions = r.machine.Actions() {
		if r.At != nil {
			r.At(actions[0].Step)
		}
		r.machine.Advance(r.step(ctx, actions))
	}
	return r.machine.Err()
}

func (r *run) step(ctx context.Context, actions []cutover.Action) []cutover.Result {
	step, deadline := actions[0].Step, time.Now().Add(r.patience)
	if step == cutover.Begin {
		r.begun, r.writer = true, actions[0].Record.Writer
	}
	if step == cutover.Close {
		r.closed, r.patience = time.Now(), max(urgent, r.MaxPause)
	}
	if step == cutover.Close || step == cutover.Drain {
		deadline = r.closed.Add(r.MaxPause)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	results := make([]cutover.Result, len(actions))
	var all sync.WaitGroup
	for i, action := range actions {
		all.Go(func() { results[i] = r.act(ctx, action) })
	}
	all.Wait()
	if step == cutover.OpenUp {
		r.opened = time.Now()
	}
	return results
}

func (r *run) act(ctx context.Context, a cutover.Action) (result cutover.Result) {
	switch a.Step {
	case cutover.Elect:
		result.Post.Epoch, result.Record, result.Err = r.Log.Elect(ctx, r.highest)
	case cutover.Claim:
		if r.sessions[a.Index], result.Err = r.Fence[a.Index].Connect(ctx); result.Err == nil {
			result.Post, result.Err = r.sessions[a.Index].Claim(ctx, a.Post.Epoch, max(urgent, r.MaxPause))
		}
	case cutover.Drain:
		result.Err = r.confirmAndDrain(ctx)
	case cutover.Close, cutover.Hand, cutover.OpenUp, cutover.Rest:
		if result.Err = r.sessions[a.Index].Write(ctx, a.Post); result.Err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			result.Err = held{r.Fence[a.Index], a.Step}
		}
	case cutover.Begin, cutover.Commit, cutover.Decide, cutover.Announce, cutover.End:
		result.Err = r.Log.Store(ctx, a.Post.Epoch, a.Record)
	}
	return result
}

// confirmAndDrain keeps its order: a position is final only once its site is confirmed.
func (r *run) confirmAndDrain(ctx context.Context) error {
	err := atOnce(r.sessions, func(_ int, s *Session) error { return s.Confirm(ctx) })
	if err == nil {
		err = r.drain(ctx)
	}
	if err == nil {
		err = carryCounters(ctx, r.sessions, r.writer)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the drain took longer than cutover.max_pause, %s: %w", r.MaxPause, err)
	}
	return err
}
