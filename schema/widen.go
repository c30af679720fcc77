package schema

import (
	"slices"
	"strings"

	"syncer/change"
)

var (
	integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	largeBytes  = map[string]int64{"tiny": 1<<8 - 1, "": 1<<16 - 1, "medium": 1<<24 - 1, "long": 1<<32 - 1}
	// characterBytes lists the character sets with characters of more than one byte.
	characterBytes = map[string]int64{
		"utf8mb4": 4, "utf16": 4, "utf16le": 4, "utf32": 4, "gb18030": 4, "utf8mb3": 3, "ujis": 3, "eucjpms": 3,
		"ucs2": 2, "big5": 2, "gbk": 2, "gb2312": 2, "sjis": 2, "cp932": 2, "euckr": 2,
	}
)

// holds reports whether every value of old's type is one of c's too, and can be
// written to c as it is spelled for old.
func (c *Column) holds(old *Column) bool {
	to, from := c.Type, old.Type
	switch kind := from.Kind(); {
	case c.Charset != old.Charset && c.Charset != "utf8mb4", c.SRID != old.SRID && c.SRID != "":
		return false
	case to == from && c.Charset == old.Charset:
		return true
	case to.integer() && from.integer():
		spare := to.Bits() - from.Bits()
		return to.unsigned() == from.unsigned() && spare >= 0 || !to.unsigned() && spare > 0
	case to.unsigned() && !from.unsigned():
		return false
	case kind == change.Float:
		return to == "double"
	case kind == change.Date:
		return to.Kind() == change.DateTime
	case kind != to.Kind():
		return false
	case kind == change.Decimal:
		return to.Size(1) >= from.Size(1) && to.Size(0)-to.Size(1) >= from.Size(0)-from.Size(1)
	case kind == change.Bit, kind == change.Time, kind == change.DateTime, kind == change.Timestamp:
		return to.Size(0) >= from.Size(0)
	case kind == change.Enum, kind == change.Set:
		labels, known := to.Labels(), from.Labels()
		return len(labels) >= len(known) && slices.Equal(labels[:len(known)], known)
	case kind == change.Text, kind == change.Binary:
		return c.holdsString(old)
	default:
		return to == "geometry"
	}
}

func (c *Column) holdsString(old *Column) bool {
	room, large := c.Type.capacity()
	need, wasLarge := old.Type.capacity()
	switch base := c.Type.Base(); {
	case base == "binary", base == "vector", old.Type.Base() == "vector":
		return false
	case base == "char" && old.Type.Base() != "char": // It would lose trailing spaces.
		return false
	case c.Type == "longtext", c.Charset == "utf8mb4" && old.Charset == "utf8mb3" && large && wasLarge:
	case large && (!wasLarge || c.Charset != old.Charset):
		need *= max(1, characterBytes[c.Charset])
	}
	return room >= need
}

// capacity returns the length limit of a string type: in bytes for TEXT and BLOB, which are large, else in characters.
func (t Type) capacity() (limit int64, large bool) {
	if size, ok := largeBytes[strings.TrimSuffix(strings.TrimSuffix(t.Base(), "text"), "blob")]; ok {
		return size, true
	}
	return t.Size(0), false
}

// keeps reports whether converting old to c loses nothing, though values may be spelled anew.
func (c *Column) keeps(old *Column) bool {
	if c.holds(old) {
		return true
	}
	if c.Charset != old.Charset && c.Charset != "utf8mb4" || c.Type.Kind() != old.Type.Kind() {
		return false
	}
	labels := c.Type.Labels()
	return labels != nil && !slices.ContainsFunc(old.Type.Labels(), func(label string) bool { return !slices.Contains(labels, label) })
}

// spells reports whether old's values keep their bytes and their order in c, as those of a key must.
func (c *Column) spells(old *Column) bool {
	kind := c.Type.Kind()
	grows := c.Type.integer() || kind == change.Text || kind == change.Binary || kind == change.Enum || kind == change.Set
	return c.Collation == old.Collation && !c.recomputes(old) && (c.Type == old.Type || grows && c.holds(old))
}

// recomputes reports whether c generates values other than those old had.
func (c *Column) recomputes(old *Column) bool { return c.Generated && c.Expression != old.Expression }
