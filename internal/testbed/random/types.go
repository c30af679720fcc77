// Package random makes up tables, values and workloads, as SQL, from a seed. It
// favours the values at which copies go wrong, and shares no code with the product.
package random

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Session must be run on a connection before this package's statements. It lets
// in zero dates and invalid ENUM members, and trims what does not fit a column.
const Session = "SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+00:00'"

// Generator is a repeatable sequence of choices, for one goroutine.
type Generator struct {
	*rand.Rand
	// Vectors adds the type VECTOR, which needs MySQL 9.
	Vectors bool
}

// New returns the generator of a seed.
func New(seed uint64) *Generator { return &Generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](g *Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *Generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// Type is a column type and a supply of expressions for its values, never NULL.
type Type struct {
	SQL     string
	Value   func() string
	Indexed Indexing
}

// Indexing says how a type can be part of a key.
type Indexing int

// The ways of indexing a type.
const (
	Whole Indexing = iota
	WholeOrPrefix
	PrefixOnly
	Never
)

// Types returns every type and character set, with random lengths and scales.
func (g *Generator) Types() []Type {
	var types []Type
	for _, family := range g.families() {
		types = append(types, family...)
	}
	return types
}

// Type returns any type, each family being as likely as any other.
func (g *Generator) Type() Type { return pick(g, pick(g, g.families()...)...) }

func (g *Generator) families() [][]Type {
	return [][]Type{
		g.integers(), g.decimals(), g.floats(), g.bits(), g.members(), g.temporals(),
		g.texts(), g.binaries(), g.shapes(), {{"JSON", g.JSON, Never}},
	}
}

func (g *Generator) integers() []Type {
	var types []Type
	for i, name := range []string{"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT"} {
		shift := 64 - []int{8, 16, 24, 32, 64}[i]
		signed := func() string { return strconv.FormatInt(int64(g.bitPattern(64-shift)<<shift)>>shift, 10) }
		unsigned := g.unsigned(64 - shift)
		types = append(types, Type{name, signed, Whole}, Type{name + " UNSIGNED", unsigned, Whole}, Type{name + " ZEROFILL", unsigned, Whole})
	}
	return types
}

// bitPattern crowds around zero, the sign bit and the top, where doubles cannot tell neighbours apart.
func (g *Generator) bitPattern(bits int) uint64 {
	near := pick(g, 0, 1<<(bits-1), g.Uint64()) + g.Uint64N(64) - 32
	return near & (math.MaxUint64 >> (64 - bits))
}

func (g *Generator) unsigned(bits int) func() string {
	return func() string { return strconv.FormatUint(g.bitPattern(bits), 10) }
}

func (g *Generator) decimals() []Type {
	decimal := func(precision, scale int, attribute string) Type {
		value := func() string { return g.decimal(precision-scale, scale) }
		return Type{fmt.Sprintf("DECIMAL(%d,%d)%s", precision, scale, attribute), value, Whole}
	}
	precision := 1 + g.IntN(65)
	return []Type{
		decimal(65, 30, ""), decimal(65, 0, ""), decimal(20, 0, ""), decimal(9, 9, ""), decimal(12, 2, " ZEROFILL"),
		decimal(4, 4, " ZEROFILL"), decimal(precision, g.IntN(min(precision, 30)+1), ""),
	}
}

// decimal often repeats one digit up to the last few, so that values differ only far behind.
func (g *Generator) decimal(whole, scale int) string {
	digits := []byte(strings.Repeat(pick(g, "0", "9", "7"), whole+scale))
	for i := max(0, len(digits)-pick(g, 0, 3, 3, g.IntN(66))); i < len(digits); i++ {
		digits[i] = byte('0' + g.IntN(10))
	}
	text := pick(g, "", "", "-") + "0" + string(digits[:whole])
	if scale == 0 {
		return text
	}
	return text + "." + string(digits[whole:])
}

func (g *Generator) floats() []Type {
	single := func() string {
		return g.float(float64(math.Float32frombits(g.Uint32())), math.MaxFloat32, math.SmallestNonzeroFloat32)
	}
	scaled := func() string { return g.decimal(pick(g, 1, 3, 6, 20), 6) }
	return []Type{
		{"FLOAT", single, Whole}, {"FLOAT ZEROFILL", single, Whole}, {"DOUBLE", g.double, Whole},
		{"FLOAT(7,2)", scaled, Whole}, {"FLOAT(8,2)", scaled, Whole}, {"FLOAT(16,2)", scaled, Whole},
		{"DOUBLE(10,4) ZEROFILL", scaled, Whole}, {"DOUBLE(22,5)", scaled, Whole},
	}
}

func (g *Generator) double() string {
	return g.float(math.Float64frombits(g.Uint64()), math.MaxFloat64, math.SmallestNonzeroFloat64)
}

func (g *Generator) float(arbitrary, largest, smallest float64) string {
	if math.IsNaN(arbitrary) || math.IsInf(arbitrary, 0) {
		arbitrary = 1
	}
	power := math.Pow10(g.IntN(50) - 25)
	f := pick(g, arbitrary, arbitrary, g.Float64()*power, float64(g.IntN(1000))/10, pick(g, 0, largest, smallest, power))
	return strconv.FormatFloat(f*pick(g, 1.0, -1), 'e', -1, 64)
}

func (g *Generator) bits() []Type {
	var types []Type
	for _, n := range []int{1, 8, 64, 2 + g.IntN(62)} {
		types = append(types, Type{fmt.Sprintf("BIT(%d)", n), g.unsigned(n), Whole})
	}
	return types
}

func (g *Generator) members() []Type {
	labels := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf("'%d'", n-i)
		}
		return strings.Join(list, ",")
	}
	upTo := func(n int) func() string { return func() string { return strconv.Itoa(g.IntN(n + 1)) } }
	return []Type{
		{`ENUM('z','','it''s','a,b','NULL','é','b\\s')`, upTo(7), Whole},
		{"ENUM('2','0','1') CHARACTER SET latin1", upTo(3), Whole},
		{"ENUM(" + labels(300) + ")", upTo(300), Whole},
		{"SET('4','é','2','1') CHARACTER SET utf16", g.unsigned(4), Whole},
		{"SET(" + labels(10) + ")", g.unsigned(10), Whole},
		{"SET(" + labels(64) + ")", g.unsigned(64), Whole},
	}
}

