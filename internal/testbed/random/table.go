package random

import (
	"fmt"
	"slices"
	"strings"
)

// ShardKey is an INT NOT NULL column that every Table has.
const ShardKey = "owner"

// tags is how many values the column tag takes. Statements choose rows by it,
// so the workload need not know what a table holds.
const tags = 60

// Table is a random table. Besides its random columns it has the ShardKey, a
// tag, and in half of the cases a unique slot that rows trade with each other.
type Table struct {
	Name   string
	Create string

	g       *Generator
	columns []column // those that statements may write
	key     []column
	slots   bool
}

type column struct {
	name string
	Type
	nullable bool
}

// Table makes up a table with a usable key.
func (g *Generator) Table(name string) *Table {
	t := &Table{Name: name, g: g, slots: g.oneIn(2)}
	number := func(below int) Type { return Type{"INT", func() string { return fmt.Sprint(g.IntN(below)) }, Whole} }
	t.columns = []column{{ShardKey, number(1000), false}, {"tag", number(tags), false}}
	for i := range pick(g, 1, 1, 2, 3) {
		t.key = append(t.key, column{fmt.Sprint("k", i), g.indexableType(), false})
	}
	t.columns = append(t.columns, t.key...)
	if g.oneIn(3) {
		t.key = slices.Insert(t.key, g.IntN(len(t.key)+1), t.columns[0])
	}
	for i := range 1 + g.IntN(8) {
		name := fmt.Sprint(pick(g, "c", "select ", "é`", "a.b'"), i)
		t.columns = append(t.columns, column{name, g.Type(), !g.oneIn(4)})
	}

	primary := !g.oneIn(4)
	indexes := []string{"KEY (tag)", "UNIQUE KEY identity " + g.indexParts(t.key, false)}
	if primary || slices.ContainsFunc(t.key, func(c column) bool { return c.Indexed == PrefixOnly }) {
		indexes[1] = "PRIMARY KEY " + g.indexParts(t.key, true)
	}
	if t.slots {
		t.columns = append(t.columns, column{"slot", number(100000), true})
		indexes = append(indexes, "UNIQUE KEY (slot)")
	}
	if g.oneIn(3) {
		code := column{"code", g.indexableType(), true}
		indexes = append(indexes, "UNIQUE KEY "+g.indexParts([]column{t.columns[1], code}, true))
		t.columns = append(t.columns, code)
	}
	t.Create = fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", quote(name), strings.Join(append(t.definitions(), indexes...), ",\n  "))
	return t
}

func (g *Generator) indexableType() Type {
	for {
		if t := g.Type(); t.Indexed != Never {
			return t
		}
	}
}

func (g *Generator) indexParts(columns []column, prefixes bool) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = quote(c.name)
		if c.Indexed == PrefixOnly || prefixes && c.Indexed == WholeOrPrefix && g.oneIn(4) {
			parts[i] += fmt.Sprintf("(%d)", 2+g.IntN(4))
		}
		parts[i] += pick(g, "", "", "", " DESC")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// definitions spells the columns in random order, with generated ones among them.
func (t *Table) definitions() []string {
	var list []string
	for _, c := range t.columns {
		definition := quote(c.name) + " " + c.SQL + " NOT NULL"
		if c.nullable {
			definition = quote(c.name) + " " + c.SQL + " NULL"
		}
		if c.name != "tag" && t.g.oneIn(10) {
			definition += " INVISIBLE"
		}
		list = append(list, definition)
	}
	for _, generated := range []string{"twice BIGINT AS (tag * 2) VIRTUAL", "label VARCHAR(20) AS (CONCAT('#', owner)) STORED"} {
		if t.g.oneIn(4) {
			list = append(list, generated)
		}
	}
	t.g.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
