package route

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

var periodForm = regexp.MustCompile(`^(?:([1-9]\d{0,3}) *)?(hour|day|week|month|quarter|year)s?$`)

// units holds the length of each unit, and the pattern that tells its buckets apart.
var units = map[string]struct {
	months, hours int
	pattern       string
}{
	"hour": {0, 1, "yyyyMMddHH"}, "day": {0, 24, "yyyyMMdd"}, "week": {0, 7 * 24, "yyyyMMdd"},
	"month": {1, 0, "yyyyMM"}, "quarter": {3, 0, "yyyyMM"}, "year": {12, 0, "yyyy"},
}

// intervalRule finds the calendar bucket of a key. Buckets are reckoned on the
// wall clock, so a day on which clocks change is still one day.
func intervalRule(s *Spec, problems *findings) *rule {
	from, okFrom := parseDate(s.From)
	to, okTo := parseDate(s.To)
	period := periodForm.FindStringSubmatch(s.Every)
	if !okFrom {
		problems.add("from", "the start of the first bucket is not given as a date", dateFix)
	}
	if !okTo || okFrom && to.Before(from) {
		problems.add("to", "no date is given, at or after from, that falls in the last bucket", dateFix)
	}
	if period == nil {
		problems.add("every", "the length of a bucket is not given", "write hour, day, week, month, quarter or year, or several as in every: 3 months")
	}
	if len(*problems) > 0 {
		return nil
	}
	amount, _ := strconv.Atoi(cmp.Or(period[1], "1"))
	unit := units[period[2]]
	var starts []time.Time
	edges := []clock{clockOf(from)} // the starts, and the end of the last bucket
	for start := from; !start.After(to); {
		if starts = append(starts, start); len(starts) > MaxShards {
			return problems.refuse("every", fmt.Sprintf("that makes more than %d buckets", MaxShards), "take longer buckets, or an earlier end")
		}
		start = addMonths(start, amount*unit.months).Add(time.Duration(amount*unit.hours) * time.Hour)
		edges = append(edges, clockOf(start))
	}
	if !s.imply(len(starts), "the buckets", problems) {
		return nil
	}
	s.Name = cmp.Or(s.Name, "{table}_{start:"+unit.pattern+"}")
	errOutside := fmt.Errorf("is outside the buckets, which run from %s until %s", from.Format(time.DateTime), edges[len(starts)].inUTC().Format(time.DateTime))
	r := s.keyedRule(Interval, timeKinds, func(key []byte) (uint64, error) {
		c, err := readClock(key)
		passed := countThrough(edges, c, cmp.Compare[clock])
		if err != nil || passed == 0 || passed == uint64(len(edges)) {
			return 0, cmp.Or(err, errOutside)
		}
		return passed - 1, nil
	})
	r.starts, r.inputs[0].dated, r.settings = starts, true, fmt.Sprintf(" %d", edges)
	r.setZone(s)
	return r
}

// addMonths stops at the end of a shorter month, as Java does, where AddDate runs over.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}
