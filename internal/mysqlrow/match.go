package mysqlrow

import (
	"slices"
	"strconv"

	"syncer/change"
)

// MaxKeys is how many keys to give AppendKeyMatch at once. The session lifts
// range_optimizer_max_mem_size, above which the server would scan the table,
// so this is what bounds the server's memory for planning a statement.
const MaxKeys = 1000

// AppendKeyMatch appends a condition that holds for the rows with the given
// keys and that the server answers from the index. Keys are equal as in the
// index: text by its column's collation.
func AppendKeyMatch(dst []byte, shape *change.Table, keys []change.Row) []byte {
	hasSet := slices.ContainsFunc(shape.Key, func(i int) bool { return shape.Columns[i].Kind == change.Set })
	if len(keys) == 0 {
		return append(dst, "FALSE"...)
	}
	if hasSet || len(keys) == 1 {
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
	dst = append(appendName(dst, c.Name), '=')
	if c.Kind != change.Set {
		return appendComparand(dst, c, v)
	}
	// The server compares a SET with a number as a signed integer turned into a
	// double. That finds the place in the index, but only the CAST is exact.
	mask, _ := strconv.ParseUint(string(v), 10, 64)
	dst = appendName(append(strconv.AppendInt(dst, int64(mask), 10), " AND CAST("...), c.Name)
	return append(append(dst, " AS UNSIGNED)="...), v...)
}

// appendComparand appends v as a constant that a column like c is compared with.
func appendComparand(dst []byte, c *change.Column, v change.Value) []byte {
	if c.Kind == change.Time {
		dst = append(dst, "TIME"...)
	}
	return AppendLiteral(dst, c, v)
}

// separate appends the separator before every item of a list but the first.
func separate(dst []byte, item int, separator string) []byte {
	if item == 0 {
		return dst
	}
	return append(dst, separator...)
}
