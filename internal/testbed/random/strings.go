package random

import (
	"fmt"
	"strconv"
	"strings"
)

var charsets = strings.Fields(`armscii8 ascii big5 cp1250 cp1251 cp1256 cp1257 cp850 cp852 cp866 cp932 dec8 eucjpms
	euckr gb18030 gb2312 gbk geostd8 greek hebrew hp8 keybcs2 koi8r koi8u latin1 latin2 latin5 latin7 macce macroman
	sjis swe7 tis620 ucs2 ujis utf16 utf16le utf32 utf8mb3 utf8mb4`)

var collations = strings.Fields(`utf8mb4_0900_ai_ci utf8mb4_0900_as_cs utf8mb4_0900_bin utf8mb4_bin utf8mb4_general_ci
	utf8mb4_unicode_ci latin1_german2_ci latin1_bin`)

// letters collide under collations, end in a backslash in sjis, gbk or big5, or mean something in SQL.
var letters = []string{
	"a", "A", "á", "b", "s", "S", "ß", "z", "0", " ", "\t", "\x00", "\n", "\x1a", "'", `"`, `\`, "%", "_", "!",
	"€", "Ω", "ж", "表", "ソ", "功", "乗", "한", "🙂",
}

func (g *Generator) text(maxLetters int) string {
	var b strings.Builder
	for range g.IntN(maxLetters + 1) {
		b.WriteString(pick(g, letters...))
	}
	return b.String()
}

func (g *Generator) bytes(maxBytes int) string {
	b := make([]byte, g.IntN(maxBytes+1))
	for i := range b {
		b[i] = pick(g, 0, ' ', '\'', '\\', 0x81, 0xbf, 0xe3, 0xff, byte(g.Uint32()), byte(g.Uint32()))
	}
	return fmt.Sprintf("_binary x'%x'", b)
}

func (g *Generator) texts() []Type {
	text := func(charset, attributes string) Type {
		t := pick(g, Type{"CHAR(8)", nil, WholeOrPrefix}, Type{"CHAR(90)", nil, WholeOrPrefix},
			Type{"VARCHAR(8)", nil, WholeOrPrefix}, Type{"VARCHAR(130)", nil, WholeOrPrefix},
			Type{pick(g, "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT"), nil, PrefixOnly})
		t.SQL += " CHARACTER SET " + charset + attributes
		t.Value = func() string {
			if g.oneIn(4) {
				return g.bytes(8) // the server keeps as much as is valid
			}
			return fmt.Sprintf("CONVERT(_utf8mb4 x'%x' USING %s)", g.text(pick(g, 3, 8, 8, 130)), charset)
		}
		return t
	}
	var types []Type
	for _, charset := range charsets {
		types = append(types, text(charset, ""))
	}
	for _, collation := range collations {
		charset, _, _ := strings.Cut(collation, "_")
		types = append(types, text(charset, " COLLATE "+collation))
	}
	return types
}

func (g *Generator) binaries() []Type {
	short := func() string { return g.bytes(6) }
	long := func() string {
		return fmt.Sprintf("REPEAT(%s,%d)", g.bytes(6), pick(g, 1, 1, 1, 50, 50, g.IntN(20000)))
	}
	types := []Type{
		{"BINARY(6)", short, WholeOrPrefix}, {"BINARY(255)", short, WholeOrPrefix}, {"VARBINARY(6)", short, WholeOrPrefix},
		{"VARBINARY(300)", long, WholeOrPrefix}, {"TINYBLOB", long, PrefixOnly}, {"BLOB", long, PrefixOnly},
		{"MEDIUMBLOB", long, PrefixOnly}, {"LONGBLOB", long, PrefixOnly},
	}
	if g.Vectors {
		vector := func() string { return fmt.Sprintf("STRING_TO_VECTOR('[%g,%g]')", g.Float32(), -g.Float32()) }
		types = append(types, Type{"VECTOR(3)", vector, Never})
	}
	return types
}

func (g *Generator) shapes() []Type {
	point := func() string { return fmt.Sprint(g.Float64()*180-90, " ", g.Float64()*180-90) }
	onEarth := func() string { return "ST_GeomFromText('POINT(" + point() + ")',4326)" }
	shape := func() string {
		corner := point()
		text := pick(g, "GEOMETRYCOLLECTION EMPTY", "LINESTRING("+point()+","+point()+")",
			"POLYGON(("+corner+","+point()+","+point()+","+corner+"))", "MULTIPOINT("+point()+")")
		return fmt.Sprintf("ST_GeomFromText('%s',%d)", text, pick(g, 0, 3857))
	}
	return []Type{{"POINT SRID 4326", onEarth, Never}, {"GEOMETRY", shape, Never}}
}

// JSON returns an expression for a document, with leaves of any type that SQL literals have.
func (g *Generator) JSON() string { return "CAST(" + g.jsonValue(3) + " AS JSON)" }

func (g *Generator) jsonValue(depth int) string {
	if depth == 0 || g.oneIn(4) {
		return "CAST(" + g.jsonScalar() + " AS JSON)"
	}
	object := g.oneIn(2)
	var arguments []string
	for range g.IntN(5) {
		if object {
			arguments = append(arguments, fmt.Sprintf("_utf8mb4 x'%x'", g.text(2)))
		}
		arguments = append(arguments, g.jsonValue(depth-1))
	}
	if object {
		return "JSON_OBJECT(" + strings.Join(arguments, ",") + ")"
	}
	return "JSON_ARRAY(" + strings.Join(arguments, ",") + ")"
}

func (g *Generator) jsonScalar() string {
	integer := g.bitPattern(pick(g, 16, 17, 32, 33, 64))
	return pick(g,
		pick(g, "'null'", "TRUE", "FALSE"),
		fmt.Sprintf("JSON_QUOTE(_utf8mb4 x'%x')", g.text(8)),
		pick(g, `'"2019-07-23"'`, `'"04:05:06.000000"'`, `'"base64:type15:/w=="'`, `'"2019-07-23 04:05:06.000000"'`),
		strconv.FormatInt(int64(integer)*pick[int64](g, 1, -1), 10),
		fmt.Sprintf("CAST(%d AS UNSIGNED)", integer),
		g.double(),
		g.decimal(g.IntN(30), 1+g.IntN(30)),
		"CAST("+g.decimal(1+g.IntN(30), 0)+" AS DECIMAL(30))",
		pick(g, "DATE'"+g.date()+"'", "TIME'"+g.time()+"'", "TIMESTAMP'"+g.dateTime()+"'"),
		g.bytes(pick(g, 4, 100)),
	)
}
