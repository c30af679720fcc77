package kafkarecord

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"syncer/change"
	"syncer/internal/charset"
)

// plain says which bytes stand for themselves in a JSON string, whatever surrounds them.
var plain = func() (table [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

// appendString appends a JSON string. It returns nil unless the text is UTF-8.
func appendString(dst []byte, text change.Value) []byte {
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

// appendName appends a name or label as a JSON string.
func appendName(dst []byte, name string) []byte {
	return appendString(dst, change.Value(strings.ToValidUTF8(name, "\ufffd")))
}

func appendVerbatim(dst []byte, v change.Value) []byte { return append(dst, v...) }

// appendQuoted is appendString for a value that needs no escapes.
func appendQuoted(dst []byte, v change.Value) []byte {
	return append(append(append(dst, '"'), v...), '"')
}

func appendBase64(dst []byte, v change.Value) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v), '"')
}

// appendLatin1 writes each byte as the character of that number.
func appendLatin1(dst []byte, v change.Value) []byte {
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

func appendJSONText(dst []byte, v change.Value) []byte { return appendString(dst, v.JSONText()) }

func textWriter(name string) (writeFunc, error) {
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
		return appendString(dst, v)
	}, nil
}

// appendNumber writes the fewest digits that give the same float of that many bits.
// As in Java, there is always a fraction or an exponent.
func appendNumber(dst []byte, f float64, bits int) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-3 || size >= 1e7) {
		return strconv.AppendFloat(dst, f, 'E', -1, bits)
	}
	if dst = strconv.AppendFloat(dst, f, 'f', -1, bits); f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
}

func floatWriter(kind change.Kind) writeFunc {
	bits := 64
	if kind == change.Float {
		bits = 32
	}
	return func(dst []byte, v change.Value) []byte {
		f, _ := strconv.ParseFloat(string(v), 64) // change.AppendFloat wrote it.
		return appendNumber(dst, f, bits)
	}
}

// digits reads a run of decimal digits.
func digits(text []byte) (n uint64) {
	for _, b := range text {
		n = 10*n + uint64(b-'0')
	}
	return n
}
