package election

import (
	"time"

	"syncer/cutover"
)

// Cutover is a pipeline's direction, and how far a switch has come.
type Cutover struct {
	cutover.Record
	// Epoch is that of the only one who may change Record.
	Epoch uint64 `json:"epoch"`
	// Turned is the number that applications know the present writer by, and Told the
	// last of those that every hook has accepted.
	Turned   uint64    `json:"turned"`
	Told     uint64    `json:"told"`
	TurnedAt time.Time `json:"turned_at,omitzero"`
}

// ClaimFences gives a pipeline's cutover an epoch above Above and above all earlier ones.
type ClaimFences struct {
	Pipeline string `json:"pipeline"`
	Above    uint64 `json:"above"`
}

func (*ClaimFences) kind() string { return "claim-fences" }

func (c *ClaimFences) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) { p.Cutover.Epoch = max(p.Cutover.Epoch, c.Above) + 1 })
	return nil
}

// StoreCutover replaces a pipeline's record, unless a later epoch has been claimed.
type StoreCutover struct {
	Pipeline string         `json:"pipeline"`
	Epoch    uint64         `json:"epoch"`
	Record   cutover.Record `json:"record"`
	At       time.Time      `json:"at"`
}

func (*StoreCutover) kind() string { return "cutover" }

func (c *StoreCutover) apply(s *State) error {
	was, now := s.Pipelines[c.Pipeline].Cutover, c.Record
	if was.Epoch != c.Epoch {
		return refusef("a later leader has taken over the fences of pipeline %s", c.Pipeline)
	}
	s.edit(c.Pipeline, func(p *Pipeline) {
		p.Cutover.Record = now
		// A log that was behind may have missed a switch there and back.
		turned := now.Writer != was.Writer || now.Number > was.Number+1
		if turned {
			p.Cutover.Turned, p.Cutover.TurnedAt, p.Positions, p.Stop = now.Number, c.At, nil, nil
			p.ForgetVerification()
		}
		if turned || now.Armed != was.Armed || now.Finished != was.Finished {
			p.Revision++
		}
	})
	return nil
}

// Told records that every hook has accepted the news of a switch.
type Told struct {
	Pipeline string `json:"pipeline"`
	Turned   uint64 `json:"turned"`
}

func (*Told) kind() string { return "told" }

func (c *Told) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) { p.Cutover.Told = c.Turned })
	return nil
}
