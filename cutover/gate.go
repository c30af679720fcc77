package cutover

import (
	"fmt"
	"slices"
	"strings"

	"syncer/internal/fault"
)

// Name names a gate.
type Name string

// The gates.
const (
	Streaming   Name = "streaming"
	CaughtUp    Name = "steady"
	Verified    Name = "verified"
	Differences Name = "differences"
	Writers     Name = "writers"
	Upstream    Name = "upstream"
	Transforms  Name = "transforms"
	Servers     Name = "servers"
	Definitions Name = "definitions"
	Triggers    Name = "triggers"
	ForeignKeys Name = "foreign-keys"
	UniqueKeys  Name = "unique-keys"
	Broadcast   Name = "broadcast"
)

// rule is what is fixed about a gate.
type rule struct {
	name Name
	// needed gates cannot be skipped: without them there is no drain or no way back.
	needed bool
	// leaving gates guard only the way out, so that they never hold up a rollback.
	leaving bool
	passed  string
}

var rules = []rule{
	{name: Streaming, needed: true, passed: "the copy is done and changes are flowing"},
	{name: CaughtUp, leaving: true, passed: "the pipeline has been level with its source for long enough"},
	{name: Verified, leaving: true, passed: "enough full passes in a row have found no difference"},
	{name: Differences, passed: "no difference is open or awaits acknowledgement"},
	{name: Writers, passed: "no transaction has been writing for longer than the pause may last"},
	{name: Upstream, needed: true, passed: "no other pipeline writes these tables"},
	{name: Transforms, needed: true, passed: "rows can be turned back without loss"},
	{name: Servers, needed: true, passed: "both sides can be read, written and fenced"},
	{name: Definitions, passed: "each side can hold the other's rows"},
	{name: Triggers, passed: "none of the application's triggers would run on rows that come back"},
	{name: ForeignKeys, leaving: true, passed: "no foreign key would go unenforced"},
	{name: UniqueKeys, leaving: true, passed: "shards cannot make ids or unique values that collide"},
	{name: Broadcast, leaving: true, passed: "every table that is copied is also fenced"},
}

// Skippable lists the gates that a person may overrule.
func Skippable() (names []string) {
	for _, r := range rules {
		if !r.needed {
			names = append(names, string(r.name))
		}
	}
	return names
}

// CheckSkips refuses a name that is not among those of the gates that can be skipped.
func CheckSkips(skip, skippable []string) error {
	for _, name := range skip {
		if !slices.Contains(skippable, name) {
			return fmt.Errorf("%q is not a gate that can be skipped; those are %s", name, strings.Join(skippable, ", "))
		}
	}
	return nil
}

// Verdict is what a gate comes to.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped" // it would have failed
)

// Gate is one condition of a switch, judged.
type Gate struct {
	Name    Name    `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Reason says why it passed, or else sums Problems up.
	Reason   string          `json:"reason"`
	Problems []fault.Problem `json:"problems"`
}

// NewGate judges a gate by its problems. Passed is the reason to give if it has none.
func NewGate(name Name, passed string, problems []fault.Problem, skip []string) Gate {
	switch {
	case len(problems) == 0:
		return Gate{name, Passed, passed, []fault.Problem{}}
	case slices.Contains(skip, string(name)):
		return Gate{name, Skipped, problems[0].What, problems}
	}
	return Gate{name, Failed, problems[0].What, problems}
}

func (r rule) judge(problems []fault.Problem, skip []string) Gate {
	if r.needed {
		skip = nil
	}
	return NewGate(r.name, r.passed, problems, skip)
}

// Findings are the problems that stand in the way of each gate.
type Findings map[Name][]fault.Problem

// Add records problems.
func (f Findings) Add(gate Name, problems ...fault.Problem) { f[gate] = append(f[gate], problems...) }

// Judge returns every gate of a switch to a side, and the names of those that stop it.
func (f Findings) Judge(to Side, skip []string) (gates []Gate, failed []string) {
	for _, r := range rules {
		gate := r.judge(f[r.name], skip)
		if r.leaving && to == From {
			gate = NewGate(r.name, "it does not apply to a rollback", nil, nil)
		} else if gate.Verdict != Passed {
			gate.Reason = gate.Problems[0].Where + ": " + gate.Reason
		}
		if gates = append(gates, gate); gate.Verdict == Failed {
			failed = append(failed, string(r.name))
		}
	}
	return gates, failed
}

// Gate judges one of a switch's gates for another purpose than a switch.
func (f Findings) Gate(name Name, skip []string) Gate {
	return rules[slices.IndexFunc(rules, func(r rule) bool { return r.name == name })].judge(f[name], skip)
}
