package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"syncer/internal/sqltoken"
)

// Parse reads the output of SHOW CREATE TABLE, taken with quoted names and an
// empty sql_mode, or of Table.String.
func Parse(showCreateTable string) (*Table, error) {
	showCreateTable = inUTF8(showCreateTable)
	tokens := sqltoken.Split(showCreateTable, 0)
	if !tokens.Accept("CREATE TABLE", "CREATE TEMPORARY TABLE") {
		return nil, errors.New("the definition is not that of a table")
	}
	p := parser{sql: showCreateTable, table: &Table{Name: tokens.Next().Text}}
	body := tokens.Term().Inside()
	p.options(tokens.Until("PARTITION BY"))
	p.partitioning(tokens)
	for _, item := range body.List() {
		if err := p.item(item); err != nil {
			return nil, fmt.Errorf("table %s: %w", p.table.Name, err)
		}
	}
	if len(p.table.Columns) == 0 {
		return nil, fmt.Errorf("table %s: the definition has no columns", p.table.Name)
	}
	return p.table, nil
}

// inUTF8 spells in hexadecimal the literals that an expression has in another character set.
func inUTF8(sql string) string {
	if utf8.ValidString(sql) {
		return sql
	}
	for _, t := range slices.Backward(sqltoken.Split(sql, 0)) {
		if t.Kind == sqltoken.String && !utf8.ValidString(t.Text) {
			sql = fmt.Sprintf("%s 0x%X%s", sql[:t.Start], t.Text, sql[t.End:])
		}
	}
	return sql
}

type parser struct {
	sql   string
	table *Table
}

func (p parser) item(ts sqltoken.Tokens) error {
	switch {
	case ts.Accept("PRIMARY KEY"):
		return p.index(Index{Name: primary, Unique: true}, ts)
	case ts.Accept("UNIQUE KEY"):
		name := ts.Next().Text
		return p.index(Index{Name: name, Unique: true}, ts)
	case ts.Begins("KEY", "FULLTEXT KEY", "SPATIAL KEY"):
		class := strings.ToUpper(ts.Until("KEY").Text(p.sql))
		ts.Next()
		name := ts.Next().Text
		return p.index(Index{Name: name, Class: class}, ts)
	case ts.Accept("CONSTRAINT"):
		name := ts.Next().Text
		p.constraint(name, ts)
		return nil
	default:
		return p.column(ts)
	}
}

func (p parser) column(ts sqltoken.Tokens) error {
	c := Column{Name: ts.Next().Text}
	if p.table.Column(c.Name) != nil || c.Name == "" {
		return fmt.Errorf("a second column is named %q, or one has no name", c.Name)
	}
	whole := ts
	ts.Next()
	if ts.Begins("(") {
		ts.Term()
	}
	ts.Accept("unsigned")
	ts.Accept("zerofill")
	c.Type = Type(whole[:len(whole)-len(ts)].Text(p.sql)).withoutWidth()
	if c.Type.Kind() == 0 {
		return fmt.Errorf("column %s has the unknown type %q", c.Name, c.Type)
	}
	var others sqltoken.Tokens
	for len(ts) > 0 {
		if !p.attribute(&c, &ts) {
			others = append(others, ts.Term()...)
		}
	}
	if text, ok := strings.CutSuffix(c.Default, inUTC); ok && c.DefaultsToInstant() {
		c.Default = text + "'"
	}
	c.Attributes = others.Text(p.sql)
	if c.Type.hasCharset() {
		c.Collation = resolveCollation(c.Charset, c.Collation, p.table.Collation)
	}
	c.Charset = charsetOf(c.Collation)
	p.table.Columns = append(p.table.Columns, c)
	return nil
}

// afterDefault lists what can follow the value of DEFAULT or ON UPDATE.
var afterDefault = []string{
	"ON UPDATE", "AUTO_INCREMENT", "INVISIBLE", "COMMENT", "STORAGE", "COLUMN_FORMAT", "SRID", "NOT SECONDARY",
	"ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE",
}

