// Package lag works out how old the oldest change is that has yet to reach a target.
// It does no I/O and reads no clock.
package lag

import (
	"time"

	"syncer/position"
	"syncer/source"
)

const (
	// SilenceLimit is how long a server may go without answering before lag is unknown.
	SilenceLimit = 3 * time.Second
	// promptAnswer is quick enough to compare clocks by.
	promptAnswer = 50 * time.Millisecond
)

// Age is how long ago a change that is still on its way was committed. The zero Age
// means that there is none.
type Age struct {
	Duration time.Duration
	Unknown  bool
}

// Since is never zero, whatever the clocks say.
func Since(committed, now time.Time) Age {
	return Age{Duration: max(now.Sub(committed), time.Microsecond)}
}

// Max returns the greater age, which is unknown if either is.
func (a Age) Max(b Age) Age { return Age{max(a.Duration, b.Duration), a.Unknown || b.Unknown} }

// Seconds is nil for an unknown age.
func (a Age) Seconds() *float64 {
	if a.Unknown {
		return nil
	}
	return new(a.Duration.Seconds())
}

// Earliest returns the earlier time, where zero stands for none.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Upstream is how far a source is itself behind its origin. It is zero for MySQL.
type Upstream struct {
	Lag  Age           // of the oldest change that has yet to reach the source
	Skew time.Duration // our clock minus that of an origin, which records are timed by
}

// Watch is what is known of a source apart from its stream.
type Watch struct {
	Observed   source.Observation
	Skew       time.Duration // our clock minus the source's
	LastCommit time.Time     // of the last transaction read, on the source's clock

	observedAt time.Time
	// levelAt is a time by which the stream has read all that was committed.
	levelAt time.Time
	// asOf is a time by which all that the origin had committed is in Observed.
	asOf time.Time
}

// Observe takes in what the source said between two times, when the stream had read seen.
func (w *Watch) Observe(observed source.Observation, seen position.Set, asked, answered time.Time, up Upstream) {
	if seen.Contains(w.Observed.Executed) {
		w.levelAt = w.asOf
	}
	if !up.Lag.Unknown {
		w.asOf = asked.Add(-up.Lag.Duration)
	}
	w.Observed, w.observedAt = observed, asked
	if took := answered.Sub(asked); took < promptAnswer {
		w.Skew = asked.Add(took/2).Sub(observed.Clock) + up.Skew
	}
}

// Local converts a time on the source's clock to ours.
func (w *Watch) Local(t time.Time) time.Time { return t.Add(w.Skew) }

// Unread is the age of the oldest change that is not in seen. That was committed after
// the last one that was read, and after the stream was last level with the source.
func (w *Watch) Unread(seen position.Set, now time.Time) Age {
	switch {
	case now.Sub(w.observedAt) > SilenceLimit:
		return Age{Unknown: true}
	case seen.Contains(w.Observed.Executed):
		return Age{}
	case w.LastCommit.IsZero() && w.levelAt.IsZero():
		return Age{Unknown: true}
	case w.levelAt.After(w.Local(w.LastCommit)):
		return Since(w.levelAt, now)
	default:
		return Since(w.Local(w.LastCommit), now)
	}
}
