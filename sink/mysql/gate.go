package mysql

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"syncer/sink"
)

// heavyBytes is the size from which a batch takes its turn. Only a copy or a backlog makes one.
const heavyBytes = 256 << 10

// Gate bounds the heavy commits that a pipeline has under way on one server. With a
// thread for each of many databases, the server would spend its time switching among them.
type Gate struct{ slots *semaphore.Weighted }

// NewGate returns a gate that is wider on a machine that can feed more connections.
func NewGate() *Gate { return newGate(max(maxLoaders, 2*runtime.GOMAXPROCS(0))) }

func newGate(width int) *Gate { return &Gate{semaphore.NewWeighted(int64(width))} }

// enter waits for a batch's turn. Invariant: a lane waits here with no transaction
// open, so nobody inside can be waiting for it.
func (g *Gate) enter(ctx context.Context, batch *sink.Batch) (leave func(), err error) {
	if batch.Bytes() < heavyBytes {
		return func() {}, nil
	}
	return func() { g.slots.Release(1) }, g.slots.Acquire(ctx, 1)
}
