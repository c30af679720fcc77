package source

import (
	"context"

	"syncer/position"
	"syncer/schema"
	"syncer/schema/statement"
)

// Topics is a log that another pipeline writes. It holds changes and no rows, so
// those are read from the origin.
//
// Its Follow ignores the shards that it is given, and delivers each record as a
// transaction. A transaction with a statement stands for a Revision.
type Topics interface {
	Log
	// Definition returns the latest definition of a table, or nil if it is not published yet.
	Definition(ctx context.Context, table string) (*schema.Table, error)
	// Revision may be called only while Follow delivers its transaction.
	Revision(position.GTID) Revision
}

// Revision is a moment in the history of a published table.
type Revision struct {
	Table string
	// Change is nil if the publisher began a new copy, before which it may have missed changes.
	Change  *schema.Change
	Session statement.Session
}
