package node

import (
	"context"
	"slices"

	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/internal/wake"
)

// Check calls preflight until the whole file passes. A problem, which is an error
// that is not transient, ends it if no pipeline has been freed yet. While a server
// is unreachable, the pipelines that can do without it are freed one by one.
func (n *Node) Check(ctx context.Context, preflight func(context.Context, *config.File) error) error {
	freed := false
	for pauses := newBackoff(); ; {
		err := preflight(ctx, n.File)
		n.mu.Lock()
		n.failing = err
		n.mu.Unlock()
		if err != nil && !fault.IsTransient(err) && !freed {
			return err
		}
		for _, r := range n.runners {
			if !r.unchecked() {
				continue
			}
			if part := r.chainFile(); err == nil || len(part.Pipelines) < len(n.runners) && preflight(ctx, part) == nil {
				close(r.checked)
				freed = true
			}
		}
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		n.Log.Warn("the checks have not passed; trying again", "error", err)
		if !wake.After(ctx, pauses.NextBackOff()) {
			return ctx.Err()
		}
	}
}

func (r *runner) unchecked() bool {
	select {
	case <-r.checked:
		return false
	default:
		return true
	}
}

// chainFile is the file with only this pipeline and those that feed it.
func (r *runner) chainFile() *config.File {
	file := *r.node.File
	file.Pipelines = slices.DeleteFunc(slices.Clone(file.Pipelines), func(p *config.Pipeline) bool { return !r.dependsOn(p) })
	return &file
}

func (r *runner) dependsOn(p *config.Pipeline) bool {
	return r.pipeline == p || slices.ContainsFunc(r.upstream, func(up *runner) bool { return up.dependsOn(p) })
}
