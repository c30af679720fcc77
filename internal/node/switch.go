package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/suggest"
)

// turnableFlow is a Flow that can be turned round, as engine.Flow can.
type turnableFlow interface {
	Prepare(ctx context.Context, back *config.Pipeline, connect engine.Connector, turn uint64) (*engine.Turn, error)
}

var _ turnableFlow = (*engine.Flow)(nil)

// SwitchRequest asks for a store to take a pipeline's writes.
type SwitchRequest struct {
	To        string   `json:"to"`
	DryRun    bool     `json:"dry_run,omitempty"`
	SkipGates []string `json:"skip_gates,omitempty"`
}

// Outcome is what became of a SwitchRequest.
type Outcome string

// The outcomes. Only after Switched and Unchanged does the store take writes.
const (
	Switched  Outcome = "switched"
	Unchanged Outcome = "unchanged" // it took them already
	Ready     Outcome = "ready"     // a dry run has passed the gates
	Refused   Outcome = "refused"   // by a gate
	Aborted   Outcome = "aborted"   // writes stay where they were
)

// SwitchReport answers a SwitchRequest.
type SwitchReport struct {
	Outcome Outcome `json:"outcome"`
	// Error says why it was refused or aborted, or names a fault that came too late for that.
	Error        string         `json:"error"`
	PauseSeconds float64        `json:"pause_seconds"`
	Gates        []cutover.Gate `json:"gates"`
	Pipeline     Status         `json:"pipeline"`
}

// Failed reports whether writes have stayed, or would stay, where they were not wanted.
func (r SwitchReport) Failed() bool { return r.Outcome == Refused || r.Outcome == Aborted }

// Switch moves a pipeline's writes. An error other than a refusal leaves the outcome unknown.
func (n *Node) Switch(ctx context.Context, who, name string, request SwitchRequest) (report SwitchReport, err error) {
	report.Gates = []cutover.Gate{}
	report.Pipeline, err = n.alone(ctx, name, func(ctx context.Context, r *runner) error {
		to, err := r.side(request)
		if err != nil {
			return err
		}
		if c := r.record().Cutover; c.Writer == to && !c.Switching() {
			report.Outcome = Unchanged
			return nil
		}
		if err := r.refuseFinished(); err != nil {
			return err
		}
		found, err := r.examine(ctx)
		if err != nil {
			return err
		}
		var failed []string
		switch report.Gates, failed = found.Judge(to, request.SkipGates); {
		case len(failed) > 0:
			report.Outcome, report.Error = Refused, "gates that fail: "+strings.Join(failed, ", ")
		case request.DryRun:
			report.Outcome = Ready
		default:
			return r.switchTo(ctx, who, to, &report)
		}
		return nil
	})
	return report, err
}

func (r *runner) side(request SwitchRequest) (cutover.Side, error) {
	if err := cutover.CheckSkips(request.SkipGates, cutover.Skippable()); err != nil {
		return 0, BadRequest{err}
	}
	stores := []string{cutover.From: r.pipeline.From.Name, cutover.To: r.pipeline.To.Name}
	side := slices.Index(stores, request.To)
	if side < 0 {
		return 0, BadRequest{fmt.Errorf("pipeline %s has no store %q; %s", r.pipeline.Name, request.To, suggest.Fix(request.To, stores))}
	}
	return cutover.Side(side), nil
}

func (r *runner) switchTo(ctx context.Context, who string, to cutover.Side, report *SwitchReport) error {
	if err := r.audit(ctx, who, "switch", "to "+r.store(to)+describeSkips(report.Gates)); err != nil {
		return err
	}
	var pause time.Duration
	err := r.arm(ctx)
	if err == nil {
		pause, err = r.turn(ctx, to)
	}
	if report.PauseSeconds = pause.Seconds(); pause > 0 {
		r.cut.pause.Store(new(pause.Seconds()))
	}
	if err != nil {
		report.Error = err.Error()
	}
	switch c := r.record().Cutover; {
	case c.Switching() || err != nil && !r.node.Leading():
		return fmt.Errorf("the switch has not ended, and goes on or aborts by itself; see `syncer status %s`: %s", r.pipeline.Name, report.Error)
	case c.Writer == to:
		report.Outcome = Switched
		r.log.Info("switched", "to", r.store(to), "pause", pause.String())
	default:
		report.Outcome = Aborted
		r.log.Warn("switch aborted", "error", err, "pause", pause.String())
	}
	return nil
}

func (r *runner) turn(ctx context.Context, to cutover.Side) (pause time.Duration, err error) {
	back, err := r.pipeline.Directed(to)
	if err != nil {
		return 0, err
	}
	record, v := r.record(), r.look()
	flow, ok := v.flow.(turnableFlow)
	if !ok || v.revision != record.Revision || record.Cutover.Writer == to || !record.Cutover.Armed {
		return 0, cutover.ErrMoved
	}
	number := record.Cutover.Number + 1
	turn, err := flow.Prepare(ctx, back, r.node.Stores.Connector(engine.Config{Pipeline: back}), number)
	if err != nil {
		return 0, err
	}
	defer turn.Close()
	// From here on it must not matter whether the caller stays.
	term := r.node.currentTerm()
	if term == nil {
		return 0, election.ErrUnavailable
	}
	err = holding(ctx, r.cut.posts, func() (err error) {
		pause, err = r.cut.keeper.Switch(term, number, func(ctx context.Context) error {
			if err := turn.Complete(ctx); err != nil {
				return err
			}
			v.end() // Or it would take the first writes on the other side for strays.
			return nil
		})
		return err
	})
	return pause, err
}
