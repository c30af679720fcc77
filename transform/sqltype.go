package transform

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"syncer/change"
	"syncer/internal/suggest"
)

// MySQL's limits on a DECIMAL.
const (
	maxPrecision = 65
	maxScale     = 30
)

var typeForm = regexp.MustCompile(`^([a-z]+) ?(?:\( ?(\d{1,6}) ?(?:, ?(\d{1,6}) ?)?\))?( unsigned)?( not null| null)?$`)

// family is what the types of one name have in common.
type family struct {
	kind             change.Kind
	holds            kind
	size             int  // bits of an integer, bytes of a TEXT or BLOB, or else the default for the number in brackets
	minSize, maxSize int  // of the number in brackets; there is none if maxSize is zero
	fixed            bool // CHAR and BINARY
}

// noDefault is the size of a family whose number in brackets must be given.
const noDefault = -1

var families = map[string]family{
	"tinyint":    {kind: change.Int, holds: numberKind, size: 8},
	"smallint":   {kind: change.Int, holds: numberKind, size: 16},
	"mediumint":  {kind: change.Int, holds: numberKind, size: 24},
	"int":        {kind: change.Int, holds: numberKind, size: 32},
	"bigint":     {kind: change.Int, holds: numberKind, size: 64},
	"decimal":    {kind: change.Decimal, holds: numberKind, size: 10, minSize: 1, maxSize: maxPrecision},
	"double":     {kind: change.Double, holds: numberKind},
	"date":       {kind: change.Date, holds: timeKind},
	"datetime":   {kind: change.DateTime, holds: timeKind, maxSize: 6},
	"char":       {kind: change.Text, holds: textKind, size: 1, minSize: 1, maxSize: 255, fixed: true},
	"varchar":    {kind: change.Text, holds: textKind, size: noDefault, minSize: 1, maxSize: 16383},
	"text":       {kind: change.Text, holds: textKind, size: 1<<16 - 1},
	"mediumtext": {kind: change.Text, holds: textKind, size: 1<<24 - 1},
	"longtext":   {kind: change.Text, holds: textKind, size: math.MaxInt32},
	"binary":     {kind: change.Binary, holds: bytesKind, size: 1, minSize: 1, maxSize: 255, fixed: true},
	"varbinary":  {kind: change.Binary, holds: bytesKind, size: noDefault, minSize: 1, maxSize: 65532},
	"blob":       {kind: change.Binary, holds: bytesKind, size: 1<<16 - 1},
	"mediumblob": {kind: change.Binary, holds: bytesKind, size: 1<<24 - 1},
	"longblob":   {kind: change.Binary, holds: bytesKind, size: math.MaxInt32},
}

var synonyms = map[string]string{"integer": "int", "numeric": "decimal", "bool": "tinyint", "boolean": "tinyint"}

// sqlType is the declared type of a computed column.
type sqlType struct {
	family
	text        string // as SHOW CREATE TABLE spells it, without NOT NULL
	notNull     bool
	scale       int
	least, most number // the range of an integer, or of the whole part of a DECIMAL
}

func parseSQLType(text string) (*sqlType, error) {
	const examples = "write a type such as BIGINT UNSIGNED, DECIMAL(12,2), VARCHAR(64) NOT NULL or DATETIME(3)"
	match := typeForm.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if match == nil {
		return nil, refuse(fmt.Sprintf("%.80q is not a type for a computed column", text), examples)
	}
	name, size, scale, unsigned := cmp.Or(synonyms[match[1]], match[1]), match[2], match[3], match[4] != ""
	f, ok := families[name]
	if !ok {
		return nil, refuse(fmt.Sprintf("%.80q is not a type for a computed column", text), suggest.Fix(name, slices.Sorted(maps.Keys(families))))
	}
	t := &sqlType{family: f, text: name, notNull: match[5] == " not null"}
	if f.kind == change.Int && scale == "" {
		size = "" // A display width means nothing.
	}
	if size != "" {
		t.size, _ = strconv.Atoi(size)
		t.scale, _ = strconv.Atoi(scale)
	}
	switch {
	case size != "" && f.maxSize == 0, scale != "" && f.kind != change.Decimal, unsigned && f.kind != change.Int:
		return nil, refuse(fmt.Sprintf("%.80q has a size or sign that %s does not take", text, name), examples)
	case f.maxSize > 0 && (t.size < f.minSize || t.size > f.maxSize):
		return nil, refuse(fmt.Sprintf("%s needs a size from %d to %d", name, f.minSize, f.maxSize), examples)
	case t.scale > min(t.size, maxScale):
		return nil, refuse(fmt.Sprintf("this decimal can have at most %d places", min(t.size, maxScale)), examples)
	}

	switch {
	case unsigned:
		t.kind, t.text, t.most = change.Uint, name+" unsigned", power(2, t.size).subtract(integer(1))
	case f.kind == change.Int:
		t.least, t.most = power(2, t.size-1).negate(), power(2, t.size-1).subtract(integer(1))
	case f.kind == change.Decimal:
		t.text = fmt.Sprintf("%s(%d,%d)", name, t.size, t.scale)
		t.most = power(10, t.size-t.scale).subtract(integer(1))
		t.least = t.most.negate()
	case f.maxSize > 0 && t.size > 0:
		t.text = fmt.Sprintf("%s(%d)", name, t.size)
	}
	return t, nil
}

