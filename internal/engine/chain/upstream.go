package chain

import (
	"context"
	"time"

	"syncer/internal/config"
	"syncer/internal/ddl"
	"syncer/internal/wake"
	"syncer/position"
	"syncer/source"
)

// Owner is the flow that reads a chain.
type Owner interface {
	// Visit calls do with the flow of another pipeline once that has started, under a
	// context that ends with it. It reports false if there is none, or if either fails.
	Visit(ctx context.Context, pipeline string, do func(context.Context, Upstream) error) bool
	// Speaker returns a function that tells people what a job is waiting for; "" takes that back.
	Speaker(job string) func(activity string)
	// AwaitExecuted returns once the reader of the named host can read all of a set.
	AwaitExecuted(ctx context.Context, host string, reader source.Reader, set position.Set) error
	// Void voids the windows that are open on a table.
	Void(table string)
}

// Upstream is all that a chain asks of the flow of a pipeline upstream.
type Upstream interface {
	// CatchUp returns once the target has what the stream brings of all that the origin had
	// committed at the call, and the repairs that this calls for. The copy may go on.
	CatchUp(ctx context.Context) error
	// Read returns, by host ID, the transactions of which the flow has read any part.
	Read() map[int]position.Set
	// Schema describes a table's source shards.
	Schema(table string) (*ddl.Record, Version)
}

// Version changes whenever the shape of one of a table's source shards may have.
type Version struct {
	Epoch      uint64
	Generation int
}

const upstreamPoll = 50 * time.Millisecond

// visit outlasts the retries, pauses and stops of a pipeline upstream, which are not faults of this one.
func (c *Chain) visit(ctx context.Context, p *config.Pipeline, do func(context.Context, Upstream) error) error {
	say := c.owner.Speaker("upstream " + p.Name)
	defer say("")
	for !c.owner.Visit(ctx, p.Name, do) {
		say(WaitingFor(p))
		if err := wake.Sleep(ctx, upstreamPoll); err != nil {
			return err
		}
	}
	return nil
}

// WaitingFor tells people of a pipeline upstream that has no flow.
func WaitingFor(p *config.Pipeline) string {
	return "waiting for pipeline " + p.Name + ", which is not running"
}

// AwaitFeeders returns once the topics have all that the origins had committed at the call.
func (c *Chain) AwaitFeeders(ctx context.Context) error {
	for _, p := range c.feeders {
		if err := c.visit(ctx, p, func(ctx context.Context, feeder Upstream) error { return feeder.CatchUp(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// OriginSchema describes a link's Origins.
func (c *Chain) OriginSchema(ctx context.Context, l *Link) (record *ddl.Record, version Version, err error) {
	err = c.visit(ctx, l.head, func(_ context.Context, head Upstream) error {
		record, version = head.Schema(l.table)
		return nil
	})
	return record, version, err
}

// noteShapes voids the windows on tables whose origin has been altered. No revision
// tells of a shard that only catches up with the others.
func (c *Chain) noteShapes(ctx context.Context) error {
	for _, l := range c.links {
		_, now, err := c.OriginSchema(ctx, l)
		if err != nil {
			return err
		}
		c.reshaping.Lock()
		if now != l.version {
			l.version = now
			c.owner.Void(l.table)
		}
		c.reshaping.Unlock()
	}
	return nil
}
