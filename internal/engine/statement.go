package engine

import (
	"context"

	"syncer/change"
	"syncer/internal/fault"
)

// HeldStatement stops a pipeline until a person decides to apply or skip a statement.
type HeldStatement struct {
	ID string // what a Decision must name
	fault.Problem
}

// statements carries out the SQL text of a transaction, and then sequences it.
func (f *Flow) statements(ctx context.Context, s *stream, txn *change.Transaction) error {
	return f.admit(ctx, s, []change.Transaction{*txn})
}
