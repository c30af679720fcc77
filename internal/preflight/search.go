package preflight

import (
	"context"
	"errors"

	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/schema"
	"syncer/sink/elastic"
	"syncer/sink/elastic/document"
)

// searches gives what was seen of each search store that a pipeline writes.
type searches map[*config.Store]search

type search struct {
	err   error           // why the rest is missing, if it is
	begun map[string]bool // by alias
}

func gatherSearch(ctx context.Context, file *config.File) searches {
	found := searches{}
	for _, p := range file.Pipelines {
		if _, known := found[p.To]; p.To.Search != nil && !known {
			begun, err := readSearch(ctx, p.To.Search)
			found[p.To] = search{err, begun}
		}
	}
	return found
}

func readSearch(ctx context.Context, store *config.Search) (map[string]bool, error) {
	s, err := elastic.Open(elastic.Config{Store: store.Store})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if _, err := s.Owner(ctx); err != nil {
		return nil, err
	}
	return s.Existing(ctx)
}

// mayHaveBegun is leniency's question, for a search target.
func (s search) mayHaveBegun(f flow) bool {
	return fault.IsTransient(s.err) || s.begun != nil && s.begun[f.pipeline.To.Search.Indexes[f.table.Name].Alias]
}

// targetIndex judges where a flow is indexed, if it is. Want is as in targetTables.
func (j *judgement) targetIndex(f flow, want *schema.Table) {
	store := f.pipeline.To
	s, ok := j.searches[store]
	if !ok {
		return
	}
	if want != nil {
		j.about(j.leniency(f), "pipeline "+f.pipeline.Name, "table", f.table.Name)(flawsOf(document.Check(want), "")...)
	}
	cluster := store.Search.Cluster.String()
	if p, explained := errors.AsType[fault.Problem](s.err); explained {
		j.about(problem, scope(store), "cluster", cluster)(flaw{p.What, p.Fix})
	} else if s.err != nil {
		j.about(unreachable, scope(store), "cluster", cluster)(
			flaw{s.err.Error(), "see that the cluster is up, that this machine can reach it, and whether it needs https"})
	}
}
