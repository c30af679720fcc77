package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/reads"
)

// Reads describes where a pipeline's reads go.
type Reads struct {
	Pipeline string `json:"pipeline"`
	WritesTo string `json:"writes_to"`
	Target   string `json:"target"`
	reads.Setting
	Since            time.Time `json:"since,omitzero"`
	Reason           string    `json:"reason,omitempty"`
	Withheld         []string  `json:"withheld"`
	Served           int64     `json:"served"`
	Compared         int64     `json:"compared"`
	Different        int64     `json:"different"`
	SourceP99        float64   `json:"source_p99_seconds"`
	TargetP99        float64   `json:"target_p99_seconds"`
	FailedDualWrites int64     `json:"failed_dual_writes"`
	// Gates are those of the step to Next.
	Next  int            `json:"next"`
	Gates []cutover.Gate `json:"gates"`
}

func (r *runner) describeReads(status Status) Reads {
	s, _ := r.situation(status)
	record, e, c := s.Record, s.Record.Evidence, r.record().Cutover
	d := Reads{Pipeline: r.pipeline.Name, WritesTo: r.store(c.Writer), Target: r.pipeline.To.Name, Setting: record.Setting,
		Since: record.Since, Reason: record.Reason, Withheld: []string{}, Served: e.Served, Compared: e.Compared, Different: e.Different,
		SourceP99: e.Source.P99().Seconds(), TargetP99: e.Target.P99().Seconds(), FailedDualWrites: record.FailedDualWrites,
		Next: s.Next(), Gates: []cutover.Gate{}}
	for i, db := range r.pipeline.To.MySQL {
		if record.Active() && slices.Contains(record.Withheld, i) {
			d.Withheld = append(d.Withheld, db.Name)
		}
	}
	if r.refuseReads() == nil {
		d.Gates, _ = s.Judge(d.Next, nil)
	}
	return d
}

// refuseReads says why the pipeline's reads cannot be moved.
func (r *runner) refuseReads() error {
	switch p := r.pipeline; {
	case !p.Switchable():
		return election.Refusal(fmt.Sprintf("pipeline %s is not between two MySQL stores, so it has no reads to move", p.Name))
	case r.record().Cutover.Writer == cutover.To:
		return election.Refusal(fmt.Sprintf("store %s takes the writes, and with them all reads; the way back is `syncer switch %s --to %s`",
			p.To.Name, p.Name, p.From.Name))
	}
	return r.refuseFinished()
}

// Reads describes where a pipeline's reads go, and the gates of the next step.
func (n *Node) Reads(name string) (Reads, error) {
	r, err := n.runner(name)
	if err != nil {
		return Reads{}, err
	}
	return r.describeReads(r.status()), nil
}

// MoveReads carries out an order, unless a gate refuses it.
func (n *Node) MoveReads(ctx context.Context, who, name string, order reads.Order) (Reads, error) {
	r, err := n.runner(name)
	if err != nil {
		return Reads{}, err
	}
	if err := order.Check(); err != nil {
		return Reads{}, BadRequest{err}
	}
	err = holding(ctx, r.ladder.deciding, func() error {
		if err := r.refuseReads(); err != nil {
			return err
		}
		s, withheld, err := r.observeReads(ctx)
		if err != nil {
			return err
		}
		next, gates, open := s.Obey(order)
		if !open {
			return refuseStep(next.Percent, gates)
		}
		return r.setReads(ctx, who, describeSetting(next, gates), &election.SetReads{Level: s.Record.Level, Setting: next, Withheld: withheld})
	})
	return r.describeReads(r.status()), err
}

func refuseStep(percent int, gates []cutover.Gate) error {
	lines := []string{fmt.Sprintf("the step to %d%% is refused", percent)}
	for _, gate := range gates {
		if gate.Verdict == cutover.Failed {
			lines = append(lines, fmt.Sprintf("gate %s: %s\n  fix: %s", gate.Name, gate.Reason, gate.Problems[0].Fix))
		}
	}
	return election.Refusal(strings.Join(lines, "\n"))
}

func describeSetting(s reads.Setting, gates []cutover.Gate) string {
	parts := []string{fmt.Sprintf("%d%%, %g%% shadowed, %d allowed", s.Percent, s.ShadowPercent, len(s.Allow))}
	if s.Auto {
		parts = append(parts, "auto")
	}
	return strings.Join(parts, ", ") + describeSkips(gates)
}
