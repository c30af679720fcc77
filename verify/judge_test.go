package verify

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"syncer/change"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		kind               change.Kind
		want, got, pattern string
	}{
		{change.DateTime, "2026-01-01 00:00:00.5", "2026-01-01 08:00:00.5", "is off by 8h0m"},
		{change.Timestamp, "2026-01-01 06:00:00", "2026-01-01 00:15:00", "is off by -5h45m"},
		{change.DateTime, "2026-01-01 00:00:00", "2026-01-01 08:00:01", ""},
		{change.DateTime, "2026-01-01 00:00:00", "2026-01-03 00:00:00", ""},
		{change.DateTime, "0000-00-00 00:00:00", "2026-01-01 00:00:00", ""},
		{change.DateTime, "2026-01-01 00:00:00.789", "2026-01-01 00:00:01", lostPrecision},
		{change.DateTime, "2026-01-01 00:00:00.789", "2026-01-01 00:00:00.788", ""},
		{change.Time, "10:00:00.123456", "10:00:00.123000", lostPrecision},
		{change.Decimal, "1.25", "1.3", lostPrecision},
		{change.Decimal, "-1.25", "-1.00", lostPrecision},
		{change.Decimal, "1.25", "1.26", ""},
		{change.Decimal, "1.25", "3.00", ""},
		{change.Double, "1.23456789e+00", "1.23457e+00", lostPrecision},
		{change.Double, "1e-01", "1.0000000149011612e-01", lostPrecision},
		{change.Float, "1.2345677614212036e+00", "1.234570026397705e+00", lostPrecision},
		{change.Float, "1.100000023841858e+00", "1.1000001430511475e+00", ""},
		{change.Text, "abc", "ab", ""},
	} {
		if got := pattern(c.kind, change.Value(c.want), change.Value(c.got)); got != c.pattern {
			t.Errorf("%s %s against %s: got %q, want %q", c.kind, c.got, c.want, got, c.pattern)
		}
	}
}

func TestAPatternNeedsThreeRows(t *testing.T) {
	var s sorter
	var out []Difference
	for i, pattern := range []string{"a", "b", "a", "b", "a", "a"} {
		out = append(out, s.add(Difference{Kind: Changed, Key: fmt.Sprint(i), Patterns: []string{pattern}})...)
	}
	var got []string
	for _, d := range append(out, s.finish()...) {
		got = append(got, d.Key+string(d.Kind[0]))
	}
	if want := "0s 2s 4s 5s 1c 3c"; strings.Join(got, " ") != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestSumsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s sum
		want := new(big.Rat)
		for _, number := range rapid.SliceOf(rapid.StringMatching(`-?(9{18}|[1-9][0-9]{0,20})(\.[0-9]{1,3})?`)).Draw(t, "numbers") {
			for range 7 {
				s.add(change.Value(number))
				s.add(nil)
				want.Add(want, exact(number))
			}
		}
		if got := exact(s.String()); got.Cmp(want) != 0 {
			t.Fatalf("got %s, want %s", s, want.FloatString(3))
		}
	})
}

