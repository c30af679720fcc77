package schema

import (
	"encoding/hex"
	"strconv"
	"strings"

	"syncer/change"
	"syncer/internal/sqltoken"
)

// Type is a column's type, such as "int unsigned" or "varchar(20)".
type Type string

var kinds = map[string]change.Kind{
	"tinyint": change.Int, "smallint": change.Int, "mediumint": change.Int, "int": change.Int, "bigint": change.Int,
	"decimal": change.Decimal, "float": change.Float, "double": change.Double, "bit": change.Bit,
	"enum": change.Enum, "set": change.Set, "json": change.JSON,
	"year": change.Year, "date": change.Date, "time": change.Time, "datetime": change.DateTime, "timestamp": change.Timestamp,
	"char": change.Text, "varchar": change.Text,
	"tinytext": change.Text, "text": change.Text, "mediumtext": change.Text, "longtext": change.Text,
	"binary": change.Binary, "varbinary": change.Binary, "vector": change.Binary,
	"tinyblob": change.Binary, "blob": change.Binary, "mediumblob": change.Binary, "longblob": change.Binary,
	"geometry": change.Geometry, "point": change.Geometry, "linestring": change.Geometry, "polygon": change.Geometry,
	"multipoint": change.Geometry, "multilinestring": change.Geometry, "multipolygon": change.Geometry,
	"geomcollection": change.Geometry, "geometrycollection": change.Geometry,
}

// Base returns the type's name without arguments and attributes, such as "varchar".
func (t Type) Base() string {
	if end := strings.IndexAny(string(t), "( "); end >= 0 {
		t = t[:end]
	}
	return strings.ToLower(string(t))
}

// Kind returns how values of the type are spelled, or zero if the type is not known.
func (t Type) Kind() change.Kind {
	kind := kinds[t.Base()]
	if kind == change.Int && t.unsigned() {
		return change.Uint
	}
	return kind
}

func (t Type) unsigned() bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(string(t)), " zerofill"), " unsigned")
}

func (t Type) hasCharset() bool {
	kind := t.Kind()
	return kind == change.Text || kind == change.Enum || kind == change.Set
}

// withoutWidth drops a display width that means nothing. Tables that were upgraded
// from an older MySQL still show one.
func (t Type) withoutWidth() Type {
	_, attributes, sized := strings.Cut(string(t), ")")
	if !sized || !t.integer() && t.Kind() != change.Year || t == "tinyint(1)" || strings.HasSuffix(attributes, "zerofill") {
		return t
	}
	return Type(t.Base() + attributes)
}

// arguments returns what stands in the type's parentheses.
func (t Type) arguments() []string {
	tokens := sqltoken.Split(string(t), 0)
	tokens.Next()
	var arguments []string
	for _, item := range tokens.Term().Inside().List() {
		text := item.Next().Text
		if raw, err := hex.DecodeString(item.Peek().Text); text == "x" && len(item) == 1 && err == nil {
			text = string(raw)
		}
		arguments = append(arguments, text)
	}
	return arguments
}

// Labels returns the members of an ENUM or SET, and nil for any other type.
func (t Type) Labels() []string {
	if kind := t.Kind(); kind != change.Enum && kind != change.Set {
		return nil
	}
	return t.arguments()
}

// defaultCollations lists the character sets whose default is not their general_ci.
var defaultCollations = map[string]string{
	"utf8mb4": "utf8mb4_0900_ai_ci", "binary": "binary", "hp8": "hp8_english_ci", "latin5": "latin5_turkish_ci",
	"latin1": "latin1_swedish_ci", "dec8": "dec8_swedish_ci", "swe7": "swe7_swedish_ci",
	"big5": "big5_chinese_ci", "gb2312": "gb2312_chinese_ci", "gbk": "gbk_chinese_ci", "gb18030": "gb18030_chinese_ci",
	"ujis": "ujis_japanese_ci", "sjis": "sjis_japanese_ci", "cp932": "cp932_japanese_ci", "eucjpms": "eucjpms_japanese_ci",
	"euckr": "euckr_korean_ci", "tis620": "tis620_thai_ci",
}

// resolveCollation gives the one name of the collation that a definition means
// by a character set, a collation, both or neither.
func resolveCollation(charset, collation, inherited string) string {
	switch {
	case collation != "":
	case charset == "":
		collation = inherited
	case defaultCollations[charset] != "":
		collation = defaultCollations[charset]
	default:
		collation = charset + "_general_ci"
	}
	if rest, ok := strings.CutPrefix(collation, "utf8_"); ok {
		return "utf8mb3_" + rest
	}
	return collation
}

func charsetOf(collation string) string {
	charset, _, _ := strings.Cut(collation, "_")
	return charset
}

// Size returns a numeric argument of the type, or zero.
func (t Type) Size(argument int) int64 {
	if arguments := t.arguments(); argument < len(arguments) {
		n, _ := strconv.ParseInt(arguments[argument], 10, 64)
		return n
	}
	return 0
}

// Bits returns the width of an integer type, and zero for any other.
func (t Type) Bits() int { return integerBits[t.Base()] }

func (t Type) integer() bool { return t.Bits() > 0 }
