package node

import (
	"context"

	"syncer/cutover"
	"syncer/cutover/fence"
	"syncer/internal/config"
	"syncer/internal/engine"
)

// Stores is how a node reaches a pipeline's stores outside a flow.
type Stores struct {
	Connector func(engine.Config) engine.Connector
	Fence     func(*config.Pipeline) fence.Fence
	Examine   func(context.Context, *config.Pipeline) cutover.Findings
	// Sizes estimates the rows of some tables of a database.
	Sizes func(ctx context.Context, db config.Database, tables []string) (map[string]int64, error)
	// At, unless it is nil, is called before each step of a switch.
	At func(cutover.Step)
}
