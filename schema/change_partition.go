package schema

import (
	"slices"
	"strings"

	"syncer/internal/sqltoken"
)

// partitioning is a PARTITION BY clause, split up for comparison.
type partitioning struct {
	method string   // all before the list of partitions, without spaces and quotes
	names  []string // quoted
	parts  []string // SQL
}

func splitPartitioning(sql string) partitioning {
	var p partitioning
	ts := sqltoken.Split(sql, 0)
	for _, t := range ts.Until("( PARTITION") {
		p.method += strings.ToUpper(t.Text) + " "
	}
	for _, item := range ts.Inside().List() {
		item.Next()
		name := sqltoken.Quote(item.Next().Text)
		p.names, p.parts = append(p.names, name), append(p.parts, words("PARTITION", name, item.Text(sql)))
	}
	return p
}

func (p partitioning) equal(q partitioning) bool {
	return p.method == q.method && slices.Equal(p.parts, q.parts)
}

// bounded reports whether each partition holds the values that its definition names.
func (p partitioning) bounded() bool {
	return strings.HasPrefix(p.method, "PARTITION BY RANGE") || strings.HasPrefix(p.method, "PARTITION BY LIST")
}

// without returns the partitions that q lacks.
func (p partitioning) without(q partitioning) (names, parts []string) {
	for i, part := range p.parts {
		if !slices.Contains(q.parts, part) {
			names, parts = append(names, p.names[i]), append(parts, part)
		}
	}
	return names, parts
}

// partitions returns a statement to run before the other clauses, a clause to
// end them with, or a statement to run after them. Unless the change says
// otherwise, a dropped partition stays, since it may hold rows from another source.
func (p planner) partitions() (first, along, last string) {
	before, after := splitPartitioning(p.base.Partitioning), splitPartitioning(p.After.Partitioning)
	have := splitPartitioning(p.current.Partitioning)
	switch {
	case p.Before.Partitioning != "" && p.After.Partitioning == "" && p.actual.Partitioning != "":
		return "REMOVE PARTITIONING", "", ""
	case p.Before.Partitioning == p.After.Partitioning || before.equal(after) || have.equal(after) || have.method != before.method:
		return "", "", ""
	case before.method != after.method || !after.bounded():
		return "", p.After.Partitioning, ""
	}
	gone, _ := before.without(after)
	_, added := after.without(before)
	_, missing := after.without(have)
	doomed := slices.DeleteFunc(slices.Clone(gone), func(name string) bool { return !slices.Contains(have.names, name) })
	switch {
	case len(added) == 0 && len(doomed) > 0 && p.DropsPartitions:
		return "", "", "DROP PARTITION " + strings.Join(doomed, ",")
	case len(added) == 0 || len(missing) == 0:
		return "", "", ""
	case len(gone) > 0:
		return "", "", "REORGANIZE PARTITION " + strings.Join(gone, ",") + " INTO (" + strings.Join(added, ",") + ")"
	case strings.Contains(after.method, "RANGE") && added[len(added)-1] != after.parts[len(after.parts)-1]:
		return "", p.After.Partitioning, ""
	default:
		return "", "", "ADD PARTITION (" + strings.Join(missing, ",") + ")"
	}
}
