package node

import (
	"context"
	"slices"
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
	pending  reads.Pending       // not in the log yet
}

func (r *runner) situation(status Status) (s reads.Situation, withheld []int) {
	record := r.record()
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

func (r *runner) setReads(ctx context.Context, who, detail string, set *election.SetReads) error {
	action := newAction(who, "reads", r.pipeline.Name, detail)
	set.Pipeline, set.At = r.pipeline.Name, action.At
	_, err := r.node.enact(ctx, action, set)
	return err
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
	r.ladder.pending.Add(report)
	return nil
}

// observeReads brings the log up to date with the reports and the flow.
func (r *runner) observeReads(ctx context.Context) (s reads.Situation, withheld []int, err error) {
	s, withheld = r.situation(r.status())
	if report := r.ladder.pending.Take(); !report.Empty() || s.Record.Active() && !slices.Equal(withheld, s.Record.Withheld) {
		_, err = r.node.Cluster.Apply(ctx, &election.ObserveReads{Pipeline: r.pipeline.Name, Report: report, Withheld: withheld})
		s.Record = r.record().Reads
	}
	return s, withheld, err
}

// tendReads keeps reads from databases that are behind, and climbs and steps back.
func (r *runner) tendReads(term context.Context) {
	for r.pipeline.Switchable() && wake.After(term, wake.NextBeat(readsPoll)) {
		if now := r.record().Reads; !now.Active() && !now.Auto && r.ladder.pending.Empty() {
			continue
		}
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
