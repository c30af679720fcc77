package verify

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/suggest"
)

// totals counts rows and adds up their money columns, exactly.
type totals struct {
	rows    int64
	columns []moneyColumn
}

type moneyColumn struct {
	name  string
	index int
	limit string // on one difference; "" if none is declared
	sum   sum
}

// newTotals sums every DECIMAL column, and those that have a limit declared under
// the name that either side gives them.
func newTotals(shape *Shape, limits map[string]string) (t totals, err error) {
	declared := map[int]string{}
	for name, limit := range limits {
		i := shape.Index(name)
		if i < 0 {
			i = slices.IndexFunc(shape.Sources, func(source string) bool { return strings.EqualFold(source, name) })
		}
		problem := fault.Problem{Where: fmt.Sprintf("table %s, verify.money", shape.Name)}
		if i < 0 {
			problem.What, problem.Fix = "the target has no column "+name, suggest.Column(name, shape.Table)
			return t, problem
		}
		if kind := shape.Columns[i].Kind; kind < change.Int || kind > change.Double {
			problem.What, problem.Fix = fmt.Sprintf("%s is a %s column", name, kind), "name only columns that hold numbers"
			return t, problem
		}
		declared[i] = limit
	}
	for i, column := range shape.Columns {
		if limit, ok := declared[i]; ok || column.Kind == change.Decimal {
			t.columns = append(t.columns, moneyColumn{name: column.Name, index: i, limit: limit})
		}
	}
	return t, nil
}

func (t *totals) add(row change.Row) {
	t.rows++
	at := 0
	for i := range t.columns {
		c := &t.columns[i]
		var v change.Value
		v, row = row.Skip(c.index - at).Next()
		at = c.index + 1
		c.sum.add(v)
	}
}

// value is zero for no row and for NULL.
func (c moneyColumn) value(row change.Row) string {
	if row == nil || row.Value(c.index) == nil {
		return "0"
	}
	return string(row.Value(c.index))
}

// gap returns by how much the target's row exceeds the origin's.
func (c moneyColumn) gap(want, got change.Row) string { return plus(c.value(got), c.value(want), -1) }

func (c moneyColumn) exceeds(gap string) bool {
	return c.limit != "" && new(big.Rat).Abs(exact(gap)).Cmp(exact(c.limit)) > 0
}

// sum adds numbers in an int64 for as long as they fit.
type sum struct {
	units int64 // of 10^-scale
	scale int
	rest  string
}

func (s *sum) add(v change.Value) {
	units, scale, small := parseUnits(v)
	switch {
	case v == nil:
	case !small:
		s.rest = plus(s.rest, string(v), 1)
	case scale != s.scale || s.units > math.MaxInt64/2 || s.units < math.MinInt64/2:
		*s = sum{units: units, scale: scale, rest: s.String()}
	default:
		s.units += units
	}
}

func (s sum) String() string {
	return plus(s.rest, exact(fmt.Sprintf("%de-%d", s.units, s.scale)).FloatString(s.scale), 1)
}

// parseUnits reads a number of at most 18 digits and no exponent.
func parseUnits(v change.Value) (units int64, scale int, ok bool) {
	sign := int64(1)
	for i, c := range v {
		switch c {
		case '-':
			sign = -1
		case '.':
			scale = len(v) - i - 1
		case 'e':
			return 0, 0, false
		default:
			units = units*10 + int64(c-'0')
		}
	}
	return sign * units, scale, len(v) <= 18
}

// floatPlaces is where sums of FLOAT and DOUBLE columns are rounded.
const floatPlaces = 6

// plus returns a + b × times, with as many places as either has. "" is zero.
func plus(a, b string, times int64) string {
	total := exact(b)
	total.Add(exact(a), total.Mul(total, big.NewRat(times, 1)))
	return total.FloatString(max(scaleOf(a), scaleOf(b)))
}

func scaleOf(number string) int {
	if strings.Contains(number, "e") {
		return floatPlaces
	}
	_, fraction, _ := strings.Cut(number, ".")
	return len(fraction)
}

// exact reads a number. Anything else, as a target column of another type may hold, is zero.
func exact(number string) *big.Rat {
	if r, ok := new(big.Rat).SetString(number); ok {
		return r
	}
	return new(big.Rat)
}
