package election

import "syncer/sink/ledger"

// Post adds an entry to the book of a pipeline whose target has no transactions.
type Post struct {
	Pipeline string       `json:"pipeline"`
	Entry    ledger.Entry `json:"entry"`
}

func (*Post) kind() string { return "ledger" }

func (c *Post) apply(s *State) error {
	book, err := s.Pipelines[c.Pipeline].Book.Post(c.Entry)
	if err == nil {
		s.edit(c.Pipeline, func(p *Pipeline) { p.Book = book })
	}
	return err
}

// ClearLetters has the rows of a pipeline's dead letters read again from the origin,
// and lifts a stop. With Discard it gives the letters up instead.
type ClearLetters struct {
	Pipeline string `json:"pipeline"`
	Discard  bool   `json:"discard,omitempty"`
}

func (*ClearLetters) kind() string { return "letters" }

func (c *ClearLetters) apply(s *State) error {
	s.edit(c.Pipeline, func(p *Pipeline) {
		switch {
		case len(p.Book.Letters) == 0:
		case c.Discard:
			p.Book.Letters, p.Book.Replay = nil, false
		default:
			p.Book.Replay, p.Stop = true, nil
			p.Revision++
		}
	})
	return nil
}
