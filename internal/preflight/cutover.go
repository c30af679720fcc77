package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncer/cutover"
	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/loopguard"
)

// Cutover finds what would keep a pipeline from being fenced and turned round. The
// pipeline is given in the direction that it has now.
func Cutover(ctx context.Context, p *config.Pipeline) cutover.Findings {
	found := cutover.Findings{}
	if !p.Switchable() {
		found.Add(cutover.Servers, fault.Problem{Where: "pipeline " + p.Name, What: "only MySQL stores take an application's writes", Fix: "switch the pipeline that feeds it"})
		return found
	}
	back, err := p.Reverse()
	if problem, ok := errors.AsType[fault.Problem](err); ok {
		found.Add(cutover.Transforms, problem)
		plain := *p
		plain.Tables = nil
		for _, t := range p.Tables {
			plain.Tables = append(plain.Tables, config.Table{Name: t.Name})
		}
		back, _ = plain.Reverse() // No transform is left to refuse.
	}
	// No copy has begun under this name, so its targets are examined as closely as new ones.
	back.Name += " in reverse"
	file := &config.File{Pipelines: []*config.Pipeline{p, back}}
	facts := gather(ctx, file)
	gate := func(name cutover.Name, examine func(j *judgement)) {
		j := newJudgement(file, facts)
		examine(j)
		report := j.report()
		found.Add(name, slices.Concat(report.Problems, report.Unreachable)...)
	}
	gate(cutover.Servers, func(j *judgement) {
		j.sourceServers(back)
		j.targetServers(back)
		j.fenceServers(p, problem)
	})
	for name, examine := range map[cutover.Name]func(*judgement, flow){
		cutover.Transforms: (*judgement).lostColumns, cutover.Triggers: (*judgement).ownTriggers,
		cutover.ForeignKeys: (*judgement).foreignKeys, cutover.UniqueKeys: (*judgement).collisions, cutover.Broadcast: (*judgement).sharedCopies,
	} {
		gate(name, func(j *judgement) {
			for _, t := range p.Tables {
				examine(j, flow{p, t})
			}
		})
	}
	gate(cutover.Definitions, func(j *judgement) {
		for _, t := range back.Tables {
			if len(found[cutover.Transforms]) == 0 {
				j.wayBack(flow{back, t})
			}
		}
	})
	return found
}

// passiveServers judges, for `syncer check`, what a file already says of its target's future.
func (j *judgement) passiveServers(p *config.Pipeline) {
	if p.DualWrite {
		j.watchable(p.To, problem)
	}
	if p.Cutover.Declared {
		j.watchable(p.To, warning)
		j.fenceServers(p, warning)
	}
}

func (j *judgement) watchable(store *config.Store, level severity) {
	for _, at := range j.facts[store] {
		if s := at.server; s.known() {
			report := j.about(level, scope(store), "server", s.endpoint.Addr())
			report(binlogSettings(s)...)
			report(lacking(s, binlogPrivileges, place{})...)
		}
	}
}

func (j *judgement) fenceServers(p *config.Pipeline, level severity) {
	for _, store := range []*config.Store{p.From, p.To} {
		for _, at := range j.facts[store] {
			s := at.server
			if !s.known() {
				continue
			}
			flaws := slices.Concat(
				lacking(s, slices.Concat(targetPrivileges, []string{"TRIGGER"}), place{database: at.database}),
				lacking(s, statePrivileges, place{database: config.StateDatabase}),
				lacking(s, []string{"XA_RECOVER_ADMIN"}, place{}),
				binlogFilters(s, config.StateDatabase))
			if !s.on("log_bin_trust_function_creators") && !s.may("SUPER", place{}) {
				flaws = append(flaws, flaw{"account " + s.account + " may not create triggers while the binlog is on",
					"SET PERSIST log_bin_trust_function_creators = ON, or GRANT SUPER ON *.* TO " + s.account})
			}
			for _, f := range flaws {
				j.about(level, scope(store), "server", s.endpoint.Addr())(flaw{"to be switched: " + f.what, f.fix})
			}
		}
	}
}

