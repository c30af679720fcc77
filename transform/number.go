package transform

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"regexp"
)

// maxDigits bounds the work that a number in a row or a file can cause. The
// widest DOUBLE, written out, has about 330.
const maxDigits = 400

var (
	errDivision  = errors.New("division by zero")
	errNotNumber = errors.New("the text is not a number")

	numberForm = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)
)

// number is an exact rational of any size, so nothing overflows or rounds unless
// asked to. Invariant: big is nil for every int64, and then scale is zero.
type number struct {
	decimal
	big *big.Rat // never modified; where it is set, decimal is zero
}

func integer(n int64) number { return number{small: n} }

func parseNumber(text []byte) (number, error) {
	if d, ok := parseDecimal(text); ok {
		return number{decimal: d}, nil
	}
	if len(text) <= maxDigits && numberForm.Match(text) {
		if r, ok := new(big.Rat).SetString(string(text)); ok {
			return fromRat(r), nil
		}
	}
	return number{}, errNotNumber
}

func fromRat(r *big.Rat) number {
	if r.IsInt() && r.Num().IsInt64() {
		return integer(r.Num().Int64())
	}
	return number{big: r}
}

func (a number) rat() *big.Rat {
	if a.big != nil {
		return a.big
	}
	return big.NewRat(a.small, tens[a.scale])
}

// whole returns the number as an int64, if it is one.
func (a number) whole() (int64, bool) { return a.small, a.big == nil && a.scale == 0 }

// combine works out an operation in 64 bits if it can, and otherwise in as many as it takes.
func combine(a, b number, quick func(a, b decimal) (decimal, bool), exact func(z, a, b *big.Rat) *big.Rat) number {
	if a.big == nil && b.big == nil {
		if d, ok := quick(a.decimal, b.decimal); ok {
			return number{decimal: d}
		}
	}
	return fromRat(exact(new(big.Rat), a.rat(), b.rat()))
}

func (a number) compare(b number) int {
	if a.big == nil && b.big != nil && b.big.IsInt() {
		return -b.big.Sign() // It is beyond any decimal.
	}
	if x, y, _, ok := align(a.decimal, b.decimal); ok && a.big == nil && b.big == nil {
		return cmp.Compare(x, y)
	}
	return a.rat().Cmp(b.rat())
}

func (a number) negative() bool { return a.small < 0 || a.big != nil && a.big.Sign() < 0 }

func (a number) add(b number) number { return combine(a, b, decimal.add, (*big.Rat).Add) }

func (a number) negate() number {
	if a.big == nil && a.small != math.MinInt64 {
		return number{decimal: decimal{-a.small, a.scale}}
	}
	return fromRat(new(big.Rat).Neg(a.rat()))
}

func (a number) subtract(b number) number { return a.add(b.negate()) }

func (a number) multiply(b number) number { return combine(a, b, decimal.multiply, (*big.Rat).Mul) }

func (a number) divide(b number) (number, error) {
	if b == (number{}) {
		return number{}, errDivision
	}
	return combine(a, b, decimal.divide, (*big.Rat).Quo), nil
}

// remainder has the sign of a, as in MySQL.
func (a number) remainder(b number) (number, error) {
	if x, y, scale, ok := align(a.decimal, b.decimal); ok && a.big == nil && y != 0 {
		return number{decimal: trimmed(x%y, scale)}, nil
	}
	quotient, err := a.divide(b)
	return a.subtract(quotient.truncate().multiply(b)), err
}

func (a number) abs() number {
	if a.negative() {
		return a.negate()
	}
	return a
}

func (a number) floor() number {
	if a.big == nil {
		if a.scale > 0 && a.small < 0 {
			return integer(a.small/tens[a.scale] - 1)
		}
		return integer(a.small / tens[a.scale])
	}
	return fromRat(new(big.Rat).SetInt(new(big.Int).Div(a.big.Num(), a.big.Denom())))
}

func (a number) ceil() number { return a.negate().floor().negate() }

func (a number) truncate() number {
	if a.negative() {
		return a.ceil()
	}
	return a.floor()
}

// round takes halves away from zero, as MySQL does for exact numbers.
func (a number) round(places int) number {
	if a.big == nil {
		return number{decimal: a.decimal.round(places)}
	}
	r, _ := new(big.Rat).SetString(a.big.FloatString(places))
	return fromRat(r)
}

// places returns how many decimal places the number needs, if finitely many.
func (a number) places() (n int, finite bool) {
	if a.big == nil {
		return a.scale, true
	}
	return a.big.FloatPrec()
}

// append spells the number with at least as many places as it needs.
func (a number) append(dst []byte, places int) []byte {
	if a.big == nil {
		return a.decimal.append(dst, places)
	}
	return append(dst, a.big.FloatString(places)...)
}
