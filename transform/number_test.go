package transform

import (
	"fmt"
	"math/big"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// drawExact favours the edges of 64 bits and of the scale.
func drawExact(t *rapid.T) (number, *big.Rat) {
	digits := strconv.FormatInt(rapid.OneOf(rapid.Int64(), rapid.Int64Range(-200, 200), rapid.SampledFrom(tens[:])).Draw(t, "digits"), 10)
	want, _ := new(big.Rat).SetString(fmt.Sprint(digits, "e-", rapid.IntRange(0, 20).Draw(t, "scale")))
	places, _ := want.FloatPrec()
	n, err := parseNumber([]byte(want.FloatString(places + rapid.IntRange(0, 1).Draw(t, "zeros"))))
	if err != nil {
		t.Fatal(err)
	}
	return n, want
}

func TestNumbersAgreeWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		same := func(what string, got number, want *big.Rat) {
			_, whole := got.whole()
			if got.rat().Cmp(want) != 0 || whole != (want.IsInt() && want.Num().IsInt64()) {
				t.Fatalf("%s is %+v, want %s", what, got, want)
			}
			least, finite := want.FloatPrec()
			if places, ends := got.places(); ends != finite || finite && places != least {
				t.Fatalf("%s, %s, is said to need %d places", what, want, places)
			}
			for places := least; finite && places < least+2; places++ {
				if text := got.append(nil, places); string(text) != want.FloatString(places) {
					t.Fatalf("%s is spelled %s, want %s", what, text, want.FloatString(places))
				}
			}
		}
		for range 20 {
			a, x := drawExact(t)
			b, y := drawExact(t)
			places := rapid.IntRange(0, 20).Draw(t, "places")
			rounded, _ := new(big.Rat).SetString(x.FloatString(places))
			same("a", a, x)
			same("a rounded", a.round(places), rounded)
			same("the floor", a.floor(), new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())))
			same("a+b", a.add(b), new(big.Rat).Add(x, y))
			same("a-b", a.subtract(b), new(big.Rat).Sub(x, y))
			same("a*b", a.multiply(b), new(big.Rat).Mul(x, y))
			if got := a.compare(a.multiply(b)); got != x.Cmp(new(big.Rat).Mul(x, y)) || a.compare(b) != x.Cmp(y) {
				t.Fatalf("%s and %s are out of order", x, y)
			}
			if quotient, err := a.divide(b); err == nil {
				want := new(big.Rat).Quo(x, y)
				same("a/b", quotient, want)
				remainder, _ := a.remainder(b)
				want.SetInt(new(big.Int).Quo(want.Num(), want.Denom()))
				same("a%b", remainder, want.Sub(x, want.Mul(want, y)))
			}
		}
	})
}
