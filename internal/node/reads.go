package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/wake"
	"syncer/reads"
)

// readsPoll is how often the ladder is looked at, and so the most often that reports reach the log.
const readsPoll = 250 * time.Millisecond

// ladder is a runner's part in moving reads.
type ladder struct {
	deciding *semaphore.Weighted // held from a look at the record until what follows from it is in the log

	mu      sync.Mutex
	pending reads.Report // not in the log yet
}

func (l *ladder) add(report reads.Report) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = l.pending.Plus(report)
}

func (l *ladder) take() (report reads.Report) {
	l.mu.Lock()
	defer l.mu.Unlock()
	report, l.pending = l.pending, reads.Report{}
	return report
}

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

func (r *runner) situation() (s reads.Situation, withheld []int) {
	status, record := r.status(), r.record()
	s = reads.Situation{Policy: r.pipeline.Reads, Record: record.Reads, Found: cutover.Findings{},
		Suspended: status.Verification.Suspended != "", Now: time.Now().UTC()}
	s.Found.AddProgress(r.progress(status, record.Cutover))
	lags := make([]*float64, len(r.pipeline.To.MySQL))
	for i, db := range r.pipeline.To.MySQL {
		lags[i] = status.LagSeconds // It stands for a database that has no lane of its own.
		for _, lane := range status.Shards {
			if lane.Name == db.Name {
				lags[i] = lane.LagSeconds
			}
		}
	}
	return s, s.Policy.Withhold(s.Found, lags)
}

func (r *runner) describeReads() Reads {
	s, _ := r.situation()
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
	return r.describeReads(), nil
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
	return r.describeReads(), err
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
	for _, gate := range gates {
		if gate.Verdict == cutover.Skipped {
			parts = append(parts, "skipping "+string(gate.Name))
		}
	}
	return strings.Join(parts, ", ")
}

func (r *runner) setReads(ctx context.Context, who, detail string, set *election.SetReads) error {
	action := newAction(who, "reads", r.pipeline.Name, detail)
	set.Pipeline, set.At = r.pipeline.Name, action.At
	if _, err := r.node.Cluster.Order(ctx, action, set); err != nil {
		return err
	}
	r.node.logAction(action)
	return nil
}

// ReportReads takes what an application has seen.
func (n *Node) ReportReads(name string, report reads.Report) error {
	r, err := n.runner(name)
	if err != nil {
		return err
	}
	if err := report.Check(); err != nil {
		return BadRequest{err}
	}
	if level := r.record().Reads.Level; report.Level != level {
		report.Level, report.Tally = level, reads.Tally{}
	}
	r.ladder.add(report)
	return nil
}

// observeReads brings the log up to date with the reports and the flow.
func (r *runner) observeReads(ctx context.Context) (s reads.Situation, withheld []int, err error) {
	s, withheld = r.situation()
	if report := r.ladder.take(); !report.Empty() || s.Record.Active() && !slices.Equal(withheld, s.Record.Withheld) {
		_, err = r.node.Cluster.Apply(ctx, &election.ObserveReads{Pipeline: r.pipeline.Name, Report: report, Withheld: withheld})
		s.Record = r.record().Reads
	}
	return s, withheld, err
}

// tendReads keeps reads from databases that are behind, and climbs and steps back.
func (r *runner) tendReads(term context.Context) {
	for r.pipeline.Switchable() && wake.After(term, readsPoll) {
		err := holding(term, r.ladder.deciding, func() error {
			s, withheld, err := r.observeReads(term)
			next, reason := s.Tend()
			if err != nil || reason == "" || r.refuseReads() != nil {
				return err
			}
			return r.setReads(term, "the ladder", describeSetting(next, nil)+": "+reason,
				&election.SetReads{Level: s.Record.Level, Setting: next, Withheld: withheld, Reason: reason})
		})
		if err != nil && term.Err() == nil {
			r.log.Warn("record the state of the reads", "error", err)
		}
	}
}

func (s samples) reads(r reads.Record) {
	s.gauge("reads_percent", "The share of keys that applications read from the passive target.", float64(r.Percent))
	s.gauge("reads_compared", "Shadow reads at the present share.", float64(r.Evidence.Compared))
	s.gauge("reads_different", "Shadow reads at the present share that the target failed or answered otherwise.", float64(r.Evidence.Different))
	s.counter("failed_dual_writes_total", "Dual writes that applications could not make.", r.FailedDualWrites)
}
