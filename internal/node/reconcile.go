package node

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"syncer/election"
	"syncer/internal/engine"
	"syncer/internal/fault"
	"syncer/internal/wake"
	"syncer/verify"
)

const (
	levelPoll = 250 * time.Millisecond
	// A pass that fails while its flow lives is tried passTries times, if its fault
	// can pass. The pause also lets a flow that has the same fault end first.
	passTries = 3
	passPause = 500 * time.Millisecond
)

// verifiableFlow is a Flow whose ends can be compared, as engine.Flow's can.
type verifiableFlow interface {
	Basis(context.Context) (string, error)
	Verifiable() verify.Pipeline
}

var _ verifiableFlow = (*engine.Flow)(nil)

// reconcile runs the pipeline's passes, and watches whether it is level, until the attempt ends.
func (r *runner) reconcile(ctx context.Context, flow Flow) {
	ends, ok := flow.(verifiableFlow)
	if !ok || r.node.Once {
		return
	}
	basis, err := ends.Basis(ctx)
	if err != nil {
		return
	}
	began := time.Now().UTC()
	r.changed.Rebase(basis, began)
	for r.record().Verification.Basis != basis {
		if !r.commit(ctx, &election.Rebase{Pipeline: r.pipeline.Name, Basis: basis, At: began}) {
			return
		}
	}
	r.level.set(true)
	defer r.level.set(false)

	var slots sync.WaitGroup
	for _, slot := range verify.Slots() {
		slots.Go(func() { r.serve(ctx, flow, ends.Verifiable(), slot, basis) })
	}
	for wake.After(ctx, wake.NextBeat(levelPoll)) {
		if since := r.levelSince(flow.Status()); !since.Equal(r.record().Verification.LevelSince) {
			r.commit(ctx, &election.SetLevel{Pipeline: r.pipeline.Name, Since: since})
		}
	}
	slots.Wait()
}

// commit applies a command, and reports whether the attempt goes on. After a failure it pauses.
func (r *runner) commit(ctx context.Context, command election.Command) bool {
	if _, err := r.node.Cluster.Apply(ctx, command); err != nil && ctx.Err() == nil {
		r.log.Debug("record verification", "error", err)
		return wake.After(ctx, passPause)
	}
	return ctx.Err() == nil
}

// serve runs the passes of one slot, for as long as the record is about the flow's basis.
func (r *runner) serve(ctx context.Context, flow Flow, ends verify.Pipeline, slot verify.Slot, basis string) {
	for ctx.Err() == nil {
		changed := r.node.Cluster.Changed()
		record := r.record().Verification
		if record.Basis != basis {
			return
		}
		if pass, ok := record.Running[slot]; ok {
			r.runPass(ctx, ends, pass)
			continue
		}
		request, due, routine := r.pipeline.Verify.Routine(verify.Mode(slot), record)
		switch wait := time.Until(due); {
		case !routine:
			wake.On(ctx, changed)
		case wait > 0:
			wake.AfterOr(ctx, wait, changed)
		case flow.Wait(ctx) == nil: // A pass begins when there is a copy to compare.
			r.commit(ctx, &election.BeginPass{Pipeline: r.pipeline.Name, Pass: verify.NewReport(rand.Text(), slot, request, time.Now().UTC())})
		default:
			wake.After(ctx, passPause)
		}
	}
}

// runPass takes a pass to its end, unless the attempt ends or the pass loses its slot.
func (r *runner) runPass(ctx context.Context, ends verify.Pipeline, pass verify.Report) {
	saved := func() (verify.Report, bool) {
		now, ok := r.record().Verification.Running[pass.Slot]
		return now, ok && now.Is(pass)
	}
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		defer cancel()
		r.node.until(ctx, func() bool {
			_, ok := saved()
			return !ok
		})
	})

	run := verify.Pass{Pipeline: ends, Policy: r.pipeline.Verify, Changes: r.changed,
		Record: func() verify.Record { return r.record().Verification },
		Save: func(ctx context.Context, progress verify.Report) error {
			_, err := r.node.Cluster.Apply(ctx, &election.SavePass{Pipeline: r.pipeline.Name, Pass: progress, At: time.Now().UTC()})
			return fault.Transient(err)
		}}
	for tries := 1; ; tries++ {
		from, ok := saved()
		if !ok {
			return
		}
		result, err := run.Run(ctx, from)
		if err != nil && !wake.After(ctx, passPause) {
			return
		}
		if now, _ := saved(); now.Mode == verify.Full && now.Rows > from.Rows {
			tries = 1
		}
		if !fault.IsTransient(err) || tries == passTries {
			r.logPass(result)
			r.commit(ctx, &election.SavePass{Pipeline: r.pipeline.Name, Pass: result, At: result.FinishedAt})
			return
		}
	}
}

func (r *runner) logPass(pass verify.Report) {
	log := r.log.With("slot", pass.Slot, "mode", pass.Mode, "rows", pass.Rows)
	switch {
	case pass.Error != "":
		log.Error("verification failed", "error", pass.Error)
	case pass.Found > 0:
		log.Warn("differences found", "found", pass.Found, "repaired", pass.Repaired, "threshold", pass.Breach)
	default:
		log.Info("verified")
	}
}