func (g *Generator) temporals() []Type {
	quoted := func(value func() string) func() string { return func() string { return "'" + value() + "'" } }
	year := func() string { return strconv.Itoa(pick(g, 0, 1901, 2155, 1901+g.IntN(255))) }
	types := []Type{{"YEAR", year, Whole}, {"DATE", quoted(g.date), Whole}}
	for _, digits := range []int{0, 1 + g.IntN(5), 6} {
		types = append(types,
			Type{fmt.Sprintf("TIME(%d)", digits), quoted(g.time), Whole},
			Type{fmt.Sprintf("DATETIME(%d)", digits), quoted(g.dateTime), Whole},
			Type{fmt.Sprintf("TIMESTAMP(%d)", digits), quoted(g.timestamp), Whole})
	}
	return types
}

func (g *Generator) date() string {
	if g.oneIn(8) {
		return pick(g, "0000-00-00", "0000-01-01", "9999-12-31", "1582-10-10", "2023-02-30", "2023-03-02")
	}
	return fmt.Sprintf("%04d-%02d-%02d", pick(g, 2023, g.IntN(10000)), g.IntN(13), g.IntN(32))
}

func (g *Generator) clock(hours int) string {
	return fmt.Sprintf("%02d:%02d:%02d.%06d", g.IntN(hours), pick(g, 0, g.IntN(60)), pick(g, 0, g.IntN(60)),
		pick(g, 0, 1, 500000, g.IntN(1000000)))
}

func (g *Generator) time() string {
	if g.oneIn(10) {
		return pick(g, "838:59:59", "-838:59:59", "00:00:00", "831:59:59")
	}
	return pick(g, "", "-") + g.clock(pick(g, 1, 40, 838))
}

func (g *Generator) dateTime() string {
	if g.oneIn(10) {
		return pick(g, "0000-00-00 00:00:00", "9999-12-31 23:59:59", "1970-01-01 00:00:00")
	}
	return g.date() + " " + g.clock(24)
}

func (g *Generator) timestamp() string {
	if g.oneIn(10) {
		return pick(g, "0000-00-00 00:00:00", "1970-01-01 00:00:01", "2038-01-19 03:14:07")
	}
	return fmt.Sprintf("%d-%02d-%02d %s", 1971+g.IntN(67), 1+g.IntN(12), 1+g.IntN(28), g.clock(24))
}
