package cutover

import (
	"fmt"
	"time"

	"syncer/internal/fault"
)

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
