package mysqlrow

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"syncer/change"
	"syncer/source"
)

// MaxKeys is how many keys to give AppendKeyMatch at once. The session lifts
// range_optimizer_max_mem_size, above which the server would scan the table,
// so this is what bounds the server's memory for planning a statement.
const MaxKeys = source.LookupAtOnce

// AppendKeyMatch appends a condition that holds for the rows with the given
// keys and that the server answers from the index. Keys are equal as in the
// index: text by its column's collation.
func AppendKeyMatch(dst []byte, shape *change.Table, keys []change.Row) []byte {
	if len(keys) == 0 {
		return append(dst, "FALSE"...)
	}
	if len(keys) == 1 || !listable(shape) {
		return appendAlternatives(dst, shape, keys)
	}
	// One column needs no parentheses, which makes the list quicker to parse.
	opening, closing := "(", ")"
	if len(shape.Key) == 1 {
		opening, closing = "", ""
	}
	dst = append(dst, opening...)
	for i, column := range shape.Key {
		dst = appendName(separate(dst, i, ","), shape.Columns[column].Name)
	}
	dst = append(append(dst, closing...), " IN ("...)
	for n, key := range keys {
		dst = append(separate(dst, n, ","), opening...)
		for i, column := range shape.Key {
			var v change.Value
			v, key = key.Next()
			dst = appendComparand(separate(dst, i, ","), &shape.Columns[column], v)
		}
		dst = append(dst, closing...)
	}
	return append(dst, ')')
}

// listable reports whether IN, which is the quickest form, compares the key exactly.
func listable(shape *change.Table) bool {
	return !slices.ContainsFunc(shape.Key, func(i int) bool {
		kind := shape.Columns[i].Kind
		// In a list of rows the server compares an ENUM's label, not its position.
		return kind == change.Set || kind == change.Float || kind == change.Enum && len(shape.Key) > 1
	})
}

func appendAlternatives(dst []byte, shape *change.Table, keys []change.Row) []byte {
	dst = append(dst, '(')
	for n, key := range keys {
		dst = separate(dst, n, " OR ")
		for i, column := range shape.Key {
			var v change.Value
			v, key = key.Next()
			dst = appendEqual(separate(dst, i, " AND "), &shape.Columns[column], v)
		}
	}
	return append(dst, ')')
}

func appendEqual(dst []byte, c *change.Column, v change.Value) []byte {
	switch c.Kind {
	case change.Float:
		return appendFloatComparison(dst, c, "=", v)
	case change.Enum:
		// After a plain "= 3" the server would sort for an ORDER BY of this column.
		return fmt.Appendf(appendName(dst, c.Name), " IN (%s,%[1]s)", v)
	case change.Set:
		// The server compares a SET with a number as a signed integer turned into a
		// double. That finds the place in the index, but only the CAST is exact.
		mask, _ := strconv.ParseUint(string(v), 10, 64)
		return fmt.Appendf(dst, "%s IN (%d,%[2]d) AND CAST(%[1]s AS UNSIGNED)=%[3]s", appendName(nil, c.Name), int64(mask), v)
	default:
		return appendComparand(append(appendName(dst, c.Name), '='), c, v)
	}
}

// appendFloatComparison compares the widened value, and lets the index find the
// neighbourhood. A FLOAT(M,D) can hold a value just outside its declared range,
// and a plain comparison with that value is decided without looking at any row.
func appendFloatComparison(dst []byte, c *change.Column, operator string, v change.Value) []byte {
	f, _ := strconv.ParseFloat(string(v), 64)
	margin := math.Abs(f) * 1e-6
	dst = fmt.Appendf(dst, "CAST(%s AS DOUBLE)%s%s", appendName(nil, c.Name), operator, v)
	if operator != "<" {
		dst = change.AppendFloat(append(appendName(append(dst, " AND "...), c.Name), ">="...), f-margin)
	}
	if operator != ">" {
		dst = change.AppendFloat(append(appendName(append(dst, " AND "...), c.Name), "<="...), f+margin)
	}
	return dst
}

// appendComparand appends v as a constant that a column like c is compared with.
func appendComparand(dst []byte, c *change.Column, v change.Value) []byte {
	switch {
	case v != nil && c.Kind == change.Time:
		return appendQuoted(append(dst, "TIME"...), v)
	case v != nil && c.Kind == change.Text:
		// Only a literal, however long, gives way to the column's collation.
		return appendIntroduced(dst, c.Charset, v)
	default:
		return AppendLiteral(dst, c, v)
	}
}

// separate appends the separator before every item of a list but the first.
func separate(dst []byte, item int, separator string) []byte {
	if item == 0 {
		return dst
	}
	return append(dst, separator...)
}
