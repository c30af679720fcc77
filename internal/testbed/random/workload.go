package random

import (
	"fmt"
	"strings"
)

// Transaction returns the statements of a transaction over the tables, from
// BEGIN to COMMIT or ROLLBACK. They succeed whatever the tables hold.
func (g *Generator) Transaction(tables []*Table) []string {
	statements := []string{"BEGIN"}
	for range pick(g, 1, 1, 3, 10) {
		statements = append(statements, pick(g, tables...).change()...)
	}
	if g.oneIn(20) {
		return append(statements, "ROLLBACK")
	}
	return append(statements, "COMMIT")
}

func (t *Table) change() []string {
	g := t.g
	switch g.IntN(9) {
	case 0, 1:
		return []string{t.Insert(1 + g.IntN(6))}
	case 2: // removes every row that shares a key or a unique value with a new one
		return []string{"REPLACE" + t.values(1+g.IntN(3))}
	case 3:
		return []string{t.update(pick(g, t.key...), pick(g, t.columns...))}
	case 4: // moves rows to another shard
		return []string{t.update(t.columns[0])}
	case 5:
		return []string{"DELETE FROM " + quote(t.Name) + t.someRows()}
	case 6:
		if t.slots {
			return t.swapSlots()
		}
	case 7:
		// Under most collations the key stays the same to the index, and changes as bytes.
		if k := pick(g, t.key...); strings.Contains(k.SQL, "CHAR(") {
			return []string{fmt.Sprintf("UPDATE IGNORE %[1]s SET %[2]s = %[3]s(%[2]s)%[4]s", quote(t.Name), quote(k.name), pick(g, "UPPER", "LOWER"), t.someRows())}
		}
	}
	return []string{t.update(pick(g, t.columns...), pick(g, t.columns...))}
}

// Insert returns a statement that adds so many rows, less those whose keys are taken.
func (t *Table) Insert(rows int) string { return "INSERT IGNORE" + t.values(rows) }

func (t *Table) values(rows int) string {
	names, tuples := make([]string, len(t.columns)), make([]string, rows)
	for i, c := range t.columns {
		names[i] = quote(c.name)
	}
	for n := range tuples {
		values := make([]string, len(t.columns))
		for i, c := range t.columns {
			values[i] = t.value(c)
		}
		tuples[n] = "(" + strings.Join(values, ",") + ")"
	}
	return fmt.Sprintf(" INTO %s (%s) VALUES %s", quote(t.Name), strings.Join(names, ","), strings.Join(tuples, ","))
}

func (t *Table) value(c column) string {
	if c.nullable && t.g.oneIn(8) {
		return "NULL"
	}
	return c.Value()
}

func (t *Table) update(columns ...column) string {
	settings := make([]string, len(columns))
	for i, c := range columns {
		settings[i] = quote(c.name) + " = " + t.value(c)
	}
	return "UPDATE IGNORE " + quote(t.Name) + " SET " + strings.Join(settings, ", ") + t.someRows()
}

func (t *Table) someRows() string {
	return fmt.Sprintf(" WHERE tag >= %d ORDER BY tag LIMIT %d", t.g.IntN(tags), pick(t.g, 1, 1, 4))
}

// swapSlots has two rows trade their unique values, by way of one that no row keeps.
func (t *Table) swapSlots() []string {
	table := quote(t.Name)
	choose := func() string {
		return fmt.Sprintf("(SELECT MIN(slot) FROM %s WHERE tag >= %d)", table, t.g.IntN(tags))
	}
	return []string{
		"SET @a = " + choose() + ", @b = " + choose(),
		"UPDATE " + table + " SET slot = -1 WHERE slot = @a AND @a <> @b",
		"UPDATE " + table + " SET slot = @a WHERE slot = @b AND @a <> @b",
		"UPDATE " + table + " SET slot = @b WHERE slot = -1",
	}
}
