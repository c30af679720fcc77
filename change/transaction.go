package change

import (
	"time"

	"syncer/position"
)

// Change is one row changing. An insert has no Before and a delete no After.
type Change struct {
	Table         *Table
	Shard         int // which of the table's shards in the source store holds the row
	Before, After Row
	// Replaces is set in place of Before if the earlier row is not known. The change
	// then takes the place of whatever row had this key.
	Replaces Row
}

// Transaction is what a source committed under one GTID, or a piece of it. One
// that touches no followed table has no changes and only moves the position.
type Transaction struct {
	GTID      position.GTID
	Committed time.Time // by the source's clock
	Changes   []Change
	// Stamp, unless it is zero, enters the position together with GTID.
	Stamp position.GTID

	// A transaction too large for memory comes in pieces. Offset counts the
	// changes in earlier pieces, and More is set on every piece but the last.
	Offset int
	More   bool

	// Statements were logged as SQL text: DDL, or writes of a session that does
	// not log rows. They take effect before Changes.
	Statements []Statement

	// An XA transaction is logged twice. Its PREPARE arrives with Prepared set and
	// no changes; its outcome names that GTID in Resolves and, if it is a commit,
	// carries the changes. Invariant: a checkpoint leaves out a prepared GTID
	// until it is resolved, so that a resumed stream reads the rows again.
	Prepared bool
	Resolves position.GTID
	// Unseen marks the commit of an XA transaction that was prepared before the
	// stream began. Its rows are unknown, so every table must be copied again.
	Unseen bool
}

// Statement is SQL text from the binlog with the session state that gives it meaning.
type Statement struct {
	Database string // the default database
	SQL      string // UTF-8
	SQLMode  uint64 // MySQL's bit mask
	TimeZone string // empty if the statement did not use one
	Started  time.Time
	// ImplicitTimestamps says that explicit_defaults_for_timestamp was off.
	ImplicitTimestamps bool
}

// Block is all that a stream could read without waiting, up to a size limit.
// It and the rows in it are valid only during the call that delivers it.
type Block struct {
	Transactions []Transaction
	// Rotated says that the server began a new log file, so that the files before
	// it may be purged.
	Rotated bool
}
