package node

import (
	"context"

	"syncer/election"
	"syncer/sink/ledger"
)

// DeadLetters are the rows that a pipeline has set aside because its target rejected them.
type DeadLetters struct {
	Pipeline string          `json:"pipeline"`
	Letters  []ledger.Letter `json:"letters"` // oldest first
	// Replaying says that a replay is ordered, and begins with the pipeline's next attempt.
	Replaying bool `json:"replaying"`
}

// DeadLetters lists those that are saved.
func (n *Node) DeadLetters(name string) (DeadLetters, error) {
	r, err := n.runner(name)
	if err != nil {
		return DeadLetters{}, err
	}
	book := r.record().Book
	return DeadLetters{name, append([]ledger.Letter{}, book.Letters...), book.Replay}, nil
}

// ClearLetters has the row of each dead letter written as the origin has it now; one that
// is rejected again gets a new letter. With discard it forgets the letters instead.
func (n *Node) ClearLetters(ctx context.Context, who, name string, discard bool) (Status, error) {
	detail := "replay"
	if discard {
		detail = "discard"
	}
	return n.order(ctx, newAction(who, "dead-letters", name, detail), &election.ClearLetters{Pipeline: name, Discard: discard})
}
