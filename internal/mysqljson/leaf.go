// Package mysqljson gives a MySQL JSON document its one spelling, whether it is
// read from the binlog's binary form or from the text of a SELECT.
//
// The spelling is the text that MySQL prints. If parsing that text would not
// give the same document, a zero byte follows and then a list of the leaves at
// fault: each one's position among the document's scalars, in decimal, and the
// letter of its Type. `[1, 2.50]` with a DECIMAL is "[1, 2.50]\x001d".
package mysqljson

import (
	"bytes"
	"math"
	"strconv"
)

// Type is the type of a scalar. The letters are part of a value's spelling.
type Type byte

// The types of scalars. Plain ones are all that their text says.
const (
	Plain     Type = 0
	Int       Type = 'i'
	Uint      Type = 'u'
	Double    Type = 'f'
	Decimal   Type = 'd'
	Date      Type = 'D'
	Time      Type = 'T'
	DateTime  Type = 'M'
	Timestamp Type = 'S'
	Opaque    Type = 'O'
)

// typeNames has the answers of JSON_TYPE that are not Plain.
var typeNames = map[string]Type{
	"INTEGER": Int, "UNSIGNED INTEGER": Uint, "DOUBLE": Double, "DECIMAL": Decimal,
	"DATE": Date, "TIME": Time, "DATETIME": DateTime, "TIMESTAMP": Timestamp,
	"BLOB": Opaque, "BIT": Opaque, "OPAQUE": Opaque,
}

// TypeNamed returns the type for an answer of MySQL's JSON_TYPE.
func TypeNamed(name []byte) Type { return typeNames[string(name)] }

// survivesParsing reports whether MySQL reads token back as the same scalar.
func survivesParsing(token []byte, t Type) bool {
	switch t {
	case Plain:
		return true
	case Int, Uint:
		n, err := strconv.ParseUint(string(bytes.TrimPrefix(token, []byte("-"))), 10, 64)
		parsedUnsigned := err == nil && token[0] != '-' && n > math.MaxUint32
		return parsedUnsigned == (t == Uint)
	case Double:
		return parsesExactly(token)
	default:
		return false
	}
}

// parsesExactly reports whether MySQL's JSON parser is sure to read a double
// without error. It multiplies or divides the digits by a power of ten, which
// rounds only once if both are exact doubles.
func parsesExactly(token []byte) bool {
	const maxExactPower = 22
	mantissa, exponent, _ := bytes.Cut(token, []byte("e"))
	power := 0
	if len(exponent) > 0 {
		power, _ = strconv.Atoi(string(exponent))
	}
	var digits uint64
	fraction := false
	for _, c := range mantissa {
		switch c {
		case '-':
		case '.':
			fraction = true
		default:
			if digits = digits*10 + uint64(c-'0'); digits >= 1<<53 {
				return false
			}
			if fraction {
				power--
			}
		}
	}
	return -maxExactPower <= power && power <= maxExactPower
}

// speller builds a value's spelling while its text is written from left to right.
type speller struct {
	text    []byte
	types   []byte
	scalars int
}

// scalar records the type of the scalar just written at text[start:].
func (s *speller) scalar(start int, t Type) {
	if !survivesParsing(s.text[start:], t) {
		s.types = append(strconv.AppendInt(s.types, int64(s.scalars), 10), byte(t))
	}
	s.scalars++
}

func (s *speller) finish() []byte {
	if len(s.types) == 0 {
		return s.text
	}
	return append(append(s.text, 0), s.types...)
}
