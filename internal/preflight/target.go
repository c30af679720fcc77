package preflight

import (
	"fmt"
	"slices"
	"strings"

	"syncer/internal/config"
	"syncer/internal/mysqlconn"
	"syncer/schema"
)

// targetTables judges where a flow writes. Want is the definition needed there,
// or nil if that is unknown; read holds every table that the pipeline reads.
func (j *judgement) targetTables(f flow, want *schema.Table, read map[identity]bool) {
	p := f.pipeline
	now := note{layout: p.LayoutPrint(f.table), transform: f.table.Transform.Fingerprint()}
	for _, s := range j.moving(p, p.To, f.table) {
		if !s.server.known() {
			continue
		}
		report := j.about(problem, scope(p.To), "table", s.String())
		t := s.found()
		j.probe(f, p.To, s, want, targetPrivileges)
		j.probe(f, p.To, shard{place{database: config.StateDatabase}, s.server}, want, statePrivileges)
		switch {
		case read[s.identity()]:
			report(flaw{fmt.Sprintf("it is a source table of pipeline %s: both stores lead to it, on the server with UUID %s", p.Name, s.identity().server),
				"write to another database or other table names; a server cloned from the source needs a new auto.cnf"})
		case s.begun(p, f.table.Name):
			if flaws := redefined(f, s, now); flaws != nil {
				j.about(stop, "pipeline "+p.Name, "table", f.table.Name)(flaws...)
			} else if t == nil && s.server.may("SELECT", s.place) {
				j.about(warning, scope(p.To), "table", s.String())(flaw{"it does not exist, though its copy has begun",
					fmt.Sprintf("if it was dropped by hand, `syncer recopy %s %s` makes and fills it again", p.Name, f.table.Name)})
			}
		case t == nil:
			if want != nil {
				report(uncreatable(s.server, want)...)
			}
		case !s.server.may("SELECT", s.place):
		case t.def == nil || t.err != nil:
			report(undefined(t))
		default:
			if t.hasRows && !p.DualWrite {
				report(flaw{"it has rows, and pipeline " + p.Name + " has no checkpoint for them",
					"empty or drop the table, or set dual_write: true if the application writes it too"})
			}
			report(entanglements(s, t)...)
			if want != nil {
				report(misfits(s, t.def, want)...)
			}
			if !s.server.may("TRIGGER", s.place) {
				j.about(warning, scope(p.To), "table", s.String())(flaw{"it exists already, and without the TRIGGER privilege its triggers cannot be seen",
					"make sure that it has none"})
			}
		}
	}
}

// uncreatable finds why a server would not create a table as it is defined.
func uncreatable(s *server, want *schema.Table) (flaws []flaw) {
	if !s.atLeast(9) && slices.ContainsFunc(want.Columns, func(c schema.Column) bool { return c.Type.Base() == "vector" }) {
		flaws = append(flaws, flaw{"it needs a VECTOR column, which MySQL " + s.variables["version"] + " lacks",
			"use MySQL 9 for the target, or drop the column in the table's transform"})
	}
	if want.Key() == nil || want.Index("PRIMARY") != nil {
		return flaws
	}
	mayOverride := slices.ContainsFunc([]string{"SESSION_VARIABLES_ADMIN", "SYSTEM_VARIABLES_ADMIN", "SUPER"},
		func(privilege string) bool { return s.may(privilege, place{}) })
	switch {
	case s.on("sql_require_primary_key"):
		flaws = append(flaws, flaw{"the source has a unique key but no primary key, and sql_require_primary_key is ON here",
			"give the source table a primary key, or SET PERSIST sql_require_primary_key = OFF"})
	case s.on("sql_generate_invisible_primary_key") && !mayOverride:
		flaws = append(flaws, flaw{"the source has a unique key but no primary key, and sql_generate_invisible_primary_key would add one here",
			"GRANT SESSION_VARIABLES_ADMIN ON *.* TO " + s.account + ", or SET PERSIST sql_generate_invisible_primary_key = OFF"})
	}
	return flaws
}

