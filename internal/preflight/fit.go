package preflight

import (
	"slices"
	"strconv"
	"strings"

	"syncer/change"
	"syncer/internal/sqltoken"
	"syncer/schema"
)

// describe spells what decides the values that a column holds.
func describe(c *schema.Column) string {
	text := string(c.Type)
	if c.Collation != "" {
		text += " COLLATE " + c.Collation
	}
	if c.SRID != "" {
		text += " SRID " + c.SRID
	}
	if c.Generated {
		text += " AS " + c.Expression
	}
	if c.NotNull {
		text += " NOT NULL"
	}
	return text
}

// holds reports whether every value of want reads back from have with the same bytes.
func holds(have, want *schema.Column) bool {
	return have.Charset == want.Charset && have.Expression == want.Expression &&
		(want.NotNull || !have.NotNull) && (have.SRID == "" || have.SRID == want.SRID) &&
		(have.Type == want.Type || wider(have.Type, want.Type, want.Charset))
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

func wider(have, want schema.Type, charset string) bool {
	h, w := have.Kind(), want.Kind()
	if h == change.Int && w == change.Uint {
		return integerBits[have.Base()] > integerBits[want.Base()]
	}
	if h != w || isUnsigned(have) && !isUnsigned(want) {
		return false
	}
	switch h {
	case change.Int, change.Uint:
		return integerBits[have.Base()] >= integerBits[want.Base()]
	case change.Bit:
		return argument(have, 0) >= argument(want, 0)
	case change.Decimal:
		return argument(have, 1) == argument(want, 1) && argument(have, 0) >= argument(want, 0)
	case change.Enum, change.Set: // values travel as positions
		return strings.HasPrefix(string(have), strings.TrimSuffix(string(want), ")")+",")
	case change.Geometry:
		return have.Base() == "geometry"
	case change.Text, change.Binary:
		return longer(have, want, charset)
	default:
		return false
	}
}

func isUnsigned(t schema.Type) bool {
	return t.Kind() != change.Enum && t.Kind() != change.Set && strings.Contains(string(t), " unsigned")
}

var lobBytes = map[string]int64{
	"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1, "longtext": 1<<32 - 1,
	"tinyblob": 1<<8 - 1, "blob": 1<<16 - 1, "mediumblob": 1<<24 - 1, "longblob": 1<<32 - 1,
}

// longer compares types of strings. A declared length counts characters, while a TEXT's counts bytes.
func longer(have, want schema.Type, charset string) bool {
	characters := lobBytes[want.Base()]
	bytes := characters
	if characters == 0 {
		characters = argument(want, 0)
		if bytes = characters; charset != "" {
			bytes *= 4
		}
	}
	switch have.Base() {
	case "binary", "vector": // one pads, and the other is not a string
		return false
	case "char": // drops trailing spaces
		return want.Base() == "char" && argument(have, 0) >= characters
	case "varchar", "varbinary":
		return argument(have, 0) >= characters
	default:
		return lobBytes[have.Base()] >= bytes
	}
}

// argument returns a number in a type's parentheses, or zero.
func argument(t schema.Type, i int) int64 { return numberIn(sqltoken.Split(string(t), 0), i) }

// numberIn returns the i-th number in the parentheses after the first token, or zero.
func numberIn(tokens sqltoken.Tokens, i int) int64 {
	if tokens.Next(); !tokens.Peek().Is("(") {
		return 0
	}
	list := tokens.Term().Inside().List()
	if i >= len(list) {
		return 0
	}
	n, _ := strconv.ParseInt(list[i].Peek().Text, 10, 64)
	return n
}

// constrains reports whether a column's collation may decide which rows are duplicates.
func constrains(t *schema.Table, column string) bool {
	return slices.ContainsFunc(t.Indexes, func(x schema.Index) bool {
		return x.Unique && (slices.Contains(x.Columns, column) || slices.Contains(x.Columns, ""))
	})
}

// stricterIndexes returns the unique indexes of t that rows of other could violate.
func stricterIndexes(t, other *schema.Table) (stricter []schema.Index) {
	for _, x := range t.Indexes {
		if x.Unique && !slices.ContainsFunc(other.Indexes, func(y schema.Index) bool { return y.Unique && implies(&y, &x) }) {
			stricter = append(stricter, x)
		}
	}
	return stricter
}

// implies reports whether rows that are unique in a must be unique in b, which
// is so if b looks at all that a does.
func implies(a, b *schema.Index) bool {
	for i := range a.Parts {
		covered := false
		for k := range b.Parts {
			covered = covered || covers(b, k, a, i)
		}
		if !covered {
			return false
		}
	}
	return true
}

// covers reports whether part k of b tells apart all values that part i of a does.
func covers(b *schema.Index, k int, a *schema.Index, i int) bool {
	if a.Parts[i] == b.Parts[k] {
		return true
	}
	if a.Columns[i] == "" || !strings.EqualFold(a.Columns[i], b.Columns[k]) {
		return false
	}
	prefixA, prefixB := numberIn(sqltoken.Split(a.Parts[i], 0), 0), numberIn(sqltoken.Split(b.Parts[k], 0), 0)
	return prefixB == 0 || prefixA != 0 && prefixB >= prefixA
}
