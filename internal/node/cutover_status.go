package node

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/engine"
	"syncer/internal/hook"
	"syncer/internal/wake"
)

// CutoverStatus describes a pipeline's fences. The counts are since this member
// started, but for Refused, which is since the servers did.
type CutoverStatus struct {
	Armed        bool          `json:"armed"`
	Switch       uint64        `json:"switch"`
	SwitchedAt   time.Time     `json:"switched_at,omitzero"`
	PauseSeconds *float64      `json:"pause_seconds"` // of this member's last switch
	Refused      *int64        `json:"refused_writes"`
	DualWrites   int64         `json:"dual_writes"`
	Strays       int64         `json:"stray_writes"`
	LastStray    *engine.Stray `json:"last_stray,omitempty"`
	HooksPending bool          `json:"hooks_pending"`
	Error        string        `json:"error"`
}

// showCutover completes a status, whose state a switch or a finish overrides.
func (r *runner) showCutover(s *Status, c election.Cutover) {
	s.WritesTo, s.From, s.To = r.store(c.Writer), r.store(c.Writer), r.store(c.Writer.Other())
	if s.Direction = "forward"; c.Writer == cutover.To {
		s.Direction = "reverse"
	}
	var faults []string
	for _, fault := range []*atomic.Pointer[error]{&r.cut.postsFault, &r.cut.triggersFault, &r.cut.hooksFault} {
		if err := fault.Load(); err != nil && *err != nil {
			faults = append(faults, (*err).Error())
		}
	}
	s.Cutover = CutoverStatus{Armed: c.Armed, Switch: c.Turned, SwitchedAt: c.TurnedAt, PauseSeconds: r.cut.pause.Load(),
		Refused: r.cut.refused.Load(), DualWrites: r.counters.DualWrites.Load(), Strays: r.counters.Strays.Load(),
		LastStray: r.counters.LastStray.Load(), HooksPending: r.untold(c), Error: strings.Join(faults, "; ")}
	switch {
	case c.Finished:
		s.State, s.Error, s.HeldStatement = Finished, "", ""
	case c.Switching():
		s.State, s.Error = Switching, s.Cutover.Error
	}
}

func (s samples) cutover(status Status) {
	c := status.Cutover
	s.gauge("reverse", "1 while the pipeline runs from its file's target to its source.", truth(status.Direction == "reverse"))
	s.gauge("armed", "1 while the tables are to be fenced.", truth(c.Armed))
	s.gauge("cutover_failing", "1 while a fence, a trigger or a hook is not as it should be.", truth(c.Error != ""))
	s.known("switch_pause_seconds", "How long both sides were closed in this member's last switch.", c.PauseSeconds)
	s.counter("dual_writes_total", "Rows that the application has written on the passive side.", c.DualWrites)
	s.counter("stray_writes_total", "Rows that anyone else has written there.", c.Strays)
	if c.Refused != nil {
		s.counter("refused_writes_total", "Writes that the fence has refused.", *c.Refused)
	}
}

// Writer is the store that takes a pipeline's writes, as applications are told it.
type Writer struct {
	hook.Notice
	Switching bool `json:"switching"` // both sides may be closed just now
}

func (r *runner) notice(c election.Cutover) hook.Notice {
	return hook.Notice{Pipeline: r.pipeline.Name, WritesTo: r.store(c.Writer), Switch: c.Turned}
}

// Writer returns as soon as the switch is above after, and otherwise when ctx ends.
// Any member can answer: one that is behind only sends a writer to a closed fence.
func (n *Node) Writer(ctx context.Context, name string, after int64) (Writer, error) {
	r, err := n.runner(name)
	if err != nil {
		return Writer{}, err
	}
	for {
		changed := n.Cluster.Changed()
		if c := r.record().Cutover; int64(c.Turned) > after || !wake.AfterOr(ctx, time.Hour, changed) {
			return Writer{r.notice(c), c.Switching()}, nil
		}
	}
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
			wake.AfterOr(term, time.Hour, changed)
			continue
		}
		ctx, cancel := context.WithCancel(term)
		var calls, watcher sync.WaitGroup
		watcher.Go(func() {
			defer cancel()
			_, _ = r.node.Writer(ctx, r.pipeline.Name, int64(c.Turned)) // The pipeline exists.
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

func (r *runner) tell(ctx context.Context, index int, notice hook.Notice) {
	for pauses := newBackoff(); ; {
		err := hook.Call(ctx, r.pipeline.Cutover.Hooks[index], notice)
		if err == nil || ctx.Err() != nil {
			return
		}
		err = fmt.Errorf("cutover.hooks[%d] has not accepted switch %d: %w", index, notice.Switch, err)
		r.cut.hooksFault.Store(&err)
		r.log.Warn("trying a hook again", "error", err)
		if !wake.After(ctx, pauses.NextBackOff()) {
			return
		}
	}
}
