package transform

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"time"
	"unicode/utf8"

	"syncer/internal/charset"
)

var (
	errEndless  = errors.New("the number has no end in decimal, and needs round()")
	errPlaces   = errors.New("round() takes from 0 to 30 places")
	errPosition = errors.New("substr() takes a whole start and length that are not negative")
	errNotTime  = errors.New("the text is not a date")
)

// functions are all deterministic, and give NULL if any argument is NULL.
var functions = map[string][]overload{
	"abs":   {numeric(number.abs)},
	"ceil":  {numeric(number.ceil)},
	"floor": {numeric(number.floor)},
	"int":   {numeric(number.truncate)},
	"round": {numeric(func(n number) number { return n.round(0) }), division(roundTo)},
	"min":   extreme(-1),
	"max":   extreme(+1),

	"lower":  {textual(bytes.ToLower)},
	"upper":  {textual(bytes.ToUpper)},
	"trim":   {textual(bytes.TrimSpace)},
	"substr": {{[]kind{textKind, numberKind, numberKind}, textKind, substring}},
	"replace": {{[]kind{textKind, textKind, textKind}, textKind, func(a []value) (value, error) {
		if len(a[1].bytes) == 0 {
			return a[0], nil
		}
		return bytesValue(bytes.ReplaceAll(a[0].bytes, a[1].bytes, a[2].bytes)), nil
	}}},
	"len": {
		unary(textKind, numberKind, func(v value) value { return intValue(int64(utf8.RuneCount(v.bytes))) }),
		unary(bytesKind, numberKind, func(v value) value { return intValue(int64(len(v.bytes))) }),
	},

	"crc32": digest(numberKind, func(v value) value { return intValue(int64(crc32.ChecksumIEEE(v.bytes))) }),
	"hex":   digest(textKind, func(v value) value { return bytesValue(bytes.ToUpper(hex.AppendEncode(nil, v.bytes))) }),
	"sha256": digest(textKind, func(v value) value {
		sum := sha256.Sum256(v.bytes)
		return bytesValue(hex.AppendEncode(nil, sum[:]))
	}),

	"year":  {timeField(0, 4)},
	"month": {timeField(5, 7)},
	"day":   {timeField(8, 10)},
	"hour":  {timeField(11, 13)},
	"date":  {unary(timeKind, timeKind, func(v value) value { return bytesValue(v.bytes[:dateLength]) })},

	"string": {{[]kind{numberKind}, textKind, numberText}, unary(textKind, textKind, same), unary(timeKind, textKind, same)},
	"number": {unary(numberKind, numberKind, same), {[]kind{textKind}, numberKind, func(a []value) (value, error) {
		n, err := parseNumber(a[0].bytes)
		return numberValue(n), err
	}}},
	"datetime": {unary(timeKind, timeKind, same), {[]kind{textKind}, timeKind, parseTime}},
}

func same(v value) value { return v }

func unary(takes, gives kind, f func(value) value) overload {
	return overload{[]kind{takes}, gives, func(a []value) (value, error) { return f(a[0]), nil }}
}

func numeric(f func(number) number) overload {
	return unary(numberKind, numberKind, func(v value) value { return numberValue(f(v.number)) })
}

func textual(f func([]byte) []byte) overload {
	return unary(textKind, textKind, func(v value) value { return bytesValue(f(v.bytes)) })
}

func digest(gives kind, f func(value) value) []overload {
	return []overload{unary(textKind, gives, f), unary(bytesKind, gives, f)}
}

// extreme picks the lesser of two values if sign is -1, and the greater if +1.
func extreme(sign int) []overload {
	var overloads []overload
	for _, k := range []kind{numberKind, textKind, timeKind} {
		order := ordering(k)
		overloads = append(overloads, overload{[]kind{k, k}, k, func(a []value) (value, error) {
			if order(a[1], a[0]) == sign {
				return a[1], nil
			}
			return a[0], nil
		}})
	}
	return overloads
}

func timeField(from, to int) overload {
	return overload{[]kind{timeKind}, numberKind, func(a []value) (value, error) {
		full := fullTime(a[0].bytes)
		n, err := parseNumber(full[from:to])
		return numberValue(n), err
	}}
}

func roundTo(n, places number) (number, error) {
	to, whole := places.whole()
	if !whole || to < 0 || to > maxScale {
		return number{}, errPlaces
	}
	return n.round(int(to)), nil
}

func substring(a []value) (value, error) {
	start, wholeStart := a[1].number.whole()
	length, wholeLength := a[2].number.whole()
	if !wholeStart || !wholeLength || start < 0 || length < 0 {
		return value{}, errPosition
	}
	text := a[0].bytes[charset.Offset(a[0].bytes, start):]
	return bytesValue(text[:charset.Offset(text, length)]), nil
}

func numberText(a []value) (value, error) {
	places, finite := a[0].number.places()
	if !finite {
		return value{}, errEndless
	}
	return bytesValue(a[0].number.append(nil, places)), nil
}

func parseTime(a []value) (value, error) {
	if !timeForm.Match(a[0].bytes) {
		return value{}, errNotTime
	}
	if _, err := time.Parse(time.DateOnly, string(a[0].bytes[:dateLength])); err != nil {
		return value{}, errNotTime
	}
	return a[0], nil
}
