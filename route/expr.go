package route

import (
	"cmp"
	"fmt"
	"slices"
)

// exprRule computes a shard, or a database and a table within it, from a row's columns.
func exprRule(s *Spec, problems *findings) *rule {
	twoLevel := s.DatabaseExpr != "" || s.TableExpr != ""
	tables := s.count() / s.Databases
	switch {
	case twoLevel == (s.ShardExpr != ""):
		return problems.refuse("route", "route expr has either shard, or database and table",
			`write shard: "user_id % 8", or database: "user_id % 8" and table: "user_id / 8 % 128"`)
	case !twoLevel:
	case s.Placement.given():
		return problems.refuse("placement", "the expressions say which database a row is in", "remove it, or write one expression as shard:")
	case s.TableExpr != "" && s.Shards == 0:
		return problems.refuse("shards", "the number of tables is not given", "add shards: with the number in all databases together")
	case s.DatabaseExpr == "" && s.Databases > 1:
		return problems.refuse("database", "no expression chooses the database", fmt.Sprintf(`add one, as in database: "user_id %% %d"`, s.Databases))
	case s.TableExpr == "" && tables > 1:
		return problems.refuse("table", "no expression chooses among a database's tables", fmt.Sprintf(`add one, as in table: "user_id / %d %% %d"`, s.Databases, tables))
	}

	var c compiler
	r := &rule{name: Expr, slots: uint64(s.count())}
	// choice compiles the choice of one among count.
	choice := func(setting, source string, count int) number {
		t, err := c.compileSource(cmp.Or(source, "0"))
		if err != nil {
			problems.add(setting, err.What, err.Fix)
		}
		r.settings += fmt.Sprintf(" %s of %d", t.form, count)
		errOutside := fmt.Errorf("leads to a %s outside 0 to %d", setting, count-1)
		return func(s *scratch) int64 {
			v := t.number(s)
			if v < 0 || v >= int64(count) {
				return s.fail(errOutside)
			}
			return v
		}
	}
	var shard number
	if twoLevel {
		database, table := choice("database", s.DatabaseExpr, s.Databases), choice("table", s.TableExpr, tables)
		shard = func(s *scratch) int64 { return database(s)*int64(tables) + table(s) }
		if s.TableExpr != "" {
			s.Name = cmp.Or(s.Name, "{table}_{index}")
		}
	} else {
		shard = choice("shard", s.ShardExpr, s.count())
	}
	r.inputs, r.ofKeys = c.inputs, func(s *scratch) (uint64, error) {
		v := shard(s)
		return uint64(v), s.err
	}
	switch {
	case len(*problems) > 0:
		return nil
	case len(r.inputs) == 0:
		return problems.refuse("route", "the expressions read no column", "compute the shard from the column that the application routes by")
	case slices.ContainsFunc(r.inputs, func(in input) bool { return in.dated }):
		r.setZone(s)
	case s.TimeZone != nil:
		return problems.refuse("time_zone", "the expressions read no date", "remove it")
	}
	return r
}
