package transform

import (
	"bytes"
	"regexp"
	"strings"
)

// kind is the type of an expression, known before any row is seen.
type kind uint8

const (
	// anyKind is the kind of nil, and of columns while their table is unknown.
	// It fits wherever another kind is asked for.
	anyKind kind = iota
	boolKind
	numberKind
	textKind
	bytesKind
	timeKind
)

func (k kind) String() string {
	return [...]string{"nil", "a condition", "a number", "text", "binary data", "a date"}[k]
}

func (k kind) fits(want kind) bool { return k == want || k == anyKind || want == anyKind }

// value is the result of an expression. The zero value is NULL.
type value struct {
	valid  bool
	number number // 0 or 1 for a condition
	bytes  []byte // UTF-8, binary data, or a leading part of zeroTime's form; may alias the row
}

func numberValue(n number) value { return value{valid: true, number: n} }
func intValue(n int64) value     { return numberValue(integer(n)) }
func bytesValue(b []byte) value  { return value{valid: true, bytes: b} }

func boolValue(b bool) value {
	if b {
		return intValue(1)
	}
	return intValue(0)
}

func (v value) isTrue() bool { return v.number.small == 1 }

// ordering compares two values of a kind, neither of them NULL.
func ordering(k kind) func(a, b value) int {
	if k == numberKind || k == boolKind {
		return func(a, b value) int { return a.number.compare(b.number) }
	}
	if k == timeKind {
		return func(a, b value) int {
			x, y := fullTime(a.bytes), fullTime(b.bytes)
			return bytes.Compare(x[:], y[:])
		}
	}
	return func(a, b value) int { return bytes.Compare(a.bytes, b.bytes) }
}

// Dates stay text, because MySQL has some that a time.Time cannot hold. Filled
// out to one length, their order as text is their order in time.
const (
	zeroTime       = "0000-00-00 00:00:00.000000"
	dateLength     = len("0000-00-00")
	dateTimeLength = len("0000-00-00 00:00:00")
)

var timeForm = regexp.MustCompile(`^\d{4}-(0\d|1[0-2])-([0-2]\d|3[01])( ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?)?$`)

func fullTime(t []byte) (full [len(zeroTime)]byte) {
	n := copy(full[:], t)
	copy(full[n:], zeroTime[n:])
	return full
}

// cutTime returns the first length bytes of a date, and whether only zeros follow.
func cutTime(t []byte, length int) ([]byte, bool) {
	full := fullTime(t)
	return full[:length], strings.HasSuffix(zeroTime, string(full[length:]))
}
