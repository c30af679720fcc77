package election

import (
	"time"

	"syncer/verify"
)

func (s *State) editRecord(pipeline string, edit func(verify.Record) verify.Record) {
	s.edit(pipeline, func(p *Pipeline) { p.Verification = edit(p.Verification) })
}

// ForgetVerification empties the pipeline's record. Every command that has rows
// copied again or turns the direction calls it, so that no gate sees the old one.
func (p *Pipeline) ForgetVerification() { p.rebase("", time.Time{}) }

// rebase also takes the reads back, which were moved on the strength of the old record.
func (p *Pipeline) rebase(basis string, at time.Time) {
	p.Verification = p.Verification.Rebased(basis, at)
	p.Reads = p.Reads.Grounded("rows were copied again, or the writes were switched")
}

// Rebase empties a pipeline's verification record unless it is about this basis.
type Rebase struct {
	Pipeline string    `json:"pipeline"`
	Basis    string    `json:"basis"`
	At       time.Time `json:"at"`
}

func (*Rebase) kind() string { return "rebase" }

func (c *Rebase) apply(s *State) error {
	if s.Pipelines[c.Pipeline].Verification.Basis != c.Basis {
		s.edit(c.Pipeline, func(p *Pipeline) { p.rebase(c.Basis, c.At) })
	}
	return nil
}

// BeginPass starts a pass. The same request joins the pass that is under way, and
// another is refused, unless Restart gives that one up.
type BeginPass struct {
	Pipeline string        `json:"pipeline"`
	Pass     verify.Report `json:"pass"`
	Restart  bool          `json:"restart,omitempty"`
}

func (*BeginPass) kind() string { return "pass" }

func (c *BeginPass) apply(s *State) error {
	switch old, busy := s.Pipelines[c.Pipeline].Verification.Running[c.Pass.Slot]; {
	case !busy || c.Restart:
		s.editRecord(c.Pipeline, func(r verify.Record) verify.Record {
			return r.Abandon(c.Pass.Slot, "another pass took its place", c.Pass.StartedAt).Begin(c.Pass)
		})
	case old.Request != c.Pass.Request:
		return refusef("pipeline %s has a %s pass with other options under way; wait for it, or replace it with --restart", c.Pipeline, old.Mode)
	}
	return nil
}

// SavePass records the progress or the end of a pass.
type SavePass struct {
	Pipeline string        `json:"pipeline"`
	Pass     verify.Report `json:"pass"`
	At       time.Time     `json:"at"`
}

func (*SavePass) kind() string { return "pass-progress" }

func (c *SavePass) apply(s *State) error {
	s.editRecord(c.Pipeline, func(r verify.Record) verify.Record { return r.Advance(c.Pass, c.At) })
	return nil
}

// CancelPass gives up the pass that a person ordered.
type CancelPass struct {
	Pipeline string    `json:"pipeline"`
	At       time.Time `json:"at"`
}

func (*CancelPass) kind() string { return "pass-cancel" }

func (c *CancelPass) apply(s *State) error {
	s.editRecord(c.Pipeline, func(r verify.Record) verify.Record { return r.Abandon(verify.Ordered, "it was cancelled", c.At) })
	return nil
}

// Acknowledge says that a person has seen a pipeline's differences.
type Acknowledge struct {
	Pipeline string `json:"pipeline"`
}

func (*Acknowledge) kind() string { return "acknowledge" }

func (c *Acknowledge) apply(s *State) error {
	s.editRecord(c.Pipeline, verify.Record.Acknowledged)
	return nil
}

// SetLevel records since when a pipeline has been level with its source; zero if it is not.
type SetLevel struct {
	Pipeline string    `json:"pipeline"`
	Since    time.Time `json:"since"`
}

func (*SetLevel) kind() string { return "level" }

func (c *SetLevel) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) { p.Verification.LevelSince = c.Since })
	return nil
}
