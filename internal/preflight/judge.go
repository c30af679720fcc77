package preflight

import (
	"slices"

	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/schema"
)

// judgement decides what the facts mean for a file.
type judgement struct {
	file *config.File
	facts
	clusters
	searches
	findings
	outputs map[flow]*schema.Table
}

// flow is one table of one pipeline.
type flow struct {
	pipeline *config.Pipeline
	table    config.Table
}

func newJudgement(file *config.File, f facts) *judgement {
	return &judgement{file: file, facts: f, index: map[findingKey]*finding{}, outputs: map[flow]*schema.Table{}}
}

func judge(file *config.File, f facts, kafka clusters, search searches) Report {
	j := newJudgement(file, f)
	j.clusters, j.searches = kafka, search
	for _, p := range file.Pipelines {
		j.sourceServers(p)
		j.targetServers(p)
		j.passiveServers(p)
		read := map[identity]bool{}
		for _, t := range p.Tables {
			for _, s := range f.shards(p.From, t.Name) {
				read[s.identity()] = true
			}
		}
		for _, t := range p.Tables {
			j.targetTables(flow{p, t}, j.output(flow{p, t}), read)
			j.targetTopic(flow{p, t}, j.output(flow{p, t}))
			j.targetIndex(flow{p, t}, j.output(flow{p, t}))
		}
	}
	return j.report()
}

// leniency says how grave a flaw of the flow is. Once its copy has begun, or may
// have on a target that does not answer, the running pipeline is the judge.
func (j *judgement) leniency(f flow) severity {
	if j.clusters[f.pipeline.To].mayHaveBegun(f) || j.searches[f.pipeline.To].mayHaveBegun(f) || slices.ContainsFunc(j.moving(f.pipeline, f.pipeline.To, f.table), func(s shard) bool {
		return s.begun(f.pipeline, f.table.Name) || fault.IsTransient(s.server.err)
	}) {
		return warning
	}
	return problem
}

// upstream returns the flow that writes the table that f reads, if there is one.
func (j *judgement) upstream(f flow) (flow, bool) {
	p, table := j.file.Writer(f.pipeline.From, f.table.Name)
	return flow{p, table}, p != nil
}

func scope(store *config.Store) string { return "store " + store.Name }
