package statement

import (
	"cmp"
	"slices"
	"strings"

	"syncer/internal/sqltoken"
	"syncer/schema"
)

// Edit is the part of an ALTER or CREATE TABLE that concerns the table alone, so
// that it can be tried on another server: no foreign keys, tablespaces or algorithms.
type Edit struct {
	Moves    map[string]string // as in schema.Change
	Cascades bool              // it adds a foreign key that changes rows

	items []item
	tail  string // what follows the list of items without a comma
}

type item struct {
	text string
	// needed, if set, says whether the item applies to the table as we know it.
	// Foreign keys are not known, and neither is every index that they imply.
	needed func(*schema.Table) bool
}

// Clauses returns what follows ALTER TABLE and the name. It is empty if nothing is left to try.
func (e Edit) Clauses(def *schema.Table) string { return strings.TrimSpace(e.list(def) + " " + e.tail) }

// Body returns what follows CREATE TABLE and the name.
func (e Edit) Body() string {
	return "(" + e.list(nil) + ") " + e.tail
}

func (e Edit) list(def *schema.Table) string {
	var texts []string
	for _, item := range e.items {
		if item.text != "" && (item.needed == nil || def != nil && item.needed(def)) {
			texts = append(texts, item.text)
		}
	}
	return strings.Join(texts, ", ")
}

func (r *reader) alter() []Effect {
	e := Effect{Verb: Alter, Name: r.name()}
	var then []Effect
	for _, tokens := range r.Until(partitionClauses...).List() {
		c := r.over(tokens)
		switch {
		case c.Begins("DISCARD TABLESPACE", "IMPORT TABLESPACE"):
			then = append(then, Effect{Verb: ChangeRows, Name: e.Name})
		case c.Begins("RENAME") && !c.Begins("RENAME COLUMN", "RENAME INDEX", "RENAME KEY"):
			c.Accept("RENAME TO", "RENAME AS", "RENAME =", "RENAME")
			then = append(then, Effect{Verb: Rename, Name: e.Name, Other: c.name()})
		default:
			e.Edit.clause(c)
		}
	}
	switch {
	case r.Accept("EXCHANGE PARTITION"):
		r.Until("TABLE")
		r.Next()
		return []Effect{{Verb: ChangeRows, Name: e.Name}, {Verb: ChangeRows, Name: r.name()}}
	case r.Begins("TRUNCATE", "DISCARD", "IMPORT"):
		return []Effect{{Verb: ChangeRows, Name: e.Name}}
	case r.Begins("ANALYZE", "CHECK", "OPTIMIZE", "REBUILD", "REPAIR"):
		return nil
	case r.Begins("DROP"):
		then = append(then, Effect{Verb: ChangeRows, Name: e.Name})
	}
	if e.Edit.tail = portable(r.Tokens).Text(r.sql); !r.Begins("PARTITION BY", "REMOVE") && e.Edit.tail != "" {
		e.Edit.items = nil // Only options such as WITH VALIDATION can stand beside it.
	}
	return append([]Effect{e}, then...)
}

// partitionClauses end an ALTER TABLE. Their lists of names have commas too.
var partitionClauses = []string{
	"PARTITION BY", "REMOVE PARTITIONING", "ADD PARTITION", "DROP PARTITION", "REORGANIZE PARTITION", "COALESCE PARTITION",
	"TRUNCATE PARTITION", "EXCHANGE PARTITION", "DISCARD PARTITION", "IMPORT PARTITION",
	"ANALYZE PARTITION", "CHECK PARTITION", "OPTIMIZE PARTITION", "REBUILD PARTITION", "REPAIR PARTITION",
}

