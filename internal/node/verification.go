package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"syncer/election"
	"syncer/verify"
)

// Verification is what a switch gates on.
type Verification struct {
	// CleanPasses counts the full passes in a row that found no difference.
	CleanPasses int `json:"clean_passes"`
	// Remaining counts the known differences that are not mended, and Frozen those of
	// them that repairs have given up on.
	Remaining int64 `json:"remaining"`
	Frozen    int64 `json:"frozen"`
	// Unacknowledged counts the differences since a person last acknowledged them.
	// Suspended names the threshold that they passed, or is empty.
	Unacknowledged int64  `json:"unacknowledged"`
	Suspended      string `json:"suspended"`
	// SteadySeconds is for how long the pipeline has been level with its source and
	// free of new differences. CaughtUp says that this has lasted cutover.steady_for.
	SteadySeconds float64 `json:"steady_seconds"`
	CaughtUp      bool    `json:"caught_up"`
}

func (r *runner) verification(record verify.Record, levelSince time.Time) Verification {
	steady := record.Steady(levelSince, time.Now())
	v := Verification{
		CleanPasses: record.CleanPasses, Remaining: int64(len(record.Open)) + record.Unlisted,
		Unacknowledged: record.Unacknowledged, Suspended: record.Suspended,
		SteadySeconds: steady.Seconds(), CaughtUp: !levelSince.IsZero() && steady >= r.pipeline.Cutover.SteadyFor,
	}
	for _, d := range record.Open {
		if d.Outcome == verify.Frozen {
			v.Frozen++
		}
	}
	return v
}

// Findings is a pipeline's status with its passes and the differences that remain.
type Findings struct {
	Pipeline    Status              `json:"pipeline"`
	Differences []verify.Difference `json:"differences"`
	// Running has the passes under way and Finished the last ones, at most one of each slot.
	Running  []verify.Report `json:"running"`
	Finished []verify.Report `json:"finished"`
}

// Findings describes what verification has found in a pipeline.
func (n *Node) Findings(name string) (Findings, error) {
	r, err := n.runner(name)
	if err != nil {
		return Findings{}, err
	}
	record := r.record().Verification
	f := Findings{Pipeline: r.status(), Differences: append([]verify.Difference{}, record.Open...),
		Running: []verify.Report{}, Finished: []verify.Report{}}
	for _, slot := range verify.Slots() {
		if pass, ok := record.Running[slot]; ok {
			f.Running = append(f.Running, pass.Shown())
		}
		if pass, ok := record.Finished[slot]; ok {
			f.Finished = append(f.Finished, pass)
		}
	}
	return f, nil
}

// Verify orders a pass and returns it. The pass goes on by itself, under any leader.
func (n *Node) Verify(ctx context.Context, who, name string, request verify.Request, restart bool) (verify.Report, error) {
	r, err := n.runner(name)
	if err != nil {
		return verify.Report{}, err
	}
	if request, err = r.pipeline.Verify.Complete(request); err != nil {
		return verify.Report{}, BadRequest{err}
	}
	if n.Once {
		return verify.Report{}, election.Refusal("this node runs with --once, and verifies nothing; start it without")
	}
	if err := r.halted(r.record()); err != nil {
		return verify.Report{}, err
	}
	action := newAction(who, "verify", name, string(request.Mode))
	if request.Repair {
		action.Detail += ", repair"
	}
	pass := verify.NewReport(rand.Text(), verify.Ordered, request, action.At)
	state, err := n.enact(ctx, action, &election.BeginPass{Pipeline: name, Pass: pass, Restart: restart})
	if err != nil {
		return verify.Report{}, err
	}
	return state.Pipelines[name].Verification.Running[verify.Ordered].Shown(), nil
}

// CancelVerify gives up the ordered pass, if one is under way.
func (n *Node) CancelVerify(ctx context.Context, who, name string) (Status, error) {
	action := newAction(who, "verify", name, "cancel")
	return n.order(ctx, action, &election.CancelPass{Pipeline: name, At: action.At})
}

// Acknowledge lifts a suspension and thaws the frozen rows.
func (n *Node) Acknowledge(ctx context.Context, who, name string) (Status, error) {
	detail := fmt.Sprintf("%d differences", n.Cluster.State().Pipelines[name].Verification.Unacknowledged)
	return n.order(ctx, newAction(who, "acknowledge", name, detail), &election.Acknowledge{Pipeline: name})
}
