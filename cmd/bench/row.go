package main

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"syncer/internal/testbed"
)

// A row is one row of a query, which can spell itself for LOAD DATA and for a statement.
type row struct {
	columns []column
	values  []sql.RawBytes
}

type column struct {
	name           string
	number, binary bool
}

// scan calls each with every row of a query. A row's values are valid only during the call.
func scan(ctx context.Context, server *testbed.MySQL, query string, each func(row) error) error {
	rows, err := server.Admin().QueryContext(ctx, query)
	if err != nil {
		return fmt.Errorf("%.100q: %w", query, err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	r, into := row{values: make([]sql.RawBytes, len(types))}, make([]any, len(types))
	for i, t := range types {
		is := func(suffix string) bool { return strings.HasSuffix(t.DatabaseTypeName(), suffix) }
		r.columns = append(r.columns, column{name: t.Name(), number: is("INT") || is("DECIMAL") || is("DOUBLE"), binary: is("BLOB") || is("BINARY")})
		into[i] = &r.values[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := each(r); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (r row) slice(from, to int) row { return row{r.columns[from:to], r.values[from:to]} }

// appendLine appends the row in LOAD DATA's default format.
func (r row) appendLine(dst []byte) []byte {
	for _, value := range r.values {
		if value == nil {
			dst = append(dst, `\N`...)
		}
		dst = append(appendEscaped(dst, value), '\t')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

// appendTuple appends the row's literals in parentheses.
func (r row) appendTuple(dst []byte) []byte {
	dst = append(dst, '(')
	for i, value := range r.values {
		switch {
		case value == nil:
			dst = append(dst, "NULL"...)
		case r.columns[i].number:
			dst = append(dst, value...)
		case r.columns[i].binary:
			dst = append(dst, "_binary"...)
			fallthrough
		default:
			dst = append(appendEscaped(append(dst, '\''), value), '\'')
		}
		dst = append(dst, ',')
	}
	dst[len(dst)-1] = ')'
	return dst
}

// escapes mean the same in a file and in a literal.
var escapes = [256]byte{0: '0', '\t': 't', '\n': 'n', '\'': '\'', '\\': '\\'}

func appendEscaped(dst, value []byte) []byte {
	for _, b := range value {
		if escapes[b] != 0 {
			dst, b = append(dst, '\\'), escapes[b]
		}
		dst = append(dst, b)
	}
	return dst
}