// entanglements finds what would make a write to a table more, or less, than that write.
func entanglements(s shard, t *table) []flaw {
	flaws := wrongEngine(s, t.def)
	if len(t.triggers) > 0 {
		flaws = append(flaws, flaw{"it has triggers, which would run on rows that the source's triggers have dealt with",
			"DROP TRIGGER " + mysqlconn.QuoteName(s.database, t.triggers[0]) + andOthers(t.triggers)})
	}
	if keys := t.def.ForeignKeys; len(keys) > 0 {
		flaws = append(flaws, flaw{"it has a foreign key, and a parent row may arrive later or on another shard",
			"ALTER TABLE " + s.quoted() + " DROP FOREIGN KEY " + mysqlconn.QuoteName(keys[0].Name) + andOthers(keys)})
	}
	if len(t.referrers) > 0 {
		flaws = append(flaws, flaw{"another table has a foreign key to it, which the pipeline's writes would not honour",
			"drop that foreign key from " + strings.Join(t.referrers, ", ")})
	}
	return flaws
}

func andOthers[T any](all []T) string {
	if len(all) == 1 {
		return ""
	}
	return fmt.Sprintf(" and %d more", len(all)-1)
}

// misfits finds why an existing table would refuse or change a row that fits want.
func misfits(s shard, have, want *schema.Table) (flaws []flaw) {
	add := func(what, change string) {
		flaws = append(flaws, flaw{what, "ALTER TABLE " + s.quoted() + " " + change})
	}
	for _, w := range want.Columns {
		w.AutoIncrement = false // the fix must work whatever the table's keys
		switch h := have.Column(w.Name); {
		case h == nil:
			add("it lacks column "+w.Name, "ADD "+w.String())
		case !h.Echoes(&w) || h.Collation != w.Collation && have.Constrains(h.Name):
			add(fmt.Sprintf("column %s is %s, and the source's is %s", h.Name, h.Describe(), w.Describe()), "MODIFY "+w.String())
		}
	}
	for _, h := range have.Columns {
		if want.Column(h.Name) == nil && h.NotNull && h.Default == "" && !h.Generated && !h.AutoIncrement {
			h.NotNull = false
			add("column "+h.Name+" is not in the source, and is NOT NULL without a default", "MODIFY "+h.String())
		}
	}
	key := want.Key()
	if key == nil {
		return flaws
	}
	own := have.Key()
	if own == nil || !own.Implies(key) || !key.Implies(own) {
		change := "ADD PRIMARY KEY (" + strings.Join(key.Parts, ",") + ")"
		if have.Index("PRIMARY") != nil {
			change = "DROP PRIMARY KEY, " + change
		}
		add(fmt.Sprintf("its key is (%s), and the source's is (%s)", keyColumns(have), keyColumns(want)), change)
	}
	for _, x := range have.StricterThan(want) {
		if x.Name != "PRIMARY" {
			add(fmt.Sprintf("unique key %s (%s) is stricter than any of the source's", x.Name, strings.Join(x.Parts, ",")),
				"DROP INDEX "+mysqlconn.QuoteName(x.Name))
		}
	}
	return flaws
}

// redefined finds where the file no longer agrees with the rows that a copy has
// put in a shard's database. Now is the note that a copy would make now.
func redefined(f flow, s shard, now note) []flaw {
	p := f.pipeline
	n := s.server.begun[copyOf{p.Name, s.database, f.table.Name}]
	switch {
	case p.From.MySQL == nil || s.server.tables[s.server.key(place{s.database, n.sample})] == nil:
		return nil
	case n.layout != now.layout:
		return []flaw{{"its layout or databases differ from those that its rows in the target were placed by, so the pipeline will stop",
			"put the earlier layout back, or drop its shard tables in the target to have them copied by the new one"}}
	case n.transform != now.transform:
		return []flaw{{"its columns or filter differ from those that its rows in the target were made with, so the pipeline will stop",
			fmt.Sprintf("put the earlier ones back, or once it runs, rewrite the rows with `syncer recopy %s %s`", p.Name, f.table.Name)}}
	}
	return nil
}
