package route

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"syncer/change"
	"syncer/internal/suggest"
)

var errDivisor = errors.New("leads to a divisor that is not above zero")

var unaries = map[string]func(int64) int64{
	"abs":      func(a int64) int64 { return max(a, -a) },
	"bitnot":   func(a int64) int64 { return ^a },
	"int32":    func(a int64) int64 { return int64(int32(a)) },
	"javaLong": func(a int64) int64 { return int64(javaLongHash(uint64(a))) },
}

var binaries = map[string]struct {
	apply   func(a, b int64) int64
	divides bool // b must be above zero
}{
	"+":        {apply: func(a, b int64) int64 { return a + b }},
	"-":        {apply: func(a, b int64) int64 { return a - b }},
	"*":        {apply: func(a, b int64) int64 { return a * b }},
	"min":      {apply: func(a, b int64) int64 { return min(a, b) }},
	"max":      {apply: func(a, b int64) int64 { return max(a, b) }},
	"bitand":   {apply: func(a, b int64) int64 { return a & b }},
	"bitor":    {apply: func(a, b int64) int64 { return a | b }},
	"bitxor":   {apply: func(a, b int64) int64 { return a ^ b }},
	"bitshl":   {apply: func(a, b int64) int64 { return a << (b & 63) }},
	"bitshr":   {apply: func(a, b int64) int64 { return a >> (b & 63) }},
	"bitushr":  {apply: func(a, b int64) int64 { return int64(uint64(a) >> (b & 63)) }},
	"/":        {func(a, b int64) int64 { return a / b }, true},
	"%":        {func(a, b int64) int64 { return a % b }, true},
	"floorMod": {floorModOf, true},
	"jump":     {func(a, b int64) int64 { return jump(uint64(a), b) }, true},
}

func floorModOf(a, b int64) int64 {
	if a%b < 0 {
		return a%b + b
	}
	return a % b
}

// reader is a function of a column's text.
type reader struct {
	kinds []change.Kind
	dated bool
	read  func(text []byte) (int64, error)
}

var readers = map[string]reader{
	"int64": {integerKinds, false, func(text []byte) (int64, error) {
		v, err := readInteger(text)
		return int64(v.bits), err
	}},
	"javaBigInteger": {integerKinds, false, func(text []byte) (int64, error) {
		h, err := javaBigIntegerHash(text)
		return int64(h), err
	}},
	"javaString": {textKinds, false, func(text []byte) (int64, error) {
		if !utf8.Valid(text) {
			return 0, errNotText
		}
		return int64(javaStringHash(text)), nil
	}},
	"crc32": {textKinds, false, func(text []byte) (int64, error) { return int64(crc32.ChecksumIEEE(text)), nil }},
	"year":  dateReader(clock.year),
	"month": dateReader(clock.month),
	"day":   dateReader(clock.day),
	"hour":  dateReader(clock.hour),
}

func dateReader(part func(clock) int64) reader {
	return reader{timeKinds, true, func(text []byte) (int64, error) {
		c, err := readClock(text)
		return part(c), err
	}}
}

func (c *compiler) call(name string, arguments ...ast.Node) term {
	unary := unaries[name]
	_, isBinary := binaries[name]
	reader, isReader := readers[name]
	switch {
	case isBinary && len(arguments) == 2:
		return c.binary(name, c.compile(arguments[0]), arguments[1])
	case isBinary:
		return c.refuse(name+" takes two arguments", "write "+name+"(a, b)")
	case unary == nil && !isReader:
		names := slices.Concat(slices.Collect(maps.Keys(unaries)), slices.Collect(maps.Keys(binaries)), slices.Collect(maps.Keys(readers)))
		slices.Sort(names)
		return c.refuse("unknown function "+name, suggest.Fix(name, slices.DeleteFunc(names, func(n string) bool { return !unicode.IsLetter(rune(n[0])) })))
	case len(arguments) != 1:
		return c.refuse(name+" takes one argument", "write "+name+"(a)")
	case unary != nil:
		a := c.compileNumber(arguments[0])
		return combine(name, func(s *scratch) int64 { return unary(a.number(s)) }, a)
	}
	a := c.compile(arguments[0])
	if !c.require(a, reader.kinds, reader.dated) {
		return c.refuse(name+" reads a column, not a computed number", fmt.Sprintf("write it as in %s(user_id)", name))
	}
	return combine(name, func(s *scratch) int64 { return s.check(reader.read(a.text(s))) }, a)
}

func (c *compiler) binary(name string, left term, right ast.Node) term {
	operator := binaries[name]
	a := c.asNumber(left)
	b := c.compileNumber(right)
	if divisor, written := right.(*ast.IntegerNode); written && operator.divides {
		if divisor.Value == 0 {
			return c.refuse("the expression divides by zero", "correct the divisor")
		}
		if left.text != nil && (name == "%" || name == "floorMod") && divisor.Value <= math.MaxUint32 {
			return combine(name, exactRemainder(left, uint64(divisor.Value), name == "%"), a, b)
		}
	}
	return combine(name, func(s *scratch) int64 {
		x, y := a.number(s), b.number(s)
		if operator.divides && y <= 0 {
			return s.fail(errDivisor)
		}
		return operator.apply(x, y)
	}, a, b)
}

// exactRemainder divides a column of any length, as a router that holds it in a BigInteger does.
func exactRemainder(column term, n uint64, signed bool) number {
	return func(s *scratch) int64 {
		text := column.text(s)
		r, err := floorMod(text, n)
		if signed && r != 0 && text[0] == '-' {
			r -= n
		}
		return s.check(int64(r), err)
	}
}
