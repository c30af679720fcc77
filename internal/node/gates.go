package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/engine"
)

// examine gathers what stands in the way of turning the pipeline round. It writes nothing.
func (r *runner) examine(ctx context.Context) (cutover.Findings, error) {
	c, policy := r.record().Cutover, r.pipeline.Cutover
	present, err := r.pipeline.Directed(c.Writer)
	if err != nil {
		return nil, err
	}
	found := r.node.Stores.Examine(ctx, present)
	found.Add(cutover.Writers, r.cut.keeper.Fence.Writers(ctx, policy.MaxPause)...)
	found.AddProgress(r.progress(r.status(), c))
	return found, context.Cause(ctx)
}

func (r *runner) progress(status Status, c election.Cutover) cutover.Progress {
	v, policy := status.Verification, r.pipeline.Cutover
	progress := cutover.Progress{Pipeline: r.pipeline.Name, Steady: time.Duration(v.SteadySeconds * float64(time.Second)), SteadyFor: policy.SteadyFor,
		Clean: v.CleanPasses, CleanPasses: policy.CleanVerifies, Differences: v.Remaining, SuspendedBy: v.Suspended}
	if status.State != State(engine.Streaming) || c.Phase != cutover.Steady {
		progress.Hindrance = strings.TrimSuffix(fmt.Sprintf("it is %s: %s", status.State, cmp.Or(status.Error, status.Cutover.Error)), ": ")
	}
	for _, up := range slices.Concat(r.upstream, r.feeders()) {
		if name := up.pipeline.Name; !up.record().Cutover.Finished && !slices.Contains(progress.UnfinishedUpstreams, name) {
			progress.UnfinishedUpstreams = append(progress.UnfinishedUpstreams, name)
		}
	}
	return progress
}
