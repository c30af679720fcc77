package schema

import (
	"strings"

	"syncer/change"
	"syncer/internal/sqltoken"
)

// String returns a CREATE TABLE statement that Parse reads back.
func (t *Table) String() string { return "CREATE TABLE " + sqltoken.Quote(t.Name) + " " + t.Body() }

// MarshalText returns what String does.
func (t *Table) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText is Parse.
func (t *Table) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*t = *parsed
	}
	return err
}

// Body returns what follows the table's name in CREATE TABLE. It leaves nothing
// to the defaults of the server or database that it is run on.
func (t *Table) Body() string {
	var items []string
	for _, c := range t.Columns {
		items = append(items, c.String())
	}
	for _, x := range t.Indexes {
		items = append(items, x.String())
	}
	for _, k := range t.ForeignKeys {
		items = append(items, "CONSTRAINT "+sqltoken.Quote(k.Name)+" "+k.Definition)
	}
	for _, c := range t.Checks {
		items = append(items, c.String())
	}
	tail := []string{prefixed("ENGINE=", t.Engine), defaultCollation(t.Collation)}
	for _, o := range t.Options {
		tail = append(tail, o.String())
	}
	return "(\n  " + strings.Join(items, ",\n  ") + "\n) " + words(append(tail, t.Partitioning)...)
}

func defaultCollation(collation string) string {
	return when(collation != "", "DEFAULT CHARSET="+charsetOf(collation)+" COLLATE="+collation)
}

func (c Column) String() string {
	generation, null := "GENERATED ALWAYS AS "+c.Expression+" VIRTUAL", "NULL"
	if c.Stored {
		generation = "GENERATED ALWAYS AS " + c.Expression + " STORED"
	}
	if c.NotNull {
		null = "NOT NULL"
	}
	if c.DefaultsToInstant() {
		c.Default = strings.TrimSuffix(c.Default, "'") + inUTC
	}
	return words(sqltoken.Quote(c.Name), string(c.Type), prefixed("CHARACTER SET ", c.Charset), prefixed("COLLATE ", c.Collation),
		when(c.Generated, generation), null, prefixed("SRID ", c.SRID), prefixed("DEFAULT ", c.Default),
		prefixed("ON UPDATE ", c.OnUpdate), when(c.AutoIncrement, "AUTO_INCREMENT"), c.Attributes)
}

// inUTC ends a TIMESTAMP literal so that it means the same in every session.
const inUTC = "+00:00'"

// DefaultsToInstant reports whether the column's default is a fixed point in
// time, which a statement spells in its session's time zone.
func (c *Column) DefaultsToInstant() bool {
	return c.Type.Kind() == change.Timestamp && strings.HasPrefix(c.Default, "'") && !strings.HasPrefix(c.Default, "'0000")
}

func (x Index) String() string {
	head := words(when(x.Unique, "UNIQUE"), x.Class, "KEY", sqltoken.Quote(x.Name))
	if x.Name == primary {
		head = "PRIMARY KEY"
	}
	return words(head, "("+strings.Join(x.Parts, ",")+")", x.Options, when(x.Invisible, "INVISIBLE"))
}

func (c Check) String() string { return "CONSTRAINT " + sqltoken.Quote(c.Name) + " " + c.Definition }

func (o Option) String() string { return o.Name + "=" + o.Value }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func prefixed(prefix, text string) string { return when(text != "", prefix+text) }

// words joins the parts that are not empty.
func words(parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		b.WriteString(prefixed(when(b.Len() > 0, " "), part))
	}
	return b.String()
}
