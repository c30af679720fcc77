package overview

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"syncer/cutover"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/node"
)

// Playbook is where a pipeline stands among the steps of the runbook. One that
// cannot be switched has only those that copy, catch up and verify.
type Playbook struct {
	Steps []Step `json:"steps"`
	// Next says what to do now, and Blockers are the failed gates that hold the present
	// step back; after a switch, those of a rollback. Gates that need a look at the stores
	// are never among them: only a dry run judges those.
	Next     string         `json:"next"`
	Blockers []cutover.Gate `json:"blockers"`
}

// Step is one step of the runbook.
type Step struct {
	Name   string    `json:"name"`
	State  StepState `json:"state"`
	Detail string    `json:"detail"`
}

// StepState says how a step stands. At most one is Current: the first that is not passed.
type StepState string

// The states of a step.
const (
	Done    StepState = "done"
	Current StepState = "current"
	Ahead   StepState = "ahead"
	Unused  StepState = "unused"
)

// migration is what a Playbook follows from.
type migration struct {
	pipeline *config.Pipeline
	status   node.Status
	gates    []cutover.Gate // of a switch away from the side that takes writes
	reads    *node.Reads
	warnings []string // that finishing would give
}

// stage is a step with what follows if it is the current one. Its state is never Current.
type stage struct {
	Step
	next     string
	blockers []cutover.Gate
}

func (m migration) playbook() Playbook {
	stages := []stage{m.copying(), m.catchingUp(), m.verifying()}
	book := Playbook{Next: "Nothing to do: the target is in step and verified.", Blockers: []cutover.Gate{}}
	if m.pipeline.Switchable() {
		stages = slices.Concat([]stage{m.planning(), m.dualWriting()}, stages, []stage{m.movingReads(), m.movingWrites(), m.finishing()})
	}
	// From a switch on, the gates are about the way back, and undo no earlier step.
	behind := 0
	if m.switched() {
		behind = len(stages) - 1
	} else if m.status.State == node.Switching {
		behind = len(stages) - 2
	}
	placed := false
	for i, s := range stages {
		switch {
		case s.State != Ahead:
		case i < behind:
			s.State, s.Detail = Done, ""
		case m.status.State == node.Finished:
			s.State, s.Detail = Unused, ""
		case !placed:
			s.State, placed = Current, true
			book.Next, book.Blockers = s.next, append(book.Blockers, s.blockers...)
		}
		book.Steps = append(book.Steps, s.Step)
	}
	switch m.status.State {
	case node.Switching:
		book.Next, book.Blockers = "A switch is under way. It ends or aborts by itself.", book.Blockers[:0]
	case node.Finished:
		book.Next = fmt.Sprintf("The pipeline has ended, and %s takes the writes for good. Take it out of the file.", m.status.WritesTo)
	default:
	}
	return book
}

// idle is a step that waits for the pipeline to run.
func (m migration) idle(s Step) stage {
	next := "Wait for the pipeline to run."
	switch m.status.State {
	case node.Paused:
		next = "Resume the pipeline."
	case node.Stopped:
		next = "Remove the cause of the stop."
	default:
	}
	return stage{s, next, failing(m.gates, cutover.Streaming)}
}

func (m migration) switched() bool { return m.status.WritesTo == m.pipeline.To.Name }

// copied is false also while no attempt has told.
func (m migration) copied() bool {
	tables := m.status.Copy.Tables
	return m.status.State == node.State(engine.Streaming) ||
		len(tables) > 0 && !slices.ContainsFunc(tables, func(t engine.TableStatus) bool { return t.Stage != engine.Copied })
}

func step(name string, done bool, detail string) Step {
	if done {
		return Step{name, Done, detail}
	}
	return Step{name, Ahead, detail}
}

// failing returns those of the named gates that fail, or of all if none is named.
func failing(gates []cutover.Gate, names ...cutover.Name) []cutover.Gate {
	return slices.DeleteFunc(slices.Clone(gates), func(g cutover.Gate) bool {
		return g.Verdict != cutover.Failed || len(names) > 0 && !slices.Contains(names, g.Name)
	})
}

