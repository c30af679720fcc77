package verify

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"syncer/change"
)

// patternRows is how many rows must be off in the same way for that to be no accident.
const patternRows = 3

const lostPrecision = "has lost precision"

// pattern names the regular way in which a value is off, or returns "".
func pattern(kind change.Kind, want, got change.Value) string {
	if want == nil || got == nil {
		return ""
	}
	switch kind {
	case change.DateTime, change.Timestamp:
		return timePattern(string(want), string(got))
	case change.Time:
		return timePattern("2000-01-01 "+string(want), "2000-01-01 "+string(got))
	case change.Decimal:
		if rounded(string(want), string(got)) {
			return lostPrecision
		}
	case change.Float, change.Double:
		if floatRounded(kind, string(want), string(got)) {
			return lostPrecision
		}
	default:
	}
	return ""
}

func timePattern(want, got string) string {
	const zoneStep, widestZones = 15 * time.Minute, 26 * time.Hour
	a, errA := time.Parse(time.DateTime, want)
	b, errB := time.Parse(time.DateTime, got)
	switch offset := b.Sub(a); {
	case errA != nil || errB != nil:
		return ""
	case offset != 0 && offset%zoneStep == 0 && offset.Abs() <= widestZones:
		return "is off by " + strings.TrimSuffix(offset.String(), "0s")
	case offset == 0 || places(got) < places(want) && offset.Abs().Seconds() < math.Pow10(-places(got)):
		return lostPrecision
	}
	return ""
}

// places counts the digits after the point, up to the last that is not zero.
func places(number string) int {
	_, fraction, _ := strings.Cut(number, ".")
	return len(strings.TrimRight(fraction, "0"))
}

// rounded reports whether got is want with fewer places, cut or rounded.
func rounded(want, got string) bool {
	gap := new(big.Rat).Sub(exact(want), exact(got))
	unit := exact("1e-" + strconv.Itoa(places(got)))
	return gap.Sign() == 0 || places(got) < places(want) && gap.Abs(gap).Cmp(unit) < 0
}

func floatRounded(kind change.Kind, want, got string) bool {
	a, _ := strconv.ParseFloat(want, 64)
	b, _ := strconv.ParseFloat(got, 64)
	bits := 64
	if kind == change.Float {
		bits = 32
	}
	short := strconv.FormatFloat(b, 'e', -1, bits)
	mantissa, _, _ := strings.Cut(short, "e")
	return float64(float32(a)) == b || strconv.FormatFloat(a, 'e', places(mantissa), 64) == short
}

// sorter holds back a table's differences that show a pattern, until it is known
// whether enough rows share it. It holds fewer than patternRows for each pattern.
type sorter struct {
	Seen map[string]int `json:"seen,omitempty"`
	Held []Difference   `json:"held,omitempty"`
}

// add returns the differences whose kind is now certain.
func (s *sorter) add(d Difference) (certain []Difference) {
	if len(d.Patterns) == 0 || d.Kind == Systematic {
		return []Difference{d}
	}
	if s.Seen == nil {
		s.Seen = map[string]int{}
	}
	for _, p := range d.Patterns {
		s.Seen[p]++
	}
	s.Held = slices.DeleteFunc(append(s.Held, d), func(held Difference) bool {
		shared := slices.ContainsFunc(held.Patterns, func(p string) bool { return s.Seen[p] >= patternRows })
		if shared {
			held.Kind = Systematic
			certain = append(certain, held)
		}
		return shared
	})
	return certain
}

// finish returns the rest, which were accidents after all.
func (s *sorter) finish() []Difference {
	rest := s.Held
	for i := range rest {
		rest[i].Patterns = nil
	}
	*s = sorter{}
	return rest
}
