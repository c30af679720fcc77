// Package loopguard writes and recognises the markers of syncer's own transactions.
//
// Every transaction that a pipeline makes in MySQL begins by updating its lane's
// row. That row reaches the binlog first, so a reader knows who wrote the rest.
package loopguard

import (
	"fmt"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/source"
)

// Lanes is the table of lane rows, as a stream is to follow it. No table of a
// pipeline can have its name.
var Lanes = source.Shard{Database: "_syncer", Table: "lanes", Of: "_syncer.lanes"}

// DualWrites is the table in which a fence's triggers leave the trace of a dual write.
var DualWrites = source.Shard{Database: "_syncer", Table: "dual_writes", Of: "_syncer.dual_writes"}

const (
	// LaneVariable is set in the session of every lane, for triggers to know it by.
	LaneVariable = "@syncer_lane"
	// StatementMark begins the DDL that a pipeline runs, which cannot carry a marker row.
	StatementMark = "/* syncer */ "
)

// identityColumn names the pipeline that last claimed the lane.
const identityColumn = "identity"

// AppendMarker appends the statement that must come first in each transaction of
// a lane. It stores the checkpoint, and matches no row unless the lane still has
// that epoch and its previous commit was number-1. The lane is an SQL condition.
func AppendMarker(dst []byte, lane string, epoch, number uint64, checkpoint string) []byte {
	return fmt.Appendf(dst, "UPDATE _syncer.lanes SET commit_number=%d, checkpoint=%s WHERE %s AND epoch=%d AND commit_number=%d",
		number, mysqlconn.QuoteText(checkpoint), lane, epoch, number-1)
}

// AppendSideMarker appends the two statements that begin a transaction which a lane
// makes beside its own, on another connection. They add a copy of the lane's row and
// remove it again. The first adds none unless the lane is still at that epoch and
// commit number, and keeps it there until the transaction ends. Side tells apart
// the transactions that a lane has open at once.
func AppendSideMarker(dst []byte, lane string, epoch, number uint64, side string) []byte {
	name := mysqlconn.QuoteText(side)
	return fmt.Appendf(dst, "INSERT INTO _syncer.lanes (pipeline, db, format, identity, epoch, commit_number, checkpoint)"+
		" SELECT %s, '', format, identity, epoch, commit_number, '' FROM _syncer.lanes WHERE %s AND epoch=%d AND commit_number=%d FOR SHARE;"+
		"DELETE FROM _syncer.lanes WHERE pipeline=%[1]s AND db=''", name, lane, epoch, number)
}

// Guard filters the transactions of one stream.
type Guard struct {
	identity string
	own      bool // of the transaction in progress, whose later pieces have no marker
}

// New returns the guard of the pipeline with that identity.
func New(identity string) *Guard { return &Guard{identity: identity} }

// Filter returns the changes of txn that the pipeline must carry, and how many
// it left out before them: the marker, and everything if the pipeline wrote txn
// itself. What other pipelines wrote passes. Echo reports a marked transaction
// with nothing to carry; saving a position for one would only cause the next.
func (g *Guard) Filter(txn *change.Transaction) (changes []change.Change, skipped int, echo bool) {
	if txn.Offset == 0 {
		g.own = false
	}
	for ; skipped < len(txn.Changes) && txn.Changes[skipped].Table.Name == Lanes.Of; skipped++ {
		marker := &txn.Changes[skipped]
		if column := marker.Table.Index(identityColumn); column >= 0 && marker.After != nil {
			g.own = g.own || string(marker.After.Value(column)) == g.identity
		}
	}
	if g.own {
		return nil, len(txn.Changes), true
	}
	return txn.Changes[skipped:], skipped, skipped > 0 && skipped == len(txn.Changes)
}
