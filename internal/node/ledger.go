package node

import (
	"context"

	"syncer/election"
	"syncer/sink/ledger"
)

// books keeps a pipeline's ledger in the cluster's state.
type books struct{ *runner }

func (b books) Book() ledger.Book { return b.record().Book }

func (b books) Post(ctx context.Context, e ledger.Entry) (ledger.Book, error) {
	state, err := b.node.Cluster.Apply(ctx, &election.Post{Pipeline: b.pipeline.Name, Entry: e})
	if err != nil {
		return ledger.Book{}, err
	}
	return state.Pipelines[b.pipeline.Name].Book, nil
}
