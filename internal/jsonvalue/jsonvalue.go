// Package jsonvalue spells column values as JSON, for the sinks that send it.
package jsonvalue

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"syncer/change"
	"syncer/internal/charset"
)

// Writer appends a value that is not NULL. It returns nil if JSON cannot hold the value.
type Writer = func(dst []byte, v change.Value) []byte

// plain says which bytes stand for themselves in a JSON string, whatever surrounds them.
var plain = func() (table [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

// String appends a JSON string. It returns nil unless the text is UTF-8.
func String(dst []byte, text change.Value) []byte {
	dst = append(dst, '"')
	start := 0
	for i := 0; i < len(text); {
		switch b := text[i]; {
		case plain[b]:
			i++
		case b >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(text[i:])
			if size == 1 {
				return nil
			}
			i += size
		default:
			dst = appendEscaped(append(dst, text[start:i]...), b)
			i++
			start = i
		}
	}
	return append(append(dst, text[start:]...), '"')
}

func appendEscaped(dst []byte, b byte) []byte {
	const hex = "0123456789abcdef"
	if i := strings.IndexByte("\"\\\n\r\t", b); i >= 0 {
		return append(dst, '\\', `"\nrt`[i])
	}
	return append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
}

// Name appends a name or label as a JSON string.
func Name(dst []byte, name string) []byte {
	return String(dst, change.Value(strings.ToValidUTF8(name, "\ufffd")))
}

// Verbatim appends a value that is JSON already.
func Verbatim(dst []byte, v change.Value) []byte { return append(dst, v...) }

// Quoted is String for a value that needs no escapes.
func Quoted(dst []byte, v change.Value) []byte {
	return append(append(append(dst, '"'), v...), '"')
}

// Base64 appends bytes as a string in the standard encoding.
func Base64(dst []byte, v change.Value) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v), '"')
}

// Latin1 appends a string that has for each byte the character of that number.
func Latin1(dst []byte, v change.Value) []byte {
	dst = append(dst, '"')
	for _, b := range v {
		if plain[b] || b >= utf8.RuneSelf {
			dst = utf8.AppendRune(dst, rune(b))
		} else {
			dst = appendEscaped(dst, b)
		}
	}
	return append(dst, '"')
}

// Text returns the Writer of text in one of MySQL's character sets. It is for one goroutine at a time.
func Text(name string) (Writer, error) {
	set, err := charset.Lookup(name)
	if err != nil {
		return nil, err
	}
	var scratch []byte
	return func(dst []byte, v change.Value) []byte {
		if !set.IsUTF8(v) {
			if scratch, err = set.AppendUTF8(scratch[:0], v); err != nil {
				return nil
			}
			v = scratch
		}
		return String(dst, v)
	}, nil
}

// Enum returns the Writer of an ENUM's labels. MySQL's invalid member is the empty string.
func Enum(labels []string) Writer {
	texts := [][]byte{[]byte(`""`)}
	for _, label := range labels {
		texts = append(texts, Name(nil, label))
	}
	return func(dst []byte, v change.Value) []byte {
		if member, _ := strconv.Atoi(string(v)); member < len(texts) {
			return append(dst, texts[member]...)
		}
		return nil
	}
}

// Moment returns the Writer of a DATETIME or TIMESTAMP as in ISO 8601, in a zone such as "Z" or none.
func Moment(zone string) Writer {
	const date = len("2006-01-02")
	return func(dst []byte, v change.Value) []byte {
		dst = append(append(append(dst, '"'), v[:date]...), 'T')
		return append(append(append(dst, v[date+1:]...), zone...), '"')
	}
}
