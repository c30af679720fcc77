package mysqlrow

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"math"
	"strconv"

	"syncer/change"
)

// AppendLiteral appends an SQL expression that stores exactly v in a column like c.
func AppendLiteral(dst []byte, c *change.Column, v change.Value) []byte {
	switch {
	case v == nil:
		return append(dst, "NULL"...)
	case c.Kind.Numeric():
		// As numbers, ENUM and SET values cannot be mistaken for labels.
		return append(dst, v...)
	case c.Kind == change.Text:
		return appendString(dst, c.Charset, v)
	case c.Kind == change.Binary || c.Kind == change.Geometry:
		return appendString(dst, "binary", v)
	case c.Kind == change.JSON:
		return appendJSON(dst, v)
	default:
		return appendQuoted(dst, v)
	}
}

// NeedsLaxMode reports whether a strict session may refuse to store v although
// a column like c can hold it. There are two such values. One is an ENUM's
// invalid member. The other is a power of ten in a FLOAT(M,D): the largest
// value that the column admits, such as 999999.99, is rounded up to it.
func NeedsLaxMode(c *change.Column, v change.Value) bool {
	if c.Kind == change.Enum {
		return string(v) == "0"
	}
	if c.Kind != change.Float || v == nil {
		return false
	}
	f, _ := strconv.ParseFloat(string(v), 64)
	f = math.Abs(f)
	return f >= 1 && float32(f) == float32(math.Pow10(int(math.Round(math.Log10(f)))))
}

const sessionCharset = "utf8mb4"

// appendString appends an expression for bytes in the given character set.
func appendString(dst []byte, charset string, s []byte) []byte {
	if swellsWhenQuoted(s) {
		return appendCompressed(dst, cmp.Or(charset, sessionCharset), s)
	}
	return appendIntroduced(dst, charset, s)
}

// appendIntroduced appends a literal. The server takes the bytes behind an
// introducer as they are, and finds the closing quote by the rules of utf8mb4,
// in which no character contains an ASCII byte. utf8mb3 goes without one, being
// a subset whose name draws a warning each time.
func appendIntroduced(dst []byte, charset string, s []byte) []byte {
	if charset != sessionCharset && charset != "utf8mb3" && charset != "" {
		dst = append(append(dst, '_'), charset...)
	}
	return appendQuoted(dst, s)
}

// appendQuoted escapes the only two bytes that the server needs escaped.
func appendQuoted(dst, s []byte) []byte {
	dst = append(dst, '\'')
	if bytes.IndexByte(s, '\'') < 0 && bytes.IndexByte(s, '\\') < 0 {
		return append(append(dst, s...), '\'')
	}
	copied := 0
	for i, c := range s {
		if c == '\'' || c == '\\' {
			dst = append(append(dst, s[copied:i]...), '\\')
			copied = i
		}
	}
	return append(append(dst, s[copied:]...), '\'')
}

// swellsWhenQuoted reports whether escapes could be what pushes a statement
// past max_allowed_packet. Random bytes grow by one in 128.
func swellsWhenQuoted(s []byte) bool {
	return len(s) >= 256<<10 && bytes.Count(s, []byte{'\''})+bytes.Count(s, []byte{'\\'}) > len(s)/32
}

// appendCompressed sends s in the format of COMPRESS, whose bytes are as good as
// random. For a result above max_allowed_packet UNCOMPRESS only warns and gives
// NULL, so a failure stands behind it.
func appendCompressed(dst []byte, charset string, s []byte) []byte {
	packed := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, uint32(len(s))))
	// The level is valid and a Buffer takes every write, so nothing here can fail.
	w, _ := zlib.NewWriterLevel(packed, zlib.BestSpeed)
	_, _ = w.Write(s)
	_ = w.Close()
	dst = appendQuoted(append(dst, "CONVERT(IFNULL(UNCOMPRESS(_binary"...), packed.Bytes())
	dst = appendFailure(append(dst, "),"...), "a value is larger than max_allowed_packet; raise that setting")
	return append(append(append(dst, ") USING "...), charset...), ')')
}

// appendFailure appends an expression that, if the server comes to evaluate it,
// fails the statement in any sql_mode with an error that quotes the reason.
func appendFailure(dst []byte, reason string) []byte {
	return append(appendQuoted(append(dst, "UUID_TO_BIN("...), []byte(reason)), ')')
}

func appendName(dst []byte, name string) []byte {
	dst = append(dst, '`')
	for i := range len(name) {
		if name[i] == '`' {
			dst = append(dst, '`')
		}
		dst = append(dst, name[i])
	}
	return append(dst, '`')
}