func power(base int64, exponent int) number {
	return fromRat(new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(exponent)), nil)))
}

func (t *sqlType) column(name string) change.Column {
	c := change.Column{Name: name, Kind: t.kind}
	if t.kind == change.Text {
		c.Charset = "utf8mb4"
	}
	return c
}

// accepts allows a condition as the integer 0 or 1, and text as its UTF-8 bytes.
func (t *sqlType) accepts(k kind) bool {
	return k.fits(t.holds) || k == boolKind && (t.kind == change.Int || t.kind == change.Uint) || k == textKind && t.holds == bytesKind
}

var errNull = errors.New("the result is NULL, but the column is NOT NULL")

// spell appends v to dst as MySQL would return it from a column of this type.
// For NULL it returns nil.
func (t *sqlType) spell(dst []byte, v value) ([]byte, error) {
	switch {
	case !v.valid && t.notNull:
		return nil, errNull
	case !v.valid:
		return nil, nil
	case t.holds == numberKind:
		return t.spellNumber(dst, v.number)
	case t.holds == timeKind:
		return t.spellTime(dst, v.bytes)
	}
	return t.spellString(dst, v.bytes)
}

func (t *sqlType) misfit(reason string) error {
	return fmt.Errorf("the result does not fit %s: it %s", t.text, reason)
}

func (t *sqlType) spellNumber(dst []byte, n number) ([]byte, error) {
	if t.kind == change.Double {
		nearest, _ := n.rat().Float64()
		if math.IsInf(nearest, 0) || nearest == 0 && n != (number{}) {
			return nil, t.misfit("is out of range")
		}
		return change.AppendFloat(dst, nearest), nil
	}
	if places, finite := n.places(); !finite || places > t.scale {
		return nil, t.misfit(fmt.Sprintf("has more than %d decimal places, and needs round()", t.scale))
	}
	if whole := n.truncate(); whole.compare(t.least) < 0 || whole.compare(t.most) > 0 {
		return nil, t.misfit("is out of range")
	}
	return n.append(dst, t.scale), nil
}

func (t *sqlType) spellTime(dst, v []byte) ([]byte, error) {
	length := dateTimeLength
	if t.kind == change.Date {
		length = dateLength
	} else if t.size > 0 {
		length += len(".") + t.size
	}
	spelled, whole := cutTime(v, length)
	if !whole {
		return nil, t.misfit("is more precise")
	}
	return append(dst, spelled...), nil
}

func (t *sqlType) spellString(dst, v []byte) ([]byte, error) {
	length := len(v)
	if t.kind == change.Text {
		if !utf8.Valid(v) {
			return nil, t.misfit("is not UTF-8")
		}
		if t.fixed {
			v = bytes.TrimRight(v, " ")
		}
		if t.maxSize > 0 {
			length = utf8.RuneCount(v)
		}
	}
	if length > t.size {
		return nil, t.misfit("is too long")
	}
	dst = append(dst, v...)
	if t.fixed && t.kind == change.Binary {
		dst = append(dst, make([]byte, t.size-length)...)
	}
	return dst, nil
}