// eachSource calls examine for the flow's source tables that move and could be read.
func (j *judgement) eachSource(f flow, examine func(shard, *table) []flaw) {
	for _, s := range j.moving(f.pipeline, f.pipeline.From, f.table) {
		if t := s.found(); t != nil && t.def != nil {
			j.about(problem, scope(f.pipeline.From), "table", s.String())(examine(s, t)...)
		}
	}
}

func (j *judgement) lostColumns(f flow) {
	j.eachSource(f, func(_ shard, t *table) []flaw {
		if out, err := f.table.Transform.Define(t.def); err == nil && len(out.Columns) < len(t.def.Columns) {
			return []flaw{{"its transform leaves columns out, which rows that come back would lack", "keep every column, and copy the table again"}}
		}
		return nil
	})
}

func (j *judgement) ownTriggers(f flow) {
	j.eachSource(f, func(_ shard, t *table) []flaw {
		if len(t.triggers) == 0 {
			return nil
		}
		return []flaw{{"trigger " + t.triggers[0] + andOthers(t.triggers) + " would run on rows that the pipeline brings back",
			"put the body inside IF " + loopguard.LaneVariable + " IS NULL THEN … END IF, and give the other side the same trigger if it is still needed"}}
	})
}

func (j *judgement) foreignKeys(f flow) {
	j.eachSource(f, func(s shard, t *table) (flaws []flaw) {
		const consequence = ", which the other side does not enforce, so a rollback could bring orphans"
		const accept = "; or, if the application keeps the rule itself, --skip-gate " + string(cutover.ForeignKeys)
		for _, key := range t.def.ForeignKeys {
			flaws = append(flaws, flaw{"it has foreign key " + key.Name + consequence,
				"ALTER TABLE " + s.quoted() + " DROP FOREIGN KEY " + mysqlconn.QuoteName(key.Name) + accept})
		}
		for _, other := range t.referrers {
			flaws = append(flaws, flaw{other + " has a foreign key to it" + consequence, "drop that key" + accept})
		}
		return flaws
	})
}

// collisions finds the values that one table keeps unique and several shards cannot.
func (j *judgement) collisions(f flow) {
	layout := f.pipeline.To.Layout(f.table.Name)
	if layout.Broadcast() || len(layout.Shards()) == 1 {
		return
	}
	j.eachSource(f, func(_ shard, t *table) (flaws []flaw) {
		def, err := f.table.Transform.Define(t.def)
		if err != nil {
			return nil
		}
		add := func(name, what string) {
			if !f.pipeline.Cutover.KeepsUnique(f.table.Name, name) {
				flaws = append(flaws, flaw{what, fmt.Sprintf("have the application keep these values unique across shards, and say so with "+
					"cutover: {globally_unique: {%s: [%s]}}", f.table.Name, name)})
			}
		}
		for _, c := range def.Columns {
			if c.AutoIncrement {
				add(c.Name, "column "+c.Name+" is AUTO_INCREMENT, so each shard would hand out the same numbers")
			}
		}
		for _, x := range def.Indexes {
			if x.Unique && def.Key() != nil && x.Name != def.Key().Name && !layout.Confines(x.Covers) {
				add(x.Name, "unique key "+x.Name+" lacks the shard key, so two shards could take the same value")
			}
		}
		return flaws
	})
}

func (j *judgement) sharedCopies(f flow) {
	p := f.pipeline
	layout := p.To.Layout(f.table.Name)
	if moving := len(p.Moving(p.To, f.table)); layout.Broadcast() && moving > 0 && moving < len(layout.Shards()) {
		j.about(problem, "pipeline "+p.Name, "table", f.table.Name)(flaw{"both stores share copies of it, so no fence stops a write that misses the new copies",
			"write nothing to it until every application has switched, and --skip-gate " + string(cutover.Broadcast)})
	}
}

// wayBack finds why the tables that a reversed flow writes would refuse or change its rows.
func (j *judgement) wayBack(back flow) {
	def := j.sourceTables(back)
	if def != nil {
		def = j.bind(back, def)
	}
	for _, s := range j.moving(back.pipeline, back.pipeline.To, back.table) {
		if t := s.found(); def != nil && t != nil && t.def != nil {
			j.about(problem, scope(back.pipeline.To), "table", s.String())(misfits(s, t.def, def)...)
		}
	}
}
