package schema

import (
	"fmt"
	"slices"
	"strings"

	"syncer/internal/sqltoken"
)

// Projection is one column of a projected table: a column of the original,
// possibly under a new name, or a new column that allows NULL.
type Projection struct {
	Name string
	From string // the original column, or empty for a new one
	Type string // the new column's type, with any CHARACTER SET, COLLATE or NOT NULL
}

// Project returns the definition of a table with the given columns. An index,
// constraint, default or partitioning that needs a column left out is left out
// too, and a generated column that does becomes an ordinary one.
func (t *Table) Project(columns []Projection) (*Table, error) {
	names := renaming{}
	for _, c := range t.Columns {
		names[strings.ToLower(c.Name)] = ""
	}
	for _, p := range columns {
		if p.From != "" && t.Column(p.From) == nil {
			return nil, fmt.Errorf("table %s has no column %s", t.Name, p.From)
		}
		names[strings.ToLower(p.From)] = p.Name
	}
	renamed := t.rename(names)
	out := *renamed
	out.Columns = nil
	for _, p := range columns {
		if out.Column(p.Name) != nil {
			return nil, fmt.Errorf("table %s would have two columns named %s", t.Name, p.Name)
		}
		if p.From != "" {
			out.Columns = append(out.Columns, *renamed.Column(names[strings.ToLower(p.From)]))
			out.Columns[len(out.Columns)-1].Name = p.Name
			continue
		}
		sql := sqltoken.Quote(p.Name) + " " + p.Type
		if err := (parser{sql, &out}).column(sqltoken.Split(sql, 0)); err != nil {
			return nil, err
		}
	}
	out.settleAutoIncrement()
	return &out, nil
}

// renaming maps the lower-case name of a column to its new name, or to "" if it
// goes away. A column that is not listed stays as it is.
type renaming map[string]string

func (r renaming) of(column string) string {
	if name, ok := r[strings.ToLower(column)]; ok {
		return name
	}
	return column
}

// rewrite renames the columns in an expression, and fails if one goes away.
// MySQL quotes every column there but in the column lists of partitioning.
func (r renaming) rewrite(sql string) (string, bool) {
	var b strings.Builder
	copied := 0
	for _, t := range sqltoken.Split(sql, 0) {
		if name := r.of(t.Text); t.Kind == sqltoken.Name && name != t.Text {
			if name == "" {
				return "", false
			}
			b.WriteString(sql[copied:t.Start] + sqltoken.Quote(name))
			copied = t.End
		}
	}
	return b.String() + sql[copied:], true
}

// rename returns the table as it is once its columns are renamed or gone. It has no foreign keys.
func (t *Table) rename(names renaming) *Table {
	out := &Table{Name: t.Name, Engine: t.Engine, Collation: t.Collation, Options: t.Options}
	for _, c := range t.Columns {
		if c.Name = names.of(c.Name); c.Name == "" {
			continue
		}
		c.Default, _ = names.rewrite(c.Default)
		c.Expression, _ = names.rewrite(c.Expression)
		c.Generated = c.Expression != ""
		c.Stored = c.Stored && c.Generated
		out.Columns = append(out.Columns, c)
	}
	for _, x := range t.Indexes {
		x.Columns, x.Parts = slices.Clone(x.Columns), slices.Clone(x.Parts)
		for i := range x.Parts {
			x.Columns[i] = names.of(x.Columns[i])
			x.Parts[i], _ = names.rewrite(x.Parts[i])
		}
		if !slices.Contains(x.Parts, "") {
			out.Indexes = append(out.Indexes, x)
		}
	}
	for _, c := range t.Checks {
		if definition, ok := names.rewrite(c.Definition); ok {
			out.Checks = append(out.Checks, Check{c.Name, definition})
		}
	}
	out.Partitioning = names.rewritePartitioning(t.Partitioning)
	return out
}

func (r renaming) rewritePartitioning(sql string) string {
	var b strings.Builder
	for ts := sqltoken.Split(sql, 0); len(ts) > 0; {
		head := ts.Until("(")
		term := ts.Term()
		text := term.Text(sql)
		if slices.ContainsFunc(head, func(t sqltoken.Token) bool { return t.Is("BY") }) {
			if slices.ContainsFunc(head, func(t sqltoken.Token) bool { return t.Is("KEY") || t.Is("COLUMNS") }) {
				var columns []string
				for _, item := range term.Inside().List() {
					columns = append(columns, sqltoken.Quote(item.Peek().Text))
				}
				text = "(" + strings.Join(columns, ",") + ")"
			}
			var ok bool
			if text, ok = r.rewrite(text); !ok {
				return ""
			}
		}
		b.WriteString(words(head.Text(sql), text) + " ")
	}
	return strings.TrimSpace(b.String())
}

// settleAutoIncrement takes AUTO_INCREMENT from a column that no index begins with.
func (t *Table) settleAutoIncrement() {
	for i, c := range t.Columns {
		if c.AutoIncrement && !slices.ContainsFunc(t.Indexes, func(x Index) bool { return x.begins(c.Name) }) {
			t.Columns[i].AutoIncrement = false
		}
	}
}

func (x *Index) begins(column string) bool {
	return len(x.Columns) > 0 && strings.EqualFold(x.Columns[0], column)
}
