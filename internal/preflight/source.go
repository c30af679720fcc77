package preflight

import (
	"fmt"
	"slices"
	"strings"

	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/suggest"
	"syncer/schema"
)

// output judges a flow's source tables, transform and shard key, and returns the
// definition that its target tables need, or nil if that cannot be known.
func (j *judgement) output(f flow) *schema.Table {
	def, done := j.outputs[f]
	if !done {
		j.outputs[f] = nil // A pipeline and its reverse feed each other, and both sides may be unreadable.
		if def = j.sourceTables(f); def != nil {
			def = j.bind(f, def)
		}
		j.outputs[f] = def
	}
	return def
}

// sourceTables returns the definition that the flow's rows arrive in, or nil.
func (j *judgement) sourceTables(f flow) *schema.Table {
	level := j.leniency(f)
	upstream, fed := j.upstream(f)
	var model shard
	absences := map[shard]flaw{} // by database, since only the first of each is told
	for _, s := range j.shards(f.pipeline.From, f.table.Name) {
		// What the account may not read it may not see either, and the privilege is reported already.
		if !s.server.known() || !s.server.may("SELECT", s.place) {
			continue
		}
		report := j.about(level, scope(f.pipeline.From), "table", s.String())
		t := s.found()
		switch {
		case t == nil && fed:
		case t == nil && model.server != nil:
			report(flaw{"it does not exist", "correct the layout of " + f.table.Name + ", or create the table"})
		case t == nil:
			database := shard{place{database: s.database}, s.server}
			if _, known := absences[database]; !known {
				absences[database] = absent(s)
			}
			report(absences[database])
		case t.def == nil:
			report(undefined(t))
		default:
			report(unfollowable(s, t.def)...)
			j.probe(f, f.pipeline.From, s, t.def, []string{"SELECT"})
			if model.server == nil {
				model = s
			} else if how := difference(t.def, model.found().def); how != "" {
				report(flaw{fmt.Sprintf("its definition differs from that of %s: %s", model, how), "alter the shards until they agree"})
			}
		}
	}
	switch {
	case model.server != nil:
		return model.found().def
	case fed:
		return j.output(upstream)
	}
	return nil
}

func absent(s shard) flaw {
	var others []string
	for p := range s.server.tables {
		if p.database == s.server.fold(s.database) {
			others = append(others, p.table)
		}
	}
	if len(others) == 0 {
		return flaw{"it does not exist, nor does any table in database " + s.database, "correct the database in the DSN"}
	}
	slices.Sort(others)
	fix := "correct the table's name or layout in the pipeline file"
	if near := suggest.Nearest(s.table, others); near != "" {
		fix += " (did you mean " + near + "?)"
	}
	return flaw{"it does not exist", fix}
}

// undefined explains a table that exists and has no definition.
func undefined(t *table) flaw {
	if t.view {
		return flaw{"it is a view", "name a table instead"}
	}
	return flaw{fmt.Sprintf("it cannot be read: %v", t.err), "see that SHOW CREATE TABLE and SELECT work for this account"}
}

func wrongEngine(s shard, def *schema.Table) []flaw {
	if strings.EqualFold(def.Engine, "InnoDB") {
		return nil
	}
	return []flaw{{"its engine is " + def.Engine + ", and only InnoDB has transactions", "ALTER TABLE " + s.quoted() + " ENGINE=InnoDB"}}
}

// unfollowable finds why the binlog would not tell what happens to a table's rows.
func unfollowable(s shard, def *schema.Table) []flaw {
	flaws := wrongEngine(s, def)
	if def.Key() == nil {
		flaws = append(flaws, flaw{"it has no usable key: neither a primary key nor a unique key over whole NOT NULL columns",
			"add one, such as ALTER TABLE " + s.quoted() + " ADD row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY"})
	}
	for _, key := range def.ForeignKeys {
		if key.Cascades {
			flaws = append(flaws, flaw{"a cascading foreign key changes its rows without a binlog event: " + key.Definition,
				"have the application make those changes, then ALTER TABLE " + s.quoted() + " DROP FOREIGN KEY " +
					mysqlconn.QuoteName(key.Name) + " and add it again without CASCADE or SET NULL"})
		}
	}
	return flaws
}

// difference names the first way in which two shards' rows are not alike. Indexes
// that constrain nothing, defaults and comments may differ.
func difference(got, model *schema.Table) string {
	for i := range max(len(got.Columns), len(model.Columns)) {
		if a, b := columnAt(got, i), columnAt(model, i); a != b {
			return fmt.Sprintf("column %d is %s, not %s", i+1, a, b)
		}
	}
	if a, b := keyColumns(got), keyColumns(model); a != b {
		return fmt.Sprintf("its key is (%s), not (%s)", a, b)
	}
	if len(got.StricterThan(model))+len(model.StricterThan(got)) > 0 {
		return "their unique keys differ"
	}
	return ""
}

func columnAt(t *schema.Table, i int) string {
	if i >= len(t.Columns) {
		return "absent"
	}
	return t.Columns[i].Name + " " + t.Columns[i].Describe()
}

func keyColumns(t *schema.Table) string {
	if key := t.Key(); key != nil {
		return strings.Join(key.Columns, ", ")
	}
	return ""
}

// bind applies the flow's transform and the target's layout to a definition.
func (j *judgement) bind(f flow, in *schema.Table) *schema.Table {
	name := f.table.Name
	where := "pipeline " + f.pipeline.Name
	report := j.about(j.leniency(f), where, "table", name)
	out, err := f.table.Transform.Define(in)
	if err != nil {
		report(flawsOf(err, "correct the table's transform")...)
		return nil
	}
	_, err = f.pipeline.Indexing(f.table).Apply(out)
	report(flawsOf(err, "correct the table's indexes")...)
	layout := f.pipeline.To.Layout(name)
	_, err = layout.Bind(out.Shape(name))
	report(flawsOf(err, "correct the table's layout in store "+f.pipeline.To.Name)...)
	for _, key := range layout.Columns() {
		if c := out.Column(key); err == nil && !c.NotNull {
			j.about(warning, where, "table", name)(flaw{"the shard key " + c.Name + " allows NULL, and a row that has none stops the pipeline",
				"make the column NOT NULL, or see that no row has NULL there"})
		}
	}
	return out
}

// Unfollowable finds what Check would hold against a source table by its definition alone.
func Unfollowable(database string, def *schema.Table) []fault.Problem {
	var problems []fault.Problem
	for _, f := range unfollowable(shard{place: place{database, def.Name}}, def) {
		problems = append(problems, fault.Problem{Where: "table " + def.Name, What: f.what, Fix: f.fix})
	}
	return problems
}
