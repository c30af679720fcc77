package reads

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	open = true
	add := func(name cutover.Name, passed string, problems ...fault.Problem) {
		gate := cutover.Gate{Name: name, Verdict: cutover.Passed, Reason: passed, Problems: []fault.Problem{}}
		if len(problems) > 0 && problems[0].What != "" {
			gate.Verdict, gate.Reason, gate.Problems = cutover.Skipped, problems[0].What, problems
			if name == cutover.Streaming || !slices.Contains(skip, string(name)) {
				gate.Verdict, open = cutover.Failed, false
			}
		}
		gates = append(gates, gate)
	}
	r, p := s.Record, s.Policy
	own := func(what, fix string) fault.Problem {
		return fault.Problem{Where: fmt.Sprintf("reads at %d%%", r.Percent), What: what, Fix: fix}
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
	add(cutover.Streaming, "the copy is done and changes are flowing", s.Found[cutover.Streaming]...)
	if r.Percent == 0 {
		add(cutover.CaughtUp, "the pipeline has been level with its source for long enough", s.Found[cutover.CaughtUp]...)
	}
	add(cutover.Verified, "enough full passes in a row have found no difference", s.Found[cutover.Verified]...)
	add(cutover.Differences, "no difference is open or awaits acknowledgement", s.Found[cutover.Differences]...)
	add(Ladder, "no step is left out", own(leap, "take one step at a time"))
	add(Hold, "the level has held for long enough", own(early, "wait"))
	add(Shadow, "shadow reads do not speak against the target",
		own(cmp.Or(s.differing(), few), "see the applications' logs for differences; for more comparisons wait, or raise --shadow"))
	add(Latency, "the target is not known to be too slow", own(s.slower(), "compare the indexes and the query plans of both sides"))
	return gates, open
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

// Order asks for a change. What it leaves out stays as it is.
type Order struct {
	// Percent of zero also ends shadow reads, unless ShadowPercent is given.
	Percent       *int      `json:"percent,omitempty"`
	Next          bool      `json:"next,omitempty"`
	Auto          bool      `json:"auto,omitempty"`
	Allow         *[]string `json:"allow,omitempty"`
	ShadowPercent *float64  `json:"shadow_percent,omitempty"`
	SkipGates     []string  `json:"skip_gates,omitempty"`
}

// Check refuses an order that makes no sense, whatever the state.
func (o Order) Check() error {
	switch {
	case o.Percent != nil && (*o.Percent < 0 || *o.Percent > 100):
		return errors.New("the share must be from 0 to 100")
	case o.ShadowPercent != nil && !(*o.ShadowPercent >= 0 && *o.ShadowPercent <= 100):
		return errors.New("the part of shadow reads must be from 0 to 100")
	case o.Percent != nil && o.Next:
		return errors.New("give a share or next, not both")
	}
	for _, gate := range o.SkipGates {
		if !slices.Contains(Skippable(), gate) {
			return fmt.Errorf("%q is not a gate that can be skipped; those are %s", gate, strings.Join(Skippable(), ", "))
		}
	}
	return nil
}

// Obey returns the setting that an order asks for. Only a rise has gates to pass.
func (s Situation) Obey(o Order) (next Setting, gates []cutover.Gate, open bool) {
	next = s.Record.Setting
	switch next.Auto = next.Auto || o.Auto; {
	case o.Next:
		next.Percent = s.Next()
	case o.Percent != nil:
		if next.Percent, next.Auto = *o.Percent, o.Auto; next.Percent == 0 {
			next.ShadowPercent = 0
		}
	}
	rise := next.Percent > s.Record.Percent
	if (rise || o.Auto) && next.ShadowPercent == 0 {
		next.ShadowPercent = s.Policy.ShadowPercent
	}
	if o.ShadowPercent != nil {
		next.ShadowPercent = *o.ShadowPercent
	}
	if o.Allow != nil {
		next.Allow = slices.Compact(slices.Sorted(slices.Values(*o.Allow)))
	}
	if !rise {
		return next, nil, true
	}
	gates, open = s.Judge(next.Percent, o.SkipGates)
	return next, gates, open
}
