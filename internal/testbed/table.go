package testbed

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Table is one physical table on a server.
type Table struct {
	Server         *MySQL
	Database, Name string
}

// String returns the table's qualified, quoted name.
func (t Table) String() string { return quote(t.Database) + "." + quote(t.Name) }

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// A probe is an expression that shows a column's value, or a part of it that the plain value hides.
type probe struct{ name, expression string }

// probes covers the named columns, or every column, invisible ones too, if none is named.
func (t Table) probes(ctx context.Context, only []string) ([]probe, error) {
	rows, err := t.Server.admin.QueryContext(ctx, `SELECT column_name, data_type FROM information_schema.columns
		WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`, t.Database, t.Name)
	if err != nil {
		return nil, fmt.Errorf("describe %s: %w", t, err)
	}
	defer rows.Close()
	var probes []probe
	columns := 0
	for rows.Next() {
		var name, dataType string
		if err := rows.Scan(&name, &dataType); err != nil {
			return nil, err
		}
		if len(only) == 0 || slices.Contains(only, name) {
			probes = append(probes, columnProbes(name, dataType)...)
			columns++
		}
	}
	if err := rows.Err(); err != nil {
		return nil, fmt.Errorf("describe %s: %w", t, err)
	}
	if columns == 0 || columns < len(only) {
		return nil, fmt.Errorf("%s does not exist, or lacks one of the columns %q", t, only)
	}
	return probes, nil
}

func columnProbes(name, dataType string) []probe {
	column := "t." + quote(name)
	switch dataType {
	case "float", "double": // A FLOAT prints as six digits; widened, it prints exactly.
		return []probe{{name, "CAST(" + column + " AS DOUBLE)"}}
	case "bit":
		return []probe{{name, column + " + 0"}}
	case "enum", "set": // The invalid member prints like a member named ''.
		return []probe{{name, column}, {name + " (number)", column + " + 0"}}
	case "json": // A date prints like a string, and a decimal like a double.
		types := func(path string) string {
			return "(SELECT JSON_ARRAYAGG(JSON_TYPE(v)) FROM JSON_TABLE(" + column + ", '" + path + "' COLUMNS (v JSON PATH '$')) leaves)"
		}
		return []probe{{name, column}, {name + " (type)", "JSON_TYPE(" + column + ")"},
			{name + " (member types)", types("$**.*")}, {name + " (element types)", types("$**[*]")}}
	default:
		return []probe{{name, column}}
	}
}

// scan calls each with every row. A Row is valid only during the call.
func (t Table) scan(ctx context.Context, probes []probe, where string, each func(Row)) error {
	conn, err := t.Server.admin.Conn(ctx)
	if err != nil {
		return fmt.Errorf("read %s: %w", t, err)
	}
	defer Discard(conn)
	if _, err := conn.ExecContext(ctx, "SET character_set_results = binary"); err != nil {
		return fmt.Errorf("read %s: %w", t, err)
	}

	row := Row{probes: probes, values: make([]sql.RawBytes, len(probes))}
	expressions, into := make([]string, len(probes)), make([]any, len(probes))
	for i, p := range probes {
		expressions[i], into[i] = p.expression, &row.values[i]
	}
	query := "SELECT " + strings.Join(expressions, ", ") + " FROM " + t.String() + " t"
	if where != "" {
		query += " WHERE " + where
	}
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return fmt.Errorf("read %s: %w", t, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return fmt.Errorf("read %s: %w", t, err)
		}
		each(row)
	}
	if err := rows.Err(); err != nil {
		return fmt.Errorf("read %s: %w", t, err)
	}
	return nil
}

// Discard closes a connection rather than hand its session's state back to the pool.
func Discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}

// Row is one row as the comparer read it.
type Row struct {
	probes []probe
	values []sql.RawBytes
}

// Text returns a column's value: a number's digits, or a string's own bytes.
// NULL is empty. It panics if no such column is being compared.
func (r Row) Text(column string) string {
	i := slices.IndexFunc(r.probes, func(p probe) bool { return p.name == column })
	if i < 0 {
		panic("column " + column + " is not among those compared")
	}
	return string(r.values[i])
}

// Mod places a row by the non-negative remainder of an integer column.
func Mod(column string, shards int) func(Row) int {
	n := int64(shards)
	return func(r Row) int {
		text := r.Text(column)
		if key, err := strconv.ParseInt(text, 10, 64); err == nil {
			return int((key%n + n) % n)
		}
		key, ok := new(big.Int).SetString(text, 10)
		if !ok {
			return -1
		}
		return int(key.Mod(key, big.NewInt(n)).Int64())
	}
}

// appendTo appends bytes that two rows share only if they are the same.
func (r Row) appendTo(dst []byte) []byte {
	for _, value := range r.values {
		if value == nil {
			dst = append(dst, 0)
			continue
		}
		dst = append(binary.AppendUvarint(dst, uint64(len(value))+1), value...)
	}
	return dst
}

// String spells the row for a failure message, with long values cut short.
func (r Row) String() string {
	parts := make([]string, len(r.values))
	for i, value := range r.values {
		switch name := r.probes[i].name; {
		case value == nil:
			parts[i] = name + "=NULL"
		case len(value) > 120:
			parts[i] = fmt.Sprintf("%s=%q… (%d bytes)", name, value[:120], len(value))
		default:
			parts[i] = fmt.Sprintf("%s=%q", name, value)
		}
	}
	return strings.Join(parts, " ")
}
