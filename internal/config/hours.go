package config

import (
	"strings"
	"time"
	_ "time/tzdata" // Zones must work in a container that has none.
)

const minutesPerDay = 24 * 60

// Hours is a daily span of wall-clock time. The zero value is the whole day.
type Hours struct {
	start, length int // in minutes
	zone          *time.Location
}

// Wait returns how long it is until the hours begin, or zero during them.
func (h Hours) Wait(now time.Time) time.Duration {
	if h.contain(now) {
		return 0
	}
	// Stepping, unlike date arithmetic, is right on the days that clocks change.
	next := now.Truncate(time.Minute)
	for !h.contain(next) {
		next = next.Add(time.Minute)
	}
	return next.Sub(now)
}

func (h Hours) contain(t time.Time) bool {
	if h.zone == nil {
		return true
	}
	hour, minute, _ := t.In(h.zone).Clock()
	return (hour*60+minute-h.start+minutesPerDay)%minutesPerDay < h.length
}

func readHours(f fields) Hours {
	span, zone := f.get("hours"), f.get("time_zone")
	if span.given() {
		f.need("time_zone", "say whose clock the hours follow, as in time_zone: Asia/Shanghai or UTC")
	} else if zone.given() {
		zone.problem("time_zone applies to hours, which are not given", `add hours: "02:00-06:00", or remove it`)
	}
	h := span.parse(Hours{}, `two different times of day, as in "02:00-06:00" or "22:00-05:30"`, parseSpan)
	h.zone = zone.zone()
	return h
}

func parseSpan(text string) (Hours, bool) {
	from, to, _ := strings.Cut(strings.NewReplacer(" ", "", "–", "-").Replace(text), "-")
	start, okStart := parseClock(from)
	end, okEnd := parseClock(to)
	if end < start {
		end += minutesPerDay
	}
	return Hours{start: start, length: end - start}, okStart && okEnd && end > start
}

func parseClock(text string) (minutes int, ok bool) {
	if text == "24:00" {
		return minutesPerDay, true
	}
	t, err := time.Parse("15:04", text)
	return t.Hour()*60 + t.Minute(), err == nil
}
