// Package transform filters rows, and chooses, renames and computes their
// columns. It does no I/O. A transform is a pure function of one row, so the
// copy, the stream and every retry agree on its result.
package transform

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"syncer/internal/fault"
	"syncer/internal/sqltoken"
)

// Spec is a transform as the user wrote it. Every column it reads, in a list or
// an expression, goes by its name at the source.
type Spec struct {
	Columns []string // those to keep, in their new order; empty keeps all
	Drop    []string
	Rename  []Rename
	Compute []Compute // appended after the kept columns
	Filter  string
}

// Rename gives a source column another name in the target.
type Rename struct{ From, To string }

// Compute adds a column of an SQL type, whose value is an expression.
type Compute struct{ Name, Type, Expr string }

// Transform is a valid Spec. It is immutable.
type Transform struct {
	spec     Spec
	filter   *expression // nil keeps every row
	computed []computed
	first    *Transform // set by After
}

type computed struct {
	name       string
	sqlType    *sqlType
	expression *expression
}

// New checks all that can be checked without the table's definition. The Where
// of each problem is the path of the setting at fault, such as "filter",
// "drop.2" or "compute.0.type". A spec that changes nothing gives nil.
func New(s Spec) (*Transform, []fault.Problem) {
	if len(s.Columns)+len(s.Drop)+len(s.Rename)+len(s.Compute) == 0 && s.Filter == "" {
		return nil, nil
	}
	var problems findings
	s.checkNames(&problems)
	t := &Transform{spec: s}
	if s.Filter != "" {
		var err error
		if t.filter, err = parseExpression(s.Filter); err == nil {
			_, err = t.filter.compileFilter(nil)
		}
		problems.add("filter", err)
	}
	for i, c := range s.Compute {
		sqlType, typeErr := parseSQLType(c.Type)
		problems.add(fmt.Sprintf("compute.%d.type", i), typeErr)
		expression, err := parseExpression(c.Expr)
		if err == nil && typeErr == nil {
			_, err = expression.compileFor(sqlType, nil)
		}
		problems.add(fmt.Sprintf("compute.%d.expr", i), err)
		t.computed = append(t.computed, computed{c.Name, sqlType, expression})
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return t, nil
}

func (s Spec) checkNames(problems *findings) {
	if len(s.Columns) > 0 && len(s.Drop) > 0 {
		problems.add("drop", refuse("both columns and drop are given", "list either the columns to keep or those to drop"))
	}
	for setting, names := range map[string][]string{"columns": s.Columns, "drop": s.Drop} {
		for i, name := range names {
			if sqltoken.HasName(names[:i], name) {
				problems.add(fmt.Sprintf("%s.%d", setting, i), refuse(fmt.Sprintf("the column %s is listed twice", name), "remove one"))
			}
		}
	}

	var renamed, made []string
	checkNew := func(setting, name string) {
		if !sqltoken.UsableName(name) {
			problems.add(setting, refuse(fmt.Sprintf("%.80q cannot be a column name", name), "use 1 to 64 ordinary characters, without a trailing space"))
		} else if sqltoken.HasName(made, name) {
			problems.add(setting, collision(name))
		}
		made = append(made, name)
	}
	for _, r := range s.Rename {
		switch {
		case sqltoken.HasName(renamed, r.From):
			problems.add("rename."+r.From, refuse(fmt.Sprintf("the column %s is renamed twice", r.From), "remove one"))
		case !s.keeps(r.From):
			problems.add("rename."+r.From, refuse(fmt.Sprintf("the column %s is renamed but not kept", r.From),
				"keep it, under its name at the source, or remove the rename"))
		}
		renamed = append(renamed, r.From)
		checkNew("rename."+r.From, r.To)
	}
	for i, c := range s.Compute {
		checkNew(fmt.Sprintf("compute.%d.name", i), c.Name)
	}
}

func (s Spec) keeps(column string) bool {
	return !sqltoken.HasName(s.Drop, column) && (len(s.Columns) == 0 || sqltoken.HasName(s.Columns, column))
}

// Fingerprint differs between transforms that may give different rows. Targets
// store it, so what goes into it must never change. That of nil is "".
func (t *Transform) Fingerprint() string {
	if t == nil {
		return ""
	}
	var lines []string
	note := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for i, name := range t.spec.Columns {
		note("keep %d %x", i, strings.ToLower(name))
	}
	for _, name := range t.spec.Drop {
		note("drop %x", strings.ToLower(name))
	}
	for _, r := range t.spec.Rename {
		note("rename %x %x", strings.ToLower(r.From), r.To)
	}
	for i, c := range t.computed {
		note("compute %d %x %x %t %x", i, c.name, c.sqlType.text, c.sqlType.notNull, c.expression.tokens)
	}
	if t.filter != nil {
		note("filter %x", t.filter.tokens)
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:16])
}