func (m migration) planning() stage {
	if m.status.Epoch > 0 {
		return stage{Step: Step{"Plan", Done, "checked"}}
	}
	return m.idle(Step{"Plan", Ahead, "not checked yet"})
}

func (m migration) dualWriting() stage {
	if m.pipeline.DualWrite {
		return stage{Step: Step{"Dual write", Done, "on"}}
	}
	return stage{Step: Step{"Dual write", Unused, "not used"}}
}

func (m migration) copying() stage {
	s := stage{step("Copy", m.copied(), "not known"), "Wait for the copy. Changes flow meanwhile.", nil}
	switch progress := m.status.Copy; {
	case m.copied():
		s.Detail = "done"
	case len(progress.Tables) > 0:
		s.Detail = fmt.Sprintf("%d%%", min(99, 100*progress.Rows/max(1, progress.Estimate)))
	}
	if m.status.State != node.State(engine.Copying) {
		return m.idle(s.Step)
	}
	return s
}

func (m migration) catchingUp() stage {
	if len(failing(m.gates, cutover.Streaming)) > 0 {
		return m.idle(Step{"Catch up", Ahead, ""})
	}
	blockers := failing(m.gates, cutover.CaughtUp)
	s := stage{step("Catch up", len(blockers) == 0, "caught up"), "The pipeline has to stay level with its source.", blockers}
	if s.State != Done {
		s.Detail = fmt.Sprintf("%s of %s", time.Duration(math.Round(m.status.Verification.SteadySeconds))*time.Second, m.pipeline.Cutover.SteadyFor)
	}
	if m.pipeline.Switchable() && !m.status.Cutover.Armed {
		s.next += fmt.Sprintf(" Run `syncer arm %s` at a quiet hour, which starts that count again.", m.pipeline.Name)
	}
	return s
}

func (m migration) verifying() stage {
	blockers, clean, needed := failing(m.gates, cutover.Verified, cutover.Differences), m.status.Verification.CleanPasses, m.pipeline.Cutover.CleanVerifies
	s := stage{step("Verify", m.copied() && len(blockers) == 0, ""), "Compare the target with its origin.", blockers}
	if m.switched() {
		s.Step = Step{"Verify", Done, fmt.Sprintf("%d clean in reverse", clean)}
	} else if m.copied() {
		s.Detail = fmt.Sprintf("%d of %d clean", min(clean, needed), needed)
	}
	return s
}

func (m migration) movingReads() stage {
	if m.reads == nil {
		return stage{Step: Step{"Move reads", Ahead, ""}}
	}
	blockers := failing(m.reads.Gates)
	s := stage{step("Move reads", m.reads.Percent == 100 && len(blockers) == 0, fmt.Sprintf("%d%%", m.reads.Percent)), "", blockers}
	switch {
	case m.reads.Percent == 100:
		s.next = "All reads have moved, and that has to hold."
	case m.reads.Auto:
		s.next = fmt.Sprintf("Reads rise to %d%% as soon as the gates are open.", m.reads.Next)
	default:
		s.next = fmt.Sprintf("Move %d%% of the reads with `syncer reads %s next`.", m.reads.Next, m.pipeline.Name)
	}
	s.next += " A switch does not wait for this step."
	return s
}

func (m migration) movingWrites() stage {
	return stage{step("Move writes", m.switched(), "on "+m.status.WritesTo),
		fmt.Sprintf("Switch writes to %s. The dry run also examines both stores.", m.pipeline.To.Name), failing(m.gates)}
}

func (m migration) finishing() stage {
	s := stage{step("Finish", m.status.State == node.Finished, ""), "", failing(m.gates)}
	switch {
	case len(s.blockers) > 0:
		s.next = fmt.Sprintf("Restore the way back: a rollback to %s would be refused now.", m.pipeline.From.Name)
	case len(m.warnings) > 0:
		s.next = fmt.Sprintf("Keep the way back to %s open: %s.", m.pipeline.From.Name, strings.Join(m.warnings, "; "))
	default:
		s.next = fmt.Sprintf("When the way back is no longer needed, run `syncer finish %s`.", m.pipeline.Name)
	}
	return s
}
