package cutover

import (
	"fmt"
	"slices"
	"time"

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

// Findings are the problems that stand in the way of each gate.
type Findings map[Name][]fault.Problem

// Add records problems.
func (f Findings) Add(gate Name, problems ...fault.Problem) { f[gate] = append(f[gate], problems...) }

// Judge returns every gate of a switch to a side, and the names of those that stop it.
func (f Findings) Judge(to Side, skip []string) (gates []Gate, failed []string) {
	for _, r := range rules {
		gate := Gate{Name: r.name, Verdict: Passed, Reason: r.passed, Problems: []fault.Problem{}}
		switch problems := f[r.name]; {
		case r.leaving && to == From:
			gate.Reason = "it does not apply to a rollback"
		case len(problems) > 0:
			gate.Verdict, gate.Problems, gate.Reason = Skipped, problems, problems[0].Where+": "+problems[0].What
			if r.needed || !slices.Contains(skip, string(r.name)) {
				gate.Verdict, failed = Failed, append(failed, string(r.name))
			}
		}
		gates = append(gates, gate)
	}
	return gates, failed
}

// Progress is what a pipeline's own record says of its readiness, beside what its file asks for.
type Progress struct {
	Pipeline string
	// Hindrance says why changes are not flowing; it is empty if they are.
	Hindrance string

	Steady, SteadyFor   time.Duration
	Clean, CleanPasses  int
	Differences         int64
	SuspendedBy         string
	UnfinishedUpstreams []string
}

// AddProgress records what a pipeline's progress leaves to be desired.
func (f Findings) AddProgress(p Progress) {
	add := func(gate Name, what, fix string) {
		f.Add(gate, fault.Problem{Where: "pipeline " + p.Pipeline, What: what, Fix: fix})
	}
	if p.Hindrance != "" {
		add(Streaming, p.Hindrance, "if it is paused or stopped, have it go on; `syncer wait "+p.Pipeline+"` returns once it has caught up")
	}
	if p.Steady < p.SteadyFor {
		add(CaughtUp, fmt.Sprintf("it has been level for %s, and cutover.steady_for is %s", p.Steady.Truncate(time.Second), p.SteadyFor),
			fmt.Sprintf("wait %s more; lag, a retry or a new difference starts the count again", p.SteadyFor-p.Steady.Truncate(time.Second)))
	}
	if p.Clean < p.CleanPasses {
		add(Verified, fmt.Sprintf("the count of clean full passes in a row is %d, and cutover.clean_verifies is %d", p.Clean, p.CleanPasses),
			"run `syncer verify "+p.Pipeline+"`")
	}
	if p.Differences > 0 {
		add(Differences, fmt.Sprintf("%d differences are not mended", p.Differences), "run `syncer verify "+p.Pipeline+" --repair`")
	}
	if p.SuspendedBy != "" {
		add(Differences, "repairs are suspended: "+p.SuspendedBy, "look at them with `syncer differences "+p.Pipeline+"`, and acknowledge them")
	}
	for _, other := range p.UnfinishedUpstreams {
		add(Upstream, "pipeline "+other+" keeps its source's tables in step, and no fence stops a pipeline", "`syncer finish "+other+"` first")
	}
}
