// Package sink is the contract between the engine and the stores it writes.
// Errors that can pass by themselves are marked fault.Transient.
package sink

import (
	"context"

	"syncer/change"
	"syncer/position"
)

// Lane writes to one target database, one batch at a time.
type Lane interface {
	// Owner reads who wrote last, without disturbing them. It is zero for a new lane.
	Owner(ctx context.Context) (Owner, error)
	// Claim makes owner the lane's only writer and returns what earlier ones left.
	// It fails unless the epoch is above every earlier one, and the turn no lower.
	Claim(ctx context.Context, owner Owner) (State, error)
	// Commit applies a batch with its checkpoint and notes, all or nothing. After an
	// error the outcome is unknown, and only a new Claim can tell.
	Commit(ctx context.Context, b *Batch) (Receipt, error)
	// Doubts returns the oldest unsettled doubts, about as many as the limit, and the
	// number of the last commit they came from. It may be called during a Commit.
	Doubts(ctx context.Context, limit int) (doubts []Doubt, through uint64, err error)
}

// Owner identifies the writer of a lane.
type Owner struct {
	// Identity is drawn once for a pipeline and kept by all its lanes. Unlike its
	// name, no other deployment shares it.
	Identity string
	Epoch    uint64
	// Turn is the number of the switch under which it writes. It never falls.
	Turn uint64
	// Connection, in what Lane.Owner returns, is that writer's; zero if it has ended.
	Connection uint64
}

// State is what a lane has stored beside the rows.
type State struct {
	Checkpoint position.Checkpoint
	Notes      Notes
	LastDoubt  uint64 // the last commit whose doubts are unsettled; zero if there is none
}

// Notes are small named records that commit with the rows. In a batch, a nil
// record removes the note.
type Notes map[string][]byte

// Receipt describes a commit that succeeded.
type Receipt struct {
	Number uint64 // rises with every commit of the lane, across epochs
	Doubts []Doubt
}

// OnlyTry, as the Tries of a Doubt, says that whoever asks for the repair checks its
// outcome. If a unique key refuses the row, no new doubt is raised.
const OnlyTry = -1

// Doubt is a key whose row in one target shard may be wrong, because the order
// in which changes arrived cannot decide it. A lane stores its doubts with the
// commit that raised them, until a repair has read the truth from the origin.
type Doubt struct {
	Table string `json:"table"`
	Shard int    `json:"shard"`
	// Key is nil if the lane had no room for more doubts, and the whole table is to be copied again.
	Key change.Row `json:"key"`
	// Deleted says that the lane is sure to lack the row if the origin does.
	Deleted bool `json:"-"`
	// Swept says that a copy follows, which writes the row if the origin has it.
	Swept bool `json:"-"`
	// Damage says that the row is wrong by a stray write or a finding of verification,
	// and not in the ordinary course of the pipeline.
	Damage bool `json:"damage,omitempty"`
	// Tries counts the writes of this row that a unique key has refused, and Rival
	// describes the last refusal for people.
	Tries int    `json:"tries,omitempty"`
	Rival string `json:"-"`
}
