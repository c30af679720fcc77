package mysqlrow

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
	"syncer/internal/mysqljson"
)

// appendJSON appends a document's text, with a JSON_SET around it if some
// leaves have to be put in as SQL values to keep their types.
func appendJSON(dst []byte, v change.Value) []byte {
	text := v.JSONText()
	if len(text) == len(v) {
		return appendString(dst, sessionCharset, text)
	}
	var outline, settings []byte
	var columns leafColumns
	copied := 0
	for leaf := range mysqljson.TypedLeaves(v) {
		outline = append(append(outline, text[copied:leaf.Offset]...), '0')
		copied = leaf.Offset + len(leaf.Token)
		settings = appendQuoted(append(settings, ','), leaf.Path)
		settings = appendLeaf(append(settings, ','), leaf, &columns)
	}
	document := appendString(nil, sessionCharset, append(outline, text[copied:]...))
	if len(columns) == 0 {
		return fmt.Appendf(dst, "JSON_SET(%s%s)", document, settings)
	}
	return append(columns.appendTables(fmt.Appendf(dst, "(SELECT JSON_SET(%s%s) FROM ", document, settings)), ')')
}

// appendLeaf appends an expression of the leaf's SQL type.
func appendLeaf(dst []byte, leaf mysqljson.Leaf, columns *leafColumns) []byte {
	token := bytes.Trim(leaf.Token, `"`)
	switch leaf.Type {
	case mysqljson.Uint:
		return fmt.Appendf(dst, "CAST(%s AS UNSIGNED)", token)
	case mysqljson.Double:
		if dst = append(dst, token...); bytes.IndexByte(token, 'e') < 0 {
			dst = append(dst, "e0"...)
		}
		return dst
	case mysqljson.Decimal:
		// Without a point, a literal that fits 64 bits would be an integer.
		if digits := len(bytes.TrimPrefix(token, []byte("-"))); digits <= 20 && bytes.IndexByte(token, '.') < 0 {
			return fmt.Appendf(dst, "CAST(%s AS DECIMAL(%d))", token, digits)
		}
	case mysqljson.Date:
		return appendQuoted(append(dst, "DATE"...), token)
	case mysqljson.Time:
		return appendTimeLeaf(dst, token)
	case mysqljson.DateTime:
		return appendQuoted(append(dst, "TIMESTAMP"...), token)
	case mysqljson.Timestamp:
		return columns.add(dst, "TIMESTAMP(6)", appendQuoted(nil, token))
	case mysqljson.Opaque:
		return appendOpaqueLeaf(dst, leaf, columns)
	case mysqljson.Int, mysqljson.Plain:
	}
	return append(dst, token...)
}

// appendTimeLeaf makes up for a fault of MySQL 8, which on putting a TIME into
// JSON counts every 32 hours as 24. The expression tries the server out, and
// gives a faulty one the time that it will turn into the right one.
func appendTimeLeaf(dst, token []byte) []byte {
	const lastWholeDay = 25 // 26 days of 32 hours, and a few more, are beyond TIME's range
	unsigned := bytes.TrimPrefix(token, []byte("-"))
	digits, rest, _ := bytes.Cut(unsigned, []byte(":"))
	hours, _ := strconv.Atoi(string(digits))
	if hours < 32 {
		return appendQuoted(append(dst, "TIME"...), token)
	}
	dst = appendQuoted(append(dst, `IF(CAST(TIME'32:00:00' AS JSON) LIKE '"32%',TIME`...), token)
	days := min(hours/24, lastWholeDay)
	if hours -= 24 * days; hours >= 32 {
		return append(appendFailure(append(dst, ",CAST("...), "this server cannot hold a TIME of over 631 hours in JSON"), " AS TIME))"...)
	}
	sign := token[:len(token)-len(unsigned)]
	return append(appendQuoted(append(dst, ",TIME"...), fmt.Appendf(nil, "%s%d:%s", sign, 32*days+hours, rest)), ')')
}

var blobTypes = map[byte]string{
	mysql.MYSQL_TYPE_TINY_BLOB: "TINYBLOB", mysql.MYSQL_TYPE_BLOB: "BLOB",
	mysql.MYSQL_TYPE_MEDIUM_BLOB: "MEDIUMBLOB", mysql.MYSQL_TYPE_LONG_BLOB: "LONGBLOB",
}

// appendOpaqueLeaf restores bytes together with the column type they came from,
// which is part of the document's text.
func appendOpaqueLeaf(dst []byte, leaf mysqljson.Leaf, columns *leafColumns) []byte {
	columnType, payload, err := leaf.Opaque()
	if err != nil {
		return appendFailure(dst, "a binary value in JSON is not in base64")
	}
	value := appendIntroduced(nil, "binary", payload) // only a literal has the type VARCHAR
	switch columnType {
	case mysql.MYSQL_TYPE_VARCHAR:
		return append(dst, value...)
	case mysql.MYSQL_TYPE_BIT:
		return columns.add(dst, fmt.Sprintf("BIT(%d)", 8*len(payload)), new(big.Int).SetBytes(payload).Append(nil, 10))
	case mysql.MYSQL_TYPE_STRING:
		return columns.add(dst, fmt.Sprintf("BINARY(%d)", len(payload)), value)
	}
	if name, ok := blobTypes[columnType]; ok {
		return columns.add(dst, name, value)
	}
	return appendFailure(dst, fmt.Sprintf("SQL cannot write a JSON value of column type %d", columnType))
}

// leafColumns passes values through the columns of one-row tables, to give them
// types that no literal or CAST has. The server sets a megabyte aside for each
// table, so the leaves of a document share them.
type leafColumns []leafColumn

type leafColumn struct {
	sqlType string
	value   []byte
}

const columnsPerTable = 1000

// add makes a column for value, and appends its name.
func (l *leafColumns) add(dst []byte, sqlType string, value []byte) []byte {
	n := len(*l)
	*l = append(*l, leafColumn{sqlType, value})
	return fmt.Appendf(dst, "j%d.v%d", n/columnsPerTable, n%columnsPerTable)
}

func (l *leafColumns) appendTables(dst []byte) []byte {
	for n, table := range slices.Collect(slices.Chunk(*l, columnsPerTable)) {
		var values, definitions []byte
		for i, c := range table {
			values = append(separate(values, i, ","), c.value...)
			definitions = fmt.Appendf(separate(definitions, i, ","), "v%d %s PATH '$[%[1]d]' ERROR ON ERROR", i, c.sqlType)
		}
		dst = fmt.Appendf(separate(dst, n, ","), "JSON_TABLE(JSON_ARRAY(%s),'$' COLUMNS(%s)) j%d", values, definitions, n)
	}
	return dst
}
