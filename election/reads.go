package election

import (
	"time"

	"syncer/cutover"
	"syncer/reads"
)

// SetReads changes where a pipeline's reads go. Unless it takes them all back, it is
// refused if the level at which it was decided has passed.
type SetReads struct {
	Pipeline string        `json:"pipeline"`
	Level    uint64        `json:"level"`
	Setting  reads.Setting `json:"setting"`
	// Withheld comes with the setting, so that no share is ever in force without it.
	Withheld []int     `json:"withheld,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	At       time.Time `json:"at"`
}

func (*SetReads) kind() string { return "reads" }

func (c *SetReads) apply(s *State) error {
	if p := s.Pipelines[c.Pipeline]; c.Setting.Active() && (p.Reads.Level != c.Level || p.Cutover.Writer != cutover.From) {
		return refusef("the reads of pipeline %s have changed meanwhile; look at them again", c.Pipeline)
	}
	s.edit(c.Pipeline, func(p *Pipeline) {
		p.Reads = p.Reads.Set(c.Setting, c.Reason, c.At)
		p.Reads.Withheld = c.Withheld
	})
	return nil
}

// ObserveReads records what applications have reported, and which databases take no reads.
type ObserveReads struct {
	Pipeline string       `json:"pipeline"`
	Report   reads.Report `json:"report"`
	Withheld []int        `json:"withheld,omitempty"`
}

func (*ObserveReads) kind() string { return "reads-seen" }

func (c *ObserveReads) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) {
		p.Reads = p.Reads.Observed(c.Report)
		p.Reads.Withheld = c.Withheld
	})
	return nil
}
