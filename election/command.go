package election

import (
	"maps"
	"slices"
	"time"
)

// Command is one change of State. To add one, write its type here and list it
// in blankCommands. Its JSON and its kind are stored, so neither may change, and
// apply must be deterministic. An error from apply leaves the state as it was.
type Command interface {
	kind() string
	apply(*State) error
}

func blankCommands() []Command {
	return []Command{
		&Claim{}, &SavePositions{}, &Halt{}, &Pause{}, &Resume{}, &Recopy{}, &Decide{}, &SetCopyRate{},
		&Note{}, &adoptFile{}, &setRemoved{}, &Post{}, &ClearLetters{},
		&Rebase{}, &BeginPass{}, &SavePass{}, &CancelPass{}, &Acknowledge{}, &SetLevel{},
		&ClaimFences{}, &StoreCutover{}, &Told{}, &SetReads{}, &ObserveReads{},
	}
}

// Claim gives a pipeline an epoch that is above Above and above all earlier ones.
type Claim struct {
	Pipeline string `json:"pipeline"`
	Above    uint64 `json:"above"`
}

func (*Claim) kind() string { return "claim" }

func (c *Claim) apply(s *State) error {
	s.Epoch = max(s.Epoch, c.Above) + 1
	s.edit(c.Pipeline, func(p *Pipeline) { p.Epoch, p.Stop, p.Verification.LevelSince = s.Epoch, nil, time.Time{} })
	return nil
}

// SavePositions records how far a pipeline has come.
type SavePositions struct {
	Pipeline  string            `json:"pipeline"`
	Positions map[string]string `json:"positions"`
}

func (*SavePositions) kind() string { return "positions" }

func (c *SavePositions) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) { p.Positions = c.Positions })
	return nil
}

// Halt stops a pipeline, unless an order has come since the attempt that
// failed began: that order may be the remedy.
type Halt struct {
	Pipeline string `json:"pipeline"`
	Revision uint64 `json:"revision"`
	Stop     Stop   `json:"stop"`
}

func (*Halt) kind() string { return "halt" }

func (c *Halt) apply(s *State) error {
	if s.Pipelines[c.Pipeline].Revision == c.Revision {
		s.edit(c.Pipeline, func(p *Pipeline) { p.Stop = &c.Stop })
	}
	return nil
}

// Pause holds a pipeline until Resume.
type Pause struct {
	Pipeline string `json:"pipeline"`
}

func (*Pause) kind() string { return "pause" }

func (c *Pause) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) { p.Paused = true; p.Revision++ })
	return nil
}

// Resume lets a paused or stopped pipeline run, and leaves any other alone.
type Resume struct {
	Pipeline string `json:"pipeline"`
}

func (*Resume) kind() string { return "resume" }

func (c *Resume) apply(s *State) error {
	if p := s.Pipelines[c.Pipeline]; p.Paused || p.Stop != nil {
		s.edit(c.Pipeline, func(p *Pipeline) { p.Paused, p.Stop = false, nil; p.Revision++ })
	}
	return nil
}

// Recopy gives tables a new token, which has them copied again, and lifts a stop.
type Recopy struct {
	Pipeline string   `json:"pipeline"`
	Tables   []string `json:"tables"`
	Token    string   `json:"token"`
}

func (*Recopy) kind() string { return "recopy" }

func (c *Recopy) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) {
		tokens := map[string]string{}
		maps.Copy(tokens, p.Recopy)
		for _, table := range c.Tables {
			tokens[table] = c.Token
		}
		p.Recopy, p.Stop = tokens, nil
		p.ForgetVerification()
		p.Revision++
	})
	return nil
}

// Decide answers the statement at which a pipeline has stopped.
type Decide struct {
	Pipeline string   `json:"pipeline"`
	Decision Decision `json:"decision"`
}

func (*Decide) kind() string { return "decide" }

func (c *Decide) apply(s *State) error {
	switch stop := s.Pipelines[c.Pipeline].Stop; {
	case stop == nil || stop.Statement == "":
		return refusef("pipeline %s holds no statement", c.Pipeline)
	case stop.Statement != c.Decision.ID:
		return refusef("pipeline %s holds statement %s, not %s", c.Pipeline, stop.Statement, c.Decision.ID)
	}
	s.edit(c.Pipeline, func(p *Pipeline) { p.Decision, p.Stop = c.Decision, nil; p.Revision++ })
	return nil
}

// SetCopyRate overrides the file's limit on the copy; nil returns to it.
type SetCopyRate struct {
	Pipeline      string `json:"pipeline"`
	RowsPerSecond *int   `json:"rows_per_second"`
}

func (*SetCopyRate) kind() string { return "copy-rate" }

func (c *SetCopyRate) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) { p.CopyRate = c.RowsPerSecond })
	return nil
}

// Note changes nothing. It carries the record of an action that leaves no other trace.
type Note struct{}

func (*Note) kind() string { return "note" }

func (*Note) apply(*State) error { return nil }

type adoptFile struct {
	File string `json:"file"`
}

func (*adoptFile) kind() string { return "file" }

func (c *adoptFile) apply(s *State) error {
	s.File = c.File
	return nil
}

type setRemoved struct {
	ID      string `json:"id"`
	Removed bool   `json:"removed"`
}

func (*setRemoved) kind() string { return "removed" }

func (c *setRemoved) apply(s *State) error {
	s.Removed = slices.DeleteFunc(slices.Clone(s.Removed), func(id string) bool { return id == c.ID })
	if c.Removed {
		s.Removed = append(s.Removed, c.ID)
	}
	return nil
}
