package transform

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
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
// asked to. Invariant: big is nil exactly when the number is an int64.
type number struct {
	small int64
	big   *big.Rat // never modified
}

func parseNumber(text []byte) (number, error) {
	if n, ok := parseShort(text); ok {
		return n, nil
	}
	if len(text) <= maxDigits && numberForm.Match(text) {
		if r, ok := new(big.Rat).SetString(string(text)); ok {
			return fromRat(r), nil
		}
	}
	return number{}, errNotNumber
}

// parseShort is the quick way for integers and decimals whose digits fit an int64.
func parseShort(text []byte) (number, bool) {
	const longest = len("-9223372036854775808")
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	if len(text) > longest || len(fraction) > 18 || bytes.ContainsAny(fraction, "+-") {
		return number{}, false
	}
	n, err := strconv.ParseInt(string(whole)+string(fraction), 10, 64)
	unit := int64(math.Pow10(len(fraction)))
	if n%unit == 0 {
		return number{small: n / unit}, err == nil
	}
	return number{big: big.NewRat(n, unit)}, err == nil
}

func fromRat(r *big.Rat) number {
	if r.IsInt() && r.Num().IsInt64() {
		return number{small: r.Num().Int64()}
	}
	return number{big: r}
}

func (a number) rat() *big.Rat {
	if a.big != nil {
		return a.big
	}
	return new(big.Rat).SetInt64(a.small)
}

func bothSmall(a, b number) bool { return a.big == nil && b.big == nil }

func (a number) compare(b number) int {
	if bothSmall(a, b) {
		return cmp.Compare(a.small, b.small)
	}
	return a.rat().Cmp(b.rat())
}

func (a number) negative() bool { return a.small < 0 || a.big != nil && a.big.Sign() < 0 }

func (a number) add(b number) number {
	if sum := a.small + b.small; bothSmall(a, b) && (sum > a.small) == (b.small > 0) {
		return number{small: sum}
	}
	return fromRat(new(big.Rat).Add(a.rat(), b.rat()))
}

func (a number) negate() number {
	if a.big == nil && a.small != math.MinInt64 {
		return number{small: -a.small}
	}
	return fromRat(new(big.Rat).Neg(a.rat()))
}

func (a number) subtract(b number) number { return a.add(b.negate()) }

func (a number) multiply(b number) number {
	if bothSmall(a, b) && a.small == int64(int32(a.small)) && b.small == int64(int32(b.small)) {
		return number{small: a.small * b.small}
	}
	return fromRat(new(big.Rat).Mul(a.rat(), b.rat()))
}

func (a number) divide(b number) (number, error) {
	if b == (number{}) {
		return number{}, errDivision
	}
	return fromRat(new(big.Rat).Quo(a.rat(), b.rat())), nil
}

// remainder has the sign of a, as in MySQL.
func (a number) remainder(b number) (number, error) {
	if bothSmall(a, b) && b.small != 0 {
		return number{small: a.small % b.small}, nil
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
		return a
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
		return a
	}
	text := a.big.FloatString(places)
	if n, ok := parseShort([]byte(text)); ok {
		return n
	}
	r, _ := new(big.Rat).SetString(text)
	return fromRat(r)
}

// places returns how many decimal places the number needs, if finitely many.
func (a number) places() (n int, finite bool) {
	if a.big == nil {
		return 0, true
	}
	return a.big.FloatPrec()
}

// append spells the number with at least as many places as it needs.
func (a number) append(dst []byte, places int) []byte {
	if a.big == nil && places == 0 {
		return strconv.AppendInt(dst, a.small, 10)
	}
	return append(dst, a.rat().FloatString(places)...)
}