func TestMoneyMustBeANumericColumn(t *testing.T) {
	shape := &Shape{Table: &change.Table{Name: "t", Columns: []change.Column{{Name: "note", Kind: change.Text}}}, Sources: []string{"memo"}}
	for column, want := range map[string]string{"memo": "is a text column", "noet": "note"} {
		if _, err := newTotals(shape, map[string]string{column: "1"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", column, err)
		}
	}
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return epoch.Add(time.Duration(n) * time.Minute) }

// ran records a pass from one minute to another.
func (r Record) ran(slot Slot, mode Mode, from, to int, edit func(*Report)) Record {
	report := NewReport("id", slot, Request{Mode: mode}, minute(from))
	r = r.Begin(report)
	if report.FinishedAt = minute(to); edit != nil {
		edit(&report)
	}
	return r.Advance(report, minute(to))
}

func TestCleanPassesAreFullAndConsecutive(t *testing.T) {
	found := func(r *Report) { r.Found, r.Fresh, r.Repaired = 1, 1, 1 }
	var r Record
	for i, step := range []struct {
		mode     Mode
		from, to int
		edit     func(*Report)
		want     int
	}{
		{Full, 0, 10, nil, 1},
		{Full, 5, 12, nil, 1}, // overlaps the first
		{Sample, 12, 13, nil, 1},
		{Full, 13, 14, func(r *Report) { r.Error = "failed" }, 1},
		{Full, 14, 15, nil, 2},
		{Recent, 20, 21, found, 0},
		{Full, 16, 30, nil, 0}, // may have passed the row before it went wrong
		{Full, 30, 40, nil, 1},
	} {
		if r = r.ran(Ordered, step.mode, step.from, step.to, step.edit); r.CleanPasses != step.want {
			t.Fatalf("step %d: %d clean passes, want %d", i, r.CleanPasses, step.want)
		}
	}
	if got := r.Steady(minute(0), minute(25)); got != 4*time.Minute {
		t.Errorf("steady for %s since a difference", got)
	}
	if a, b := r.Steady(minute(23), minute(25)), r.Steady(time.Time{}, minute(25)); a != 2*time.Minute || b != 0 {
		t.Errorf("steady for %s since becoming level, and for %s while not level", a, b)
	}

	old := NewReport("id", Ordered, fullPass, minute(41))
	r = r.Begin(old).Rebased("reverse", minute(42))
	old.FinishedAt = minute(43)
	if r = r.Advance(old, minute(43)); r.CleanPasses != 0 || r.Unacknowledged != 0 || len(r.Running) != 1 {
		t.Fatalf("a pass from before the change of basis counted: %+v", r)
	}
}

func TestCadence(t *testing.T) {
	p, r := DefaultPolicy(), Record{Since: epoch}
	want := func(mode Mode, at int, request Request) {
		t.Helper()
		if got, due, ok := p.Routine(mode, r); !ok || !due.Equal(minute(at)) || got != request {
			t.Errorf("%s: %+v is due at %s", mode, got, due)
		}
	}
	want(Recent, 5, Request{Mode: Recent, Repair: true, WithinSeconds: 1800})
	want(Sample, 60, Request{Mode: Sample, Repair: true, Percent: 0.5, WithinSeconds: 3600})
	want(Full, 1440, Request{Mode: Full, Repair: true})
	r = r.ran(Slot(Full), Full, 1440, 1500, nil)
	want(Full, 2940, Request{Mode: Full, Repair: true})
	r = r.ran(Slot(Full), Full, 2940, 3000, func(r *Report) { r.Error = "failed" })
	want(Full, 3060, Request{Mode: Full, Repair: true})
	p.FullEvery = 0
	if _, _, ok := p.Routine(Full, r); ok {
		t.Error("an interval of zero has a routine")
	}
}

func TestLevel(t *testing.T) {
	for i, c := range []struct {
		now  Progress
		want bool
	}{
		{Progress{Streaming: true, Lag: new(0.9), Behind: 900, Repairing: true}, true},
		{Progress{Streaming: true, Lag: new(9.0), Behind: 4}, true},
		{Progress{Streaming: true, Lag: new(1.0), Behind: 5}, false},
		{Progress{Streaming: true, Lag: new(9.0), Repairing: true}, false},
		{Progress{Streaming: true}, false},
		{Progress{Lag: new(0.0)}, false},
	} {
		if got := DefaultPolicy().Level(c.now); got != c.want {
			t.Errorf("case %d: %v", i, got)
		}
	}
}

func keysFrom(first, n int) func(func(change.Row) bool) {
	return func(yield func(change.Row) bool) {
		for id := first; id < first+n && yield(keyOf(id)); id++ {
		}
	}
}

func TestChangesRememberLatelyWrittenKeysOnce(t *testing.T) {
	c := NewChanges(time.Hour)
	c.Rebase("forward", epoch)
	c.Note(minute(1), "t", 0, keysFrom(1, 2))
	for at := 40; at < 50; at++ {
		c.Note(minute(at), "t", 1, keysFrom(2, 2))
		c.Note(minute(at), "other", 1, keysFrom(2, 5))
	}
	keys, since := c.after("t", minute(30))
	if got := fmt.Sprint(slices.Collect(keys.all)); got != fmt.Sprint([]Suspect{{1, keyOf(2)}, {1, keyOf(3)}}) || !since.Equal(minute(30)) {
		t.Fatalf("got %s since %s", got, since)
	}
	c.Rebase("reverse", minute(50))
	if keys, since = c.after("t", minute(30)); len(slices.Collect(keys.all)) > 0 || !since.Equal(minute(50)) {
		t.Fatalf("keys of the other direction are known since %s", since)
	}
}

func TestChangesForgetTheOldestAndSaySo(t *testing.T) {
	const perMinute = 100_000
	c := NewChanges(time.Hour)
	for at := range 20 {
		c.Note(minute(at), "t", 0, keysFrom(at*perMinute, perMinute))
	}
	keys, since := c.after("t", epoch)
	first := int(since.Sub(epoch).Minutes()+1) * perMinute
	known := 0
	for key := range keys.all {
		if idOf(key.Key) >= first {
			known++
		}
	}
	if c.bytes > changesBudget+2*pageBytes || first < 10*perMinute || known != 20*perMinute-first {
		t.Fatalf("%d bytes hold %d of the keys since %s", c.bytes, known, since)
	}
}

func BenchmarkNotingAChangedKey(b *testing.B) {
	keys := slices.Collect(keysFrom(0, 1<<20))
	c := NewChanges(time.Hour)
	for i := 0; i < b.N; i += 256 {
		c.Note(epoch, "t", 0, slices.Values(keys[i%len(keys):][:256]))
	}
}
