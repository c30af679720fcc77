package reads

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"syncer/cutover"
	"syncer/internal/fault"
)

// The gates that the ladder has besides those that it shares with a switch.
const (
	Ladder  cutover.Name = "ladder"
	Hold    cutover.Name = "hold"
	Shadow  cutover.Name = "shadow"
	Latency cutover.Name = "latency"
)

// Skippable lists the gates that a person may overrule: all but cutover.Streaming.
func Skippable() []string {
	return []string{string(cutover.CaughtUp), string(cutover.Verified), string(cutover.Differences),
		string(Ladder), string(Hold), string(Shadow), string(Latency)}
}

// Situation is all that a decision rests on.
type Situation struct {
	Policy Policy
	Record Record
	// Found is what the pipeline's progress leaves to be desired.
	Found cutover.Findings
	// Suspended says that reconciliation has found more than it may repair by itself.
	Suspended bool
	Now       time.Time
}

// Next returns the share of the next step.
func (s Situation) Next() int { return s.Policy.above(s.Record.Percent) }

// differing says why the shadow reads fail the level. While there are few, it
// speaks up only once the missing ones could not make up for the differences.
func (s Situation) differing() string {
	e, p := s.Record.Evidence, s.Policy
	if e.Different == 0 || float64(e.Different)*100 < p.MaxPercent*float64(max(e.Compared, int64(p.MinComparisons))) {
		return ""
	}
	return fmt.Sprintf("%d of %d shadow reads differed, and reads.max_percent is %g", e.Different, e.Compared, p.MaxPercent)
}

func (s Situation) slower() string {
	e, p := s.Record.Evidence, s.Policy
	source, target := e.Source.P99(), e.Target.P99()
	if e.Compared < int64(p.MinComparisons) || float64(target)*100 <= float64(source)*float64(100+p.MaxSlowerPercent) {
		return ""
	}
	return fmt.Sprintf("the target's p99 is %s and the source's %s, and reads.max_slower_percent is %d",
		target.Round(time.Microsecond), source.Round(time.Microsecond), p.MaxSlowerPercent)
}

// Judge returns every gate of a rise to a share, and whether they let it through.
func (s Situation) Judge(percent int, skip []string) (gates []cutover.Gate, open bool) {
	r, p := s.Record, s.Policy
	shared := func(name cutover.Name) { gates = append(gates, s.Found.Gate(name, skip)) }
	own := func(name cutover.Name, passed, what, fix string) {
		var problems []fault.Problem
		if what != "" {
			problems = []fault.Problem{{Where: fmt.Sprintf("reads at %d%%", r.Percent), What: what, Fix: fix}}
		}
		gates = append(gates, cutover.NewGate(name, passed, problems, skip))
	}
	var leap, early, few string
	if percent > s.Next() {
		leap = fmt.Sprintf("the next step is %d%%", s.Next())
	}
	if held, hold := s.Now.Sub(r.Since), p.upTo(r.Percent).Hold; hold > 0 && held < hold {
		early = fmt.Sprintf("the level has held for %s of %s", held.Round(time.Second), hold)
	}
	if r.Percent > 0 && r.Evidence.Compared < int64(p.MinComparisons) {
		few = fmt.Sprintf("%d reads were compared, and reads.min_comparisons is %d", r.Evidence.Compared, p.MinComparisons)
	}
	shared(cutover.Streaming)
	if r.Percent == 0 {
		shared(cutover.CaughtUp)
	}
	shared(cutover.Verified)
	shared(cutover.Differences)
	own(Ladder, "no step is left out", leap, "take one step at a time")
	own(Hold, "the level has held for long enough", early, "wait")
	doubt, fix := s.differing(), "see the applications' logs for the keys that differ"
	if doubt == "" {
		doubt, fix = few, "wait for more, or raise --shadow"
	}
	own(Shadow, "shadow reads do not speak against the target", doubt, fix)
	own(Latency, "the target is not known to be too slow", s.slower(), "compare the indexes and the query plans of both sides")
	return gates, !slices.ContainsFunc(gates, func(g cutover.Gate) bool { return g.Verdict == cutover.Failed })
}

// Tend returns the setting that the ladder takes by itself, and why; the reason is
// empty if it stays. A level that fails steps back one, and ends the climb.
func (s Situation) Tend() (next Setting, reason string) {
	next = s.Record.Setting
	failure := cmp.Or(s.differing(), s.slower())
	if s.Suspended {
		failure = "reconciliation has found differences that await acknowledgement"
	}
	if failure != "" && next.Percent > 0 {
		next.Percent, next.Auto = s.Policy.upTo(next.Percent-1).Percent, false
		return next, fmt.Sprintf("%d%% failed: %s", s.Record.Percent, failure)
	}
	if _, open := s.Judge(s.Next(), nil); open && next.Auto && next.Percent < 100 {
		next.Percent = s.Next()
		return next, fmt.Sprintf("the gates at %d%% were open", s.Record.Percent)
	}
	return next, ""
}
