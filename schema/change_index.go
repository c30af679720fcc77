package schema

import (
	"slices"

	"syncer/internal/sqltoken"
)

// indexes returns the clauses that change indexes, and those that InnoDB takes
// only in statements of their own, during which the table cannot be written.
func (p planner) indexes() (clauses, later []string) {
	untouched := func(name string) bool { return p.base.Index(name).equal(p.After.Index(name)) }
	var surplus []Index
	for _, x := range p.actual.Indexes {
		known := p.Before.Index(x.Name) != nil || p.After.Index(x.Name) != nil
		if known && !untouched(x.Name) && !p.current.Index(x.Name).equal(p.After.Index(x.Name)) {
			surplus = append(surplus, x)
		}
	}
	for _, want := range p.After.Indexes {
		if untouched(want.Name) || want.equal(p.current.Index(want.Name)) {
			continue
		}
		var relabel string
		i := slices.IndexFunc(surplus, func(x Index) bool {
			relabel = p.current.Index(x.Name).relabel(want)
			return relabel != ""
		})
		switch {
		case i >= 0:
			surplus, clauses = slices.Delete(surplus, i, i+1), append(clauses, relabel)
		case want.Class != "":
			later = append(later, "ADD "+want.String())
		default:
			clauses = append(clauses, "ADD "+want.String())
		}
	}
	for _, x := range surplus {
		clauses = append(clauses, "DROP INDEX "+sqltoken.Quote(x.Name))
	}
	return clauses, later
}

// equal reports whether both indexes exist and are the same.
func (x *Index) equal(y *Index) bool { return x != nil && y != nil && x.String() == y.String() }

// relabel returns a clause that makes x into want without building anything, or "".
func (x *Index) relabel(want Index) string {
	if x == nil || x.Name == primary || want.Name == primary {
		return ""
	}
	renamed, shown := *x, *x
	renamed.Name, shown.Invisible = want.Name, want.Invisible
	switch {
	case renamed.equal(&want):
		return "RENAME INDEX " + sqltoken.Quote(x.Name) + " TO " + sqltoken.Quote(want.Name)
	case shown.equal(&want):
		return "ALTER INDEX " + sqltoken.Quote(x.Name) + " " + when(want.Invisible, "IN") + "VISIBLE"
	default:
		return ""
	}
}
