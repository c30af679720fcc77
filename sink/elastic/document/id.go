package document

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"syncer/change"
)

// An id is the key's values with a comma between them. Binary values are in
// hexadecimal. In the others, each byte that is not a letter, a digit or one of
// -_.:@+ is written %XX. An empty value is a lone %. Ids are stored: never change them.
const (
	separator  = ","
	emptyValue = "%"
	// maxID is the servers' limit. A longer id gives way to ~ and its SHA-256.
	maxID       = 512
	surelyShort = maxID / 3
	// KeyField holds the whole id, in the documents whose own is a hash.
	KeyField = "syncer_key"
)

var unescaped = func() (table [256]bool) {
	for b := range byte(utf8.RuneSelf) {
		table[b] = '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' || strings.IndexByte("-_.:@+", b) >= 0
	}
	return table
}()

// AppendID appends the id of a key's document. It needs no escapes in JSON, and no
// other key of the shape has it.
func AppendID(dst []byte, shape *change.Table, key change.Row) []byte {
	start := len(dst)
	if dst = spell(dst, shape, key); len(dst)-start > maxID {
		sum := sha256.Sum256(dst[start:])
		return hex.AppendEncode(append(dst[:start], '~'), sum[:])
	}
	return dst
}

func spell(dst []byte, shape *change.Table, key change.Row) []byte {
	const digits = "0123456789ABCDEF"
	for i, column := range shape.Key {
		if i > 0 {
			dst = append(dst, separator...)
		}
		var v change.Value
		switch v, key = key.Next(); {
		case len(v) == 0:
			dst = append(dst, emptyValue...)
		case shape.Columns[column].Kind == change.Binary:
			dst = hex.AppendEncode(dst, v)
		default:
			for _, b := range v {
				if unescaped[b] {
					dst = append(dst, b)
				} else {
					dst = append(dst, '%', digits[b>>4], digits[b&15])
				}
			}
		}
	}
	return dst
}

// ParseID returns the key that a document stands for, given its id and any KeyField.
// It is false for an id that AppendID gives to no key.
func ParseID(shape *change.Table, id, keyField string) (key change.Row, ok bool) {
	parts := strings.Split(cmp.Or(keyField, id), separator)
	if len(parts) != len(shape.Key) {
		return nil, false
	}
	for i, part := range parts {
		c := &shape.Columns[shape.Key[i]]
		// A part that does not decode is not spelled the same again, and so fails below.
		v := change.Value{}
		if c.Kind == change.Binary {
			v, _ = hex.AppendDecode(v, []byte(part))
		} else {
			text, _ := url.PathUnescape(part)
			v = append(v, text...)
		}
		if !canHold(c, v) {
			return nil, false
		}
		key = key.Append(v)
	}
	return key, bytes.Equal(AppendID(nil, shape, key), []byte(id))
}

var (
	whole  = regexp.MustCompile(`^(0|[1-9]\d{0,19})$`)
	float  = regexp.MustCompile(`^-?\d(\.\d+)?e[-+]\d{2,3}$`)
	moment = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,6})?$`)
	forms  = map[change.Kind]*regexp.Regexp{
		change.Int: regexp.MustCompile(`^(0|-?[1-9]\d{0,18})$`), change.Decimal: regexp.MustCompile(`^-?\d+(\.\d+)?$`),
		change.Uint: whole, change.Bit: whole, change.Year: whole, change.Enum: whole, change.Set: whole,
		change.Float: float, change.Double: float, change.DateTime: moment, change.Timestamp: moment,
		change.Date: regexp.MustCompile(`^\d{4}-\d\d-\d\d$`), change.Time: regexp.MustCompile(`^-?\d{2,3}:\d\d:\d\d(\.\d{1,6})?$`),
	}
)

// canHold keeps ids that others have written from reaching SQL as anything but values.
func canHold(c *change.Column, v change.Value) bool {
	if form := forms[c.Kind]; form != nil {
		return form.Match(v)
	}
	return !strings.HasPrefix(c.Charset, "utf8") || utf8.Valid(v)
}
