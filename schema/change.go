package schema

import (
	"maps"
	"slices"
	"strings"

	"syncer/internal/sqltoken"
)

// Change is the step from one definition of a table to another.
type Change struct {
	Before, After *Table
	// Moves holds what the two definitions cannot tell. By the lower-case name of
	// a column of Before, it gives the column's new name, or "" if it was dropped
	// though After has one of that name. Other columns are matched by name.
	Moves map[string]string `json:",omitempty"`
	// DropsPartitions lets the partitions that After lacks go, with their rows.
	DropsPartitions bool `json:",omitempty"`
}

// names returns the name in After of every column of Before.
func (c Change) names() renaming {
	names := renaming{}
	for _, column := range c.Before.Columns {
		old := strings.ToLower(column.Name)
		name, moved := c.Moves[old]
		taken := sqltoken.HasName(slices.Collect(maps.Values(c.Moves)), old)
		if !moved && !taken {
			name = old
		}
		if names[old] = ""; c.After.Column(name) != nil {
			names[old] = c.After.Column(name).Name
		}
	}
	return names
}

// Follow returns the Moves of the table's columns over two changes in a row.
func (t *Table) Follow(first, second map[string]string) map[string]string {
	moves := map[string]string{}
	for _, c := range t.Columns {
		name := renaming(first).of(c.Name)
		if name = renaming(second).of(name); name != c.Name {
			moves[strings.ToLower(c.Name)] = name
		}
	}
	return moves
}

// Added returns the columns that are new in After.
func (c Change) Added() []Column {
	base := c.Before.rename(c.names())
	return slices.DeleteFunc(slices.Clone(c.After.Columns), func(column Column) bool { return base.Column(column.Name) != nil })
}

// Steps returns what to write after ALTER TABLE and the name, one statement each,
// to make the change to a copy of the table that is now as actual says. It leaves
// out what is done already, and leaves alone whatever the change is not about.
func (c Change) Steps(actual *Table) []string {
	names := c.names()
	p := planner{Change: c, actual: actual, base: c.Before.rename(names), current: actual}
	if c.awaits(actual) {
		p.names, p.current = names, actual.rename(names)
	}
	indexes, later := p.indexes()
	clauses := slices.Concat(p.columns(), indexes, p.checks(), p.options())
	first, along, last := p.partitions()
	steps := slices.Concat([]string{first, words(strings.Join(clauses, ", "), along), last}, later)
	return slices.DeleteFunc(steps, func(step string) bool { return step == "" })
}

// awaits reports whether a table has yet to see the change's renames and drops,
// which one statement makes all at once.
func (c Change) awaits(actual *Table) bool {
	for _, column := range c.Before.Columns {
		if c.After.Column(column.Name) == nil {
			return actual.Column(column.Name) != nil
		}
	}
	for _, column := range c.After.Columns {
		if c.Before.Column(column.Name) == nil && actual.Column(column.Name) == nil {
			return true
		}
	}
	if len(c.Before.Columns) != len(c.After.Columns) {
		return false
	}
	return slices.Equal(c.Before.order(c.After), c.After.order(c.After)) || !slices.Equal(actual.order(c.After), c.After.order(c.After))
}

// order lists, in lower case, the table's columns that the other has too.
func (t *Table) order(other *Table) []string {
	var names []string
	for _, c := range t.Columns {
		if other.Column(c.Name) != nil {
			names = append(names, strings.ToLower(c.Name))
		}
	}
	return names
}

type planner struct {
	Change
	actual        *Table
	names         renaming // the renames and drops still to make
	base, current *Table   // Before and actual, with their columns named as in After
}

func (p planner) columns() []string {
	var clauses []string
	was := map[string]string{}
	for _, c := range p.actual.Columns {
		if name := p.names.of(c.Name); name != "" {
			was[strings.ToLower(name)] = c.Name
		} else {
			clauses = append(clauses, "DROP COLUMN "+sqltoken.Quote(c.Name))
		}
	}
	reordered := !slices.Equal(p.base.order(p.After), p.After.order(p.base))
	unplaced, place := p.current.order(p.After), "FIRST"
	for _, want := range p.After.Columns {
		name := strings.ToLower(want.Name)
		old, have := p.base.Column(name), p.current.Column(name)
		switch {
		case have == nil && old != nil:
			continue
		case have == nil:
			clauses = append(clauses, "ADD COLUMN "+want.String()+" "+place)
		default:
			if old != nil && *old == want {
				kept := *have
				kept.Name = want.Name
				want = kept
			}
			if moves := reordered && unplaced[0] != name; moves || want != *have || was[name] != want.Name {
				clauses = append(clauses, words("CHANGE COLUMN", sqltoken.Quote(was[name]), want.String(), when(moves, place)))
			}
			unplaced = slices.DeleteFunc(unplaced, func(other string) bool { return other == name })
		}
		place = "AFTER " + sqltoken.Quote(want.Name)
	}
	return clauses
}

func (p planner) checks() []string {
	var clauses []string
	for _, c := range p.actual.Checks {
		if p.Before.hasCheck(c) && !p.After.hasCheck(c) {
			clauses = append(clauses, "DROP CHECK "+sqltoken.Quote(c.Name))
		}
	}
	for _, c := range p.After.Shard(p.actual.Name).Checks {
		if !p.Before.hasCheck(c) && !p.actual.hasCheck(c) && !slices.ContainsFunc(p.actual.Checks, func(have Check) bool { return have.Name == c.Name }) {
			clauses = append(clauses, "ADD "+c.String())
		}
	}
	return clauses
}

func (t *Table) hasCheck(c Check) bool {
	return slices.ContainsFunc(t.Checks, func(have Check) bool { return have.Definition == c.Definition })
}

func (p planner) options() []string {
	var clauses []string
	if want := p.After.Collation; want != p.Before.Collation && want != p.actual.Collation {
		clauses = append(clauses, defaultCollation(want))
	}
	for _, name := range slices.Sorted(maps.Keys(portableOptions)) {
		if want := p.After.option(name); want != p.Before.option(name) && want != p.actual.option(name) {
			clauses = append(clauses, want.String())
		}
	}
	return clauses
}

func (t *Table) option(name string) Option {
	if i := slices.IndexFunc(t.Options, func(o Option) bool { return o.Name == name }); i >= 0 {
		return t.Options[i]
	}
	return Option{name, portableOptions[name]}
}