func (p parser) attribute(c *Column, ts *sqltoken.Tokens) bool {
	switch {
	case ts.Accept("CHARACTER SET"):
		c.Charset = ts.Next().Text
	case ts.Accept("COLLATE"):
		c.Collation = ts.Next().Text
	case ts.Accept("GENERATED ALWAYS AS"):
		c.Generated, c.Expression = true, ts.Term().Text(p.sql)
		c.Stored = ts.Next().Is("STORED")
	case ts.Accept("NOT NULL"):
		c.NotNull = true
	case ts.Accept("NULL", "DEFAULT NULL"):
	case ts.Accept("DEFAULT"):
		c.Default = ts.Until(afterDefault...).Text(p.sql)
	case ts.Accept("ON UPDATE"):
		c.OnUpdate = ts.Until(afterDefault...).Text(p.sql)
	case ts.Accept("AUTO_INCREMENT"):
		c.AutoIncrement = true
	case ts.Accept("SRID"):
		c.SRID = ts.Next().Text
	default:
		return false
	}
	return true
}

func (p parser) index(x Index, ts sqltoken.Tokens) error {
	for _, part := range ts.Term().Inside().List() {
		column := ""
		if !part.Begins("(") {
			c := p.table.Column(part.Peek().Text)
			if c == nil {
				return fmt.Errorf("index %s names the unknown column %q", x.Name, part.Peek().Text)
			}
			column = c.Name
		}
		x.Columns, x.Parts = append(x.Columns, column), append(x.Parts, part.Text(p.sql))
	}
	if p.table.Index(x.Name) != nil {
		return fmt.Errorf("a second index is named %q", x.Name)
	}
	x.Options = ts.Until("INVISIBLE").Text(p.sql)
	x.Invisible = ts.Accept("INVISIBLE")
	x.Options = words(x.Options, ts.Text(p.sql))
	p.table.Indexes = append(p.table.Indexes, x)
	return nil
}

func (p parser) constraint(name string, ts sqltoken.Tokens) {
	definition := ts.Text(p.sql)
	if ts.Begins("CHECK") {
		p.table.Checks = append(p.table.Checks, Check{name, definition})
		return
	}
	ts.Until("CASCADE", "SET NULL", "SET DEFAULT")
	p.table.ForeignKeys = append(p.table.ForeignKeys, ForeignKey{name, definition, len(ts) > 0})
}

// portableOptions are the table options that mean the same on any server, each
// with the value that takes it back.
var portableOptions = map[string]string{
	"ROW_FORMAT": "DEFAULT", "KEY_BLOCK_SIZE": "0", "COMPRESSION": "'None'", "COMMENT": "''",
	"STATS_PERSISTENT": "DEFAULT", "STATS_AUTO_RECALC": "DEFAULT", "STATS_SAMPLE_PAGES": "DEFAULT",
}

func (p parser) options(ts sqltoken.Tokens) {
	var charset, collation string
	for len(ts) > 0 {
		name := strings.ToUpper(ts.Next().Text)
		if !ts.Accept("=") {
			continue
		}
		switch value := ts.Term().Text(p.sql); {
		case name == "ENGINE":
			p.table.Engine = value
		case name == "CHARSET":
			charset = value
		case name == "COLLATE":
			collation = value
		case portableOptions[name] != "":
			p.table.Options = append(p.table.Options, Option{name, value})
		}
	}
	p.table.Collation = resolveCollation(charset, collation, defaultCollations["utf8mb4"])
}

func (p parser) partitioning(ts sqltoken.Tokens) {
	var kept sqltoken.Tokens
	for len(ts) > 0 {
		if ts.Accept("ENGINE =", "TABLESPACE =", "DATA DIRECTORY =", "INDEX DIRECTORY =") {
			ts.Next()
		} else {
			kept = append(kept, ts.Next())
		}
	}
	p.table.Partitioning = kept.Text(p.sql)
}
