package route

import (
	"cmp"
	"errors"
	"time"

	"syncer/change"
)

var (
	timeKinds  = []change.Kind{change.Date, change.DateTime, change.Timestamp, change.Text}
	errNotDate = errors.New("is not a date")
)

// clock is the reading of a calendar and a clock, as the number YYYYMMDDhhmmss.
// Unlike a time.Time it can hold MySQL's zero and impossible dates, in their order.
type clock int64

func (c clock) year() int64  { return int64(c / 1e10) }
func (c clock) month() int64 { return int64(c / 1e8 % 100) }
func (c clock) day() int64   { return int64(c / 1e6 % 100) }
func (c clock) hour() int64  { return int64(c / 1e4 % 100) }

// readClock reads a date with or without a time of day. Fractions of a second
// play no part, since no boundary falls within one.
func readClock(text []byte) (clock, error) {
	const form = "0000-00-00 00:00:00.000000000"
	if n := len(text); n != len(time.DateOnly) && n < len(time.DateTime) || n > len(form) {
		return 0, errNotDate
	}
	var c clock
	for i := range max(len(text), len(time.DateTime)) {
		got := form[i]
		if i < len(text) {
			got = text[i]
		}
		switch {
		case form[i] != '0' && got != form[i], form[i] == '0' && got-'0' > 9:
			return 0, errNotDate
		case form[i] == '0' && i < len(time.DateTime):
			c = c*10 + clock(got-'0')
		}
	}
	return c, nil
}

func clockOf(t time.Time) clock {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return clock(year*1e4+int(month)*100+day)*1e6 + clock(hour*1e4+minute*100+second)
}

func (c clock) inUTC() time.Time {
	return time.Date(int(c.year()), time.Month(c.month()), int(c.day()), int(c.hour()), int(c/100%100), int(c%100), 0, time.UTC)
}

// parseDate reads a date of a spec, which must be on the calendar.
func parseDate(text string) (time.Time, bool) {
	c, err := readClock([]byte(text))
	return c.inUTC(), err == nil && len(text) <= len(time.DateTime) && clockOf(c.inUTC()) == c
}

const dateFix = `write it as in 2026-01-01 or "2026-01-01 08:00:00"`

// setZone completes a rule that has a dated input.
func (r *rule) setZone(s *Spec) {
	r.zone = cmp.Or(s.TimeZone, time.UTC)
	r.settings += " in " + r.zone.String()
}
