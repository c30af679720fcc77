// Package stream holds how far a flow has taken the log of one server. The flow's
// monitor guards all that is not the Host.
package stream

import (
	"context"

	"syncer/change"
	"syncer/internal/engine/lag"
	"syncer/loopguard"
	"syncer/position"
	"syncer/source"
)

// Stream is the log of one server, as far as it has been taken.
type Stream struct {
	source.Host
	// Guard drops the pipeline's own transactions. It is set once the lanes are claimed.
	Guard *loopguard.Guard
	Watch lag.Watch

	// Invariant: prepared ⊆ seen.
	seen, prepared position.Set
	// partial is the transaction of which only some pieces have come.
	partial map[position.GTID]int
	// ahead is all that any lane had at the start.
	ahead     position.Set
	replaying bool
}

// Resume sets the stream to what all lanes have, and tells it what any of them has.
func (s *Stream) Resume(seen, ahead position.Set) {
	s.seen, s.ahead, s.replaying = seen, ahead, !seen.Contains(ahead)
}

// Seen returns the transactions that are wholly in the lanes or need not be. The set
// is the stream's own, and changes with it.
func (s *Stream) Seen() position.Set { return s.seen }

// Begun returns the transactions of which any part has come.
func (s *Stream) Begun() position.Set {
	return position.Progress{Done: s.seen, Partial: s.partial}.Begun()
}

// Progress is the checkpoint of a lane that holds all that the stream has delivered.
func (s *Stream) Progress() position.Progress {
	return position.Progress{Done: s.seen.Minus(s.prepared), Partial: s.partial}
}

// Replaying reports whether a lane may be ahead of the stream. While it is, lanes
// skip what they have, and no window opens.
func (s *Stream) Replaying() bool { return s.replaying }

// CheckReplay ends the replay if the stream has passed all that any lane had.
func (s *Stream) CheckReplay() { s.replaying = s.replaying && !s.seen.Contains(s.ahead) }

// Pass moves the position past a transaction or a piece of one.
func (s *Stream) Pass(txn *change.Transaction) {
	s.Watch.LastCommit = txn.Committed
	if txn.More {
		s.partial = map[position.GTID]int{txn.GTID: txn.Offset + len(txn.Changes)}
		return
	}
	s.partial = nil
	s.seen.Add(txn.GTID)
	if !txn.Stamp.IsZero() {
		s.seen.Add(txn.Stamp)
	}
	if txn.Prepared {
		s.prepared.Add(txn.GTID)
	}
	if !txn.Resolves.IsZero() {
		s.prepared.Remove(txn.Resolves)
	}
}

// Marks are positions for some streams to reach.
type Marks map[*Stream]position.Set

// Present asks the server of each stream what it has executed. It runs outside the monitor.
func Present(ctx context.Context, streams []*Stream) (Marks, error) {
	executed := Marks{}
	for _, s := range streams {
		observed, err := s.Observe(ctx)
		if err != nil {
			return nil, err
		}
		executed[s] = observed.Executed
	}
	return executed, nil
}

// Reached reports whether every stream has seen its mark.
func (m Marks) Reached() bool {
	for s, want := range m {
		if !s.seen.Contains(want) {
			return false
		}
	}
	return true
}
