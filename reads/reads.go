// Package reads decides how much of an application's reading goes to a pipeline's
// target while its source still takes the writes. It does no I/O.
package reads

import (
	"time"

	"syncer/cutover"
)

// Step is one level of the ladder, and how long it must hold before the next.
type Step struct {
	Percent int
	Hold    time.Duration
}

// Policy is a pipeline's ladder and the limits of its gates.
type Policy struct {
	Ladder []Step // rising, and ending at 100
	// ShadowPercent is the part of the reads that is compared, unless an order gives another.
	ShadowPercent float64
	// MinComparisons is how many shadow reads it takes to pass a level.
	MinComparisons   int
	MaxPercent       float64 // of the shadow reads may differ
	MaxSlowerPercent int
	// ExemptFor is how long a written key is read from the source and not compared,
	// and so also the most lag at which a database of the target takes reads.
	ExemptFor time.Duration
	// MaxSilence is how long an application goes on reading the target without word
	// from the cluster. Zero is for ever.
	MaxSilence time.Duration
}

// DefaultPolicy returns the settings of a file that has none.
func DefaultPolicy() Policy {
	return Policy{
		Ladder:        []Step{{1, 30 * time.Minute}, {10, time.Hour}, {50, 2 * time.Hour}, {100, 24 * time.Hour}},
		ShadowPercent: 1, MinComparisons: 10_000, MaxPercent: 0.01, MaxSlowerPercent: 20,
		ExemptFor: 5 * time.Second, MaxSilence: 30 * time.Second,
	}
}

// above returns the lowest level over a share, or 100.
func (p Policy) above(percent int) int {
	for _, step := range p.Ladder {
		if step.Percent > percent {
			return step.Percent
		}
	}
	return 100
}

// upTo returns the highest step that is not over a share; under the first, the zero Step.
func (p Policy) upTo(percent int) (found Step) {
	for _, step := range p.Ladder {
		if step.Percent <= percent {
			found = step
		}
	}
	return found
}

// Setting is what people order.
type Setting struct {
	Percent int `json:"percent"`
	// Allow lists the keys that are among the moved ones at any share above zero.
	Allow         []string `json:"allow,omitempty"`
	ShadowPercent float64  `json:"shadow_percent"`
	// Auto takes each next step as soon as its gates are open.
	Auto bool `json:"auto"`
}

// Active reports whether applications read the target at all.
func (s Setting) Active() bool { return s.Percent > 0 || s.ShadowPercent > 0 }

// Record is what the log holds. The zero Record leaves all reads with the source.
type Record struct {
	Setting
	// Level rises whenever the evidence starts afresh, so that a late report cannot count.
	Level    uint64    `json:"level"`
	Since    time.Time `json:"since,omitzero"`
	Reason   string    `json:"reason,omitempty"` // of a change that nobody ordered
	Evidence Tally     `json:"evidence"`
	// Withheld lists by index the target's databases that take no reads just now.
	Withheld []int `json:"withheld,omitempty"`
	// FailedDualWrites counts for as long as the log lives.
	FailedDualWrites int64 `json:"failed_dual_writes"`
}

// Set returns the record under a new setting. Only a change of the share, or of
// whether anything is read, begins a new level.
func (r Record) Set(s Setting, reason string, now time.Time) Record {
	if s.Percent != r.Percent || s.Active() != r.Active() {
		r.Level, r.Since, r.Evidence = r.Level+1, now, Tally{}
	}
	r.Setting, r.Reason = s, reason
	return r
}

// Grounded returns the record with all reads back on the side that takes writes.
func (r Record) Grounded(reason string) Record {
	if !r.Active() && !r.Auto {
		return r
	}
	return r.Set(Setting{Allow: r.Allow}, reason, time.Time{})
}

// Routing is what an application follows.
type Routing struct {
	// Tag changes whenever another field does.
	Tag      string `json:"tag"`
	WritesTo string `json:"writes_to"`
	// Switch orders the values of WritesTo: a lower one is older.
	Switch    uint64 `json:"switch"`
	Switching bool   `json:"switching"`
	Finished  bool   `json:"finished"`
	// Led is false if the member knows no leader, so that the rest may be out of date.
	Led bool `json:"led"`
	Setting
	Level    uint64 `json:"level"`
	Withheld []int  `json:"withheld,omitempty"`
}

// Moves reports whether the reads of a key, given by a hash of it, go to the target.
// A key that moves at one share moves at every higher one.
func (s Setting) Moves(hash uint64, allowed bool) bool {
	return s.Percent > 0 && (allowed || hash%100 < uint64(s.Percent))
}

// Withhold lists the databases that may lack rows: all of them unless changes flow
// and no difference is known, and otherwise those that lag.
func (p Policy) Withhold(found cutover.Findings, lags []*float64) (withheld []int) {
	all := len(found[cutover.Streaming])+len(found[cutover.Differences]) > 0
	for i, seconds := range lags {
		if all || seconds == nil || *seconds > p.ExemptFor.Seconds() {
			withheld = append(withheld, i)
		}
	}
	return withheld
}