func (e *Edit) clause(c *reader) {
	whole := item{text: c.Text(c.sql)}
	switch {
	case c.Begins("DROP FOREIGN KEY", "DISABLE KEYS", "ENABLE KEYS", "FORCE", "SECONDARY_LOAD", "SECONDARY_UNLOAD"):
		return
	case c.Accept("ADD COLUMN", "ADD"):
		definitions := []sqltoken.Tokens{c.Tokens}
		if c.Begins("(") {
			definitions = c.Inside().List()
		}
		for _, definition := range definitions {
			e.define(c.over(definition), "ADD ")
		}
		return
	case c.Accept("DROP INDEX", "DROP KEY"):
		whole = dropIndex(c.Next().Text)
	case c.Accept("DROP CONSTRAINT"):
		name := c.Next().Text
		whole.needed = func(def *schema.Table) bool {
			return def.Index(name) != nil && def.Index(name).Unique ||
				slices.ContainsFunc(def.Checks, func(c schema.Check) bool { return strings.EqualFold(c.Name, name) })
		}
	case c.Begins("DROP PRIMARY KEY", "DROP CHECK", "ALTER", "RENAME INDEX", "RENAME KEY"):
	case c.Accept("DROP COLUMN", "DROP"):
		e.move(c.Next().Text, "")
	case c.Accept("RENAME COLUMN"):
		from := c.Next().Text
		c.Accept("TO")
		e.move(from, c.Next().Text)
	case c.Begins("CHANGE", "MODIFY"):
		whole.text = e.withoutReference(c)
		if c.Accept("CHANGE COLUMN", "CHANGE") {
			from := c.Next().Text
			e.move(from, c.Next().Text)
		}
	default:
		whole.text = portable(c.Tokens).Text(c.sql)
	}
	e.items = append(e.items, whole)
}

func (e *Edit) move(from, to string) {
	if strings.EqualFold(from, to) {
		return
	}
	if e.Moves == nil {
		e.Moves = map[string]string{}
	}
	e.Moves[strings.ToLower(from)] = to
}

func dropIndex(name string) item {
	return item{"DROP INDEX " + sqltoken.Quote(name), func(def *schema.Table) bool { return def.Index(name) != nil }}
}

// define takes in the definition of a column, index or constraint. Of a foreign
// key there remains the index that MySQL adds for it unless one is there.
func (e *Edit) define(c *reader, verb string) {
	text := e.withoutReference(c)
	var constraint string
	if c.Accept("CONSTRAINT") {
		constraint = c.Until("FOREIGN KEY").Peek().Text
	}
	if !c.Accept("FOREIGN KEY") {
		e.items = append(e.items, item{text: verb + text})
		return
	}
	name := cmp.Or(constraint, c.Until("(").Peek().Text)
	c.Until("(")
	if name != "" {
		name = sqltoken.Quote(name)
	}
	list := c.Term()
	covers := func(x schema.Index) bool {
		columns := list.Inside().List()
		return len(x.Columns) >= len(columns) && slices.EqualFunc(x.Columns[:len(columns)], columns,
			func(have string, want sqltoken.Tokens) bool { return strings.EqualFold(have, want.Peek().Text) })
	}
	e.items = append(e.items, item{verb + "INDEX " + name + list.Text(c.sql), func(def *schema.Table) bool {
		return !slices.ContainsFunc(def.Indexes, covers)
	}})
}

// withoutReference spells a definition without its REFERENCES clause.
func (e *Edit) withoutReference(c *reader) string {
	rest := c.Tokens
	kept := slices.Clone(rest.Until("REFERENCES"))
	reference := rest.Until("FIRST", "AFTER")
	reference.Until("CASCADE", "SET NULL", "SET DEFAULT")
	e.Cascades = e.Cascades || len(reference) > 0
	return append(kept, rest...).Text(c.sql)
}

// portable removes the options that concern one server's storage or way of working.
func portable(tokens sqltoken.Tokens) sqltoken.Tokens {
	var kept sqltoken.Tokens
	for depth := 0; len(tokens) > 0; {
		// Inside parentheses a bare word may be a column's name.
		local := []string{"TABLESPACE", "DATA DIRECTORY", "INDEX DIRECTORY"}
		if depth == 0 && !tokens.Begins("ALGORITHM = 1", "ALGORITHM = 2") {
			local = append(local, "ALGORITHM", "LOCK", "ENCRYPTION", "AUTO_INCREMENT", "AUTOEXTEND_SIZE", "SECONDARY_ENGINE")
		}
		if tokens.Accept(local...) {
			tokens.Accept("=")
			tokens.Next()
			continue
		}
		t := tokens.Next()
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
		kept = append(kept, t)
	}
	return kept
}
