package change

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// Value is one column of one row, spelled as its Kind prescribes. Nil is NULL;
// an empty value is not nil.
type Value []byte

// Equal reports whether two values of a column are the same. NULL equals only NULL.
func (v Value) Equal(other Value) bool { return bytes.Equal(v, other) && (v == nil) == (other == nil) }

// AppendMembers appends the labels that a SET value has. It is false if the value has others too.
func (v Value) AppendMembers(dst, labels []string) (members []string, known bool) {
	mask, err := strconv.ParseUint(string(v), 10, 64)
	for i, label := range labels {
		if mask>>i&1 != 0 {
			dst = append(dst, label)
		}
	}
	return dst, err == nil && mask>>len(labels) == 0
}

// AppendFloat appends the one spelling of a FLOAT or DOUBLE: the shortest that
// reads back exactly. It always has an exponent, which makes MySQL read it as a
// double and keep the sign of a negative zero.
func AppendFloat(dst []byte, f float64) []byte { return strconv.AppendFloat(dst, f, 'e', -1, 64) }

// JSONText returns the text of a JSON value. A document with leaves whose types
// that text would lose (decimals, dates, blobs) lists them after a zero byte,
// which JSON text never contains.
func (v Value) JSONText() []byte {
	text, _, _ := bytes.Cut(v, []byte{0})
	return text
}

// Describe spells a value of the given kind for people.
func (v Value) Describe(kind Kind) string {
	switch {
	case v == nil:
		return "NULL"
	case kind.Numeric():
		return string(v)
	case kind == JSON:
		return string(v.JSONText())
	case kind == Binary || kind == Geometry || !utf8.Valid(v):
		return fmt.Sprintf("x'%X'", []byte(v))
	default:
		return strconv.Quote(string(v))
	}
}
