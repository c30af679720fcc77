package pace

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"syncer/internal/config"
)

func calm(context.Context) (string, error) { return "", nil }

// The clock in these tests is synctest's, so durations are exact.
func TestRateIncludesTheTimeSpentReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(config.CopyPolicy{RowsPerSecond: 1000})
		start := time.Now()
		for rows := 0; rows < 60_000; rows += p.Step(5000) {
			time.Sleep(50 * time.Millisecond)
			if err := p.Rest(t.Context(), p.Step(5000), calm, nil); err != nil {
				t.Fatal(err)
			}
		}
		if took := time.Since(start).Round(time.Second); took != time.Minute {
			t.Errorf("60,000 rows took %s", took)
		}
	})
}

func TestLiftingTheRateEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(config.CopyPolicy{RowsPerSecond: 1})
		start := time.Now()
		time.AfterFunc(time.Second, func() { p.SetRate(0) })
		if err := p.Rest(t.Context(), 5000, calm, nil); err != nil || time.Since(start) > time.Second+recheck {
			t.Errorf("rested %s: %v", time.Since(start), err)
		}
	})
}

func TestRestsWhileBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		until := time.Now().Add(time.Minute)
		busy := func(context.Context) (string, error) {
			if time.Now().Before(until) {
				return "busy", nil
			}
			return "", nil
		}
		var said string
		err := New(config.CopyPolicy{}).Rest(t.Context(), 1, busy, func(reason string) { said = reason })
		if err != nil || said != "busy" || time.Now().Before(until) {
			t.Errorf("said %q with %s left: %v", said, time.Until(until), err)
		}
	})
}
