package mysqlrow

import (
	"bytes"
	"fmt"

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
	copied := 0
	for leaf := range mysqljson.TypedLeaves(v) {
		outline = append(append(outline, text[copied:leaf.Offset]...), '0')
		copied = leaf.Offset + len(leaf.Token)
		settings = appendQuoted(append(settings, ','), leaf.Path)
		settings = appendLeaf(append(settings, ','), leaf)
	}
	dst = appendString(append(dst, "JSON_SET("...), sessionCharset, append(outline, text[copied:]...))
	return append(append(dst, settings...), ')')
}

// appendLeaf appends an expression of the leaf's SQL type.
func appendLeaf(dst []byte, leaf mysqljson.Leaf) []byte {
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
		return appendQuoted(append(dst, "TIME"...), token)
	case mysqljson.DateTime:
		return appendQuoted(append(dst, "TIMESTAMP"...), token)
	case mysqljson.Timestamp:
		return appendColumnValue(dst, "TIMESTAMP(6)", leaf.Token)
	case mysqljson.Opaque:
		_, payload := leaf.Opaque()
		return appendString(dst, "binary", payload)
	case mysqljson.Int, mysqljson.Plain:
	}
	return append(dst, token...)
}

// appendColumnValue appends an expression of a type that only columns have.
func appendColumnValue(dst []byte, columnType string, json []byte) []byte {
	dst = appendQuoted(append(dst, "(SELECT v FROM JSON_TABLE("...), json)
	return fmt.Appendf(dst, ",'$' COLUMNS(v %s PATH '$' ERROR ON ERROR)) j)", columnType)
}
