package engine

import (
	"context"

	"syncer/internal/ddl"
	"syncer/internal/engine/chain"
	"syncer/internal/engine/lane"
	"syncer/route"
	"syncer/schema"
	"syncer/schema/statement"
	"syncer/source"
)

// Connector reaches both ends of a pipeline.
type Connector func(ctx context.Context) (*Ends, error)

// Ends are the two stores of a pipeline, connected.
type Ends struct {
	Sources []source.Host
	Chain   *chain.Ends   // takes the place of Sources if the source store is Kafka
	Targets []lane.Target // one for each database of the target store, in its order
	Tables  Tables
	// TargetServers gives the target store as a pipeline would read it.
	TargetServers func(ctx context.Context) ([]source.Host, error)
	// Busy says why bulk reading should rest just now, or returns "".
	Busy  func(ctx context.Context) (string, error)
	Close func()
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
