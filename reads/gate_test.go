package reads

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"syncer/cutover"
	"syncer/internal/fault"
)

func latencies(d time.Duration) Histogram {
	h := Histogram{}
	h.Observe(d)
	return h
}

// ripe is a level of 10% that has just passed every gate.
func ripe() Situation {
	now := time.Unix(1e9, 0)
	return Situation{Policy: DefaultPolicy(), Found: cutover.Findings{}, Now: now, Record: Record{
		Setting: Setting{Percent: 10, ShadowPercent: 1, Auto: true}, Since: now.Add(-time.Hour),
		Evidence: Tally{Compared: 10_001, Different: 1, Source: latencies(10 * time.Millisecond), Target: latencies(11 * time.Millisecond)}}}
}

func failed(gates []cutover.Gate) (names []cutover.Name) {
	for _, gate := range gates {
		if gate.Verdict == cutover.Failed {
			names = append(names, gate.Name)
		}
	}
	return names
}

func TestEachGateHoldsTheLadderAndAFailedLevelStepsBackOne(t *testing.T) {
	find := func(name cutover.Name) func(*Situation) {
		return func(s *Situation) { s.Found.Add(name, fault.Problem{What: "no"}) }
	}
	for name, c := range map[string]struct {
		spoil func(*Situation)
		gate  cutover.Name
		then  int
	}{
		"nothing":              {func(*Situation) {}, "", 50},
		"a second early":       {func(s *Situation) { s.Now = s.Now.Add(-time.Second) }, Hold, 10},
		"exactly 0.01%":        {func(s *Situation) { s.Record.Evidence.Compared = 10_000 }, Shadow, 1},
		"too few":              {func(s *Situation) { s.Record.Evidence = Tally{Compared: 9_999} }, Shadow, 10},
		"few and past hope":    {func(s *Situation) { s.Record.Evidence = Tally{Compared: 5, Different: 1} }, Shadow, 1},
		"30% slower":           {func(s *Situation) { s.Record.Evidence.Target = latencies(13 * time.Millisecond) }, Latency, 1},
		"copying":              {find(cutover.Streaming), cutover.Streaming, 10},
		"unverified":           {find(cutover.Verified), cutover.Verified, 10},
		"a difference":         {find(cutover.Differences), cutover.Differences, 10},
		"repairs suspended":    {func(s *Situation) { find(cutover.Differences)(s); s.Suspended = true }, cutover.Differences, 1},
		"not caught up at 0%":  {func(s *Situation) { find(cutover.CaughtUp)(s); s.Record.Percent = 0 }, cutover.CaughtUp, 0},
		"the first step fails": {func(s *Situation) { s.Record.Percent, s.Record.Evidence.Different = 1, 9 }, Shadow, 0},
	} {
		s := ripe()
		c.spoil(&s)
		gates, open := s.Judge(s.Next(), nil)
		if open != (c.gate == "") || !open && !slices.Equal(failed(gates), []cutover.Name{c.gate}) {
			t.Errorf("%s: failed gates %v, want %q", name, failed(gates), c.gate)
		}
		next, reason := s.Tend()
		if next.Percent != c.then || (reason == "") != (c.then == s.Record.Percent) || next.Auto != (c.then >= s.Record.Percent) {
			t.Errorf("%s: the ladder goes to %+v because %q, want %d%%", name, next, reason, c.then)
		}
		if _, open := s.Judge(s.Next(), []string{string(c.gate)}); open == (c.gate == cutover.Streaming) {
			t.Errorf("%s: with the gate skipped, open is %t", name, open)
		}
		if off, _, open := s.Obey(Order{Percent: new(0)}); !open || off.Active() || off.Auto {
			t.Errorf("%s: the way back gives %+v, %t", name, off, open)
		}
	}
}

func TestNoStepIsLeftOutUnasked(t *testing.T) {
	if _, gates, _ := ripe().Obey(Order{Percent: new(51)}); !slices.Equal(failed(gates), []cutover.Name{Ladder}) {
		t.Errorf("failed gates: %v", failed(gates))
	}
}

func TestEvidenceBelongsToItsLevel(t *testing.T) {
	s := ripe()
	late := Report{Level: s.Record.Level, Compared: 5, FailedDualWrites: 2}
	if r := s.Record.Set(Setting{Percent: 10, Allow: []string{"7"}}, "", s.Now).Observed(late); r.Evidence.Compared != 10_006 || r.Since != s.Record.Since {
		t.Errorf("at the same share: %+v", r)
	}
	if r := s.Record.Set(Setting{Percent: 50}, "", s.Now).Observed(late); r.Evidence.Compared != 0 || r.FailedDualWrites != 2 || r.Since != s.Now {
		t.Errorf("at another share: %+v", r)
	}
	if r := s.Record.Observed(Report{Braked: true}); r.Active() || r.Auto {
		t.Errorf("after the brake: %+v", r)
	}
}

func TestIncompleteDatabasesAreWithheld(t *testing.T) {
	lags := []*float64{new(0.1), nil, new(5.1)}
	if got := DefaultPolicy().Withhold(nil, lags); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("by lag: %v", got)
	}
	for _, gate := range []cutover.Name{cutover.Streaming, cutover.Differences} {
		if got := DefaultPolicy().Withhold(cutover.Findings{gate: {{}}}, lags); len(got) != len(lags) {
			t.Errorf("by gate %s: %v", gate, got)
		}
	}
}

func TestSummedHistogramsGiveTheP99WithinABucket(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		micros := rapid.SliceOfN(rapid.IntRange(1, 60e6), 1, 400).Draw(t, "durations")
		var sum Tally
		for _, n := range micros {
			sum = sum.Plus(Tally{Source: latencies(time.Duration(n) * time.Microsecond)})
		}
		slices.Sort(micros)
		exact, got := float64(micros[(len(micros)*99+99)/100-1])*1000, float64(sum.Source.P99())
		if got < exact-1 || got > exact*1.05+1 || (Report{Tally: sum}).Check() != nil {
			t.Fatalf("p99 is %v ns, and the histogram says %v", exact, got)
		}
	})
}
