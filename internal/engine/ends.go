package engine

import (
	"context"

	"syncer/internal/ddl"
	"syncer/internal/engine/chain"
	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
	"syncer/sink"
	"syncer/source"
)

// Connector reaches both ends of a pipeline.
type Connector func(ctx context.Context) (*Ends, error)

// Ends are the two stores of a pipeline, connected.
type Ends struct {
	Sources []source.Host
	Chain   *chain.Ends // takes the place of Sources if the source store is Kafka
	Targets []Target    // one for each database of the target store, in its order
	Tables  Tables
	// TargetServers gives the target store as a pipeline would read it.
	TargetServers func(ctx context.Context) ([]source.Host, error)
	// Busy says why bulk reading should rest just now, or returns "".
	Busy  func(ctx context.Context) (string, error)
	Close func()
}

// Target is one database of the target store.
type Target struct {
	sink.Lane
	Name     string
	Database string // the name that its shard tables go under
	// Unfolded says that the lane takes every change as a sink.Record.
	Unfolded bool
	// Open is nil for a store that is read through its Mirror. Rows that such a store
	// has before a copy are swept, never refused.
	Open   source.Opener
	Mirror sink.Mirror
	// ReadWith is the first target whose Open also reads this one, so that they can share a Reader.
	ReadWith int
	// Tables lists the tables in the database; it is empty if there is no database.
	Tables func(ctx context.Context) (map[string]bool, error)
}

// Tables maintains the definitions of the target's shard tables.
type Tables interface {
	// Create makes the shards that are missing, for about that many rows in all. It may
	// leave out the indexes that can wait.
	Create(ctx context.Context, shards []route.Shard, def *schema.Table, rows int64) error
	// BuildIndexes adds the indexes that Create left out.
	BuildIndexes(ctx context.Context, shards []route.Shard, def *schema.Table) error
	// Alter makes a change to the shards that lack it, and reports how many are done.
	Alter(ctx context.Context, shards []route.Shard, c schema.Change, in statement.Session, progress func(done int)) error
	ddl.Trials
}
