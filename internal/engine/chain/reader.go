package chain

import (
	"context"
	"time"

	"syncer/change"
	"syncer/position"
	"syncer/schema"
	"syncer/source"
)

// reader reads the origins' rows, and relates them to positions in the topics
// through the flows upstream.
type reader struct {
	*Chain
	openerOf func(*source.Host) *source.Opener
	readers  source.Readers
}

func (c *Chain) opener(of func(*source.Host) *source.Opener) source.Opener {
	return func(context.Context) (source.Reader, error) { return &reader{Chain: c, openerOf: of}, nil }
}

func (r *reader) Close() { r.readers.Close() }

// Await outlasts its limit. Whatever is in the topics has been read by the head of
// the chain, or by an earlier flow there, and so was executed before this call.
func (r *reader) Await(ctx context.Context, _ position.Set, _ time.Duration) (bool, error) {
	for _, p := range r.heads {
		var read map[int]position.Set
		err := r.visit(ctx, p, func(_ context.Context, head Upstream) error {
			read = head.Read()
			return nil
		})
		if err != nil {
			return false, err
		}
		for i := range r.origins[p.From] {
			host := &r.origins[p.From][i]
			if err := r.awaitHost(ctx, host, read[host.ID()]); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (r *reader) awaitHost(ctx context.Context, host *source.Host, read position.Set) error {
	origin, err := r.readers.Get(ctx, r.openerOf(host))
	if err != nil {
		return err
	}
	executed, err := origin.Executed(ctx)
	if err != nil {
		return err
	}
	return r.owner.AwaitExecuted(ctx, host.Name, origin, executed.Union(read))
}

// Executed returns where the topics end once they have all that the origins had committed at the call.
func (r *reader) Executed(ctx context.Context) (position.Set, error) {
	if err := r.AwaitFeeders(ctx); err != nil {
		return position.Set{}, err
	}
	if err := r.noteShapes(ctx); err != nil {
		return position.Set{}, err
	}
	observed, err := r.Observe(ctx)
	return observed.Executed, err
}

func (r *reader) reach(ctx context.Context, at source.Place) (source.Reader, source.Place, error) {
	site := r.sites[at]
	origin, err := r.readers.Get(ctx, r.openerOf(site.host))
	return origin, site.place, err
}

func (r *reader) Describe(ctx context.Context, at source.Place) (*schema.Table, error) {
	origin, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, err
	}
	return origin.Describe(ctx, at)
}

func (r *reader) LastKey(ctx context.Context, at source.Place, shape *change.Table) (change.Row, error) {
	origin, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, err
	}
	return origin.LastKey(ctx, at, shape)
}

func (r *reader) Scan(ctx context.Context, at source.Place, shape *change.Table, within source.Range) ([]change.Row, bool, error) {
	origin, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, false, err
	}
	return origin.Scan(ctx, at, shape, within)
}

func (r *reader) Lookup(ctx context.Context, at source.Place, shape *change.Table, keys []change.Row, maxBytes int) ([]change.Row, error) {
	origin, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, err
	}
	return origin.Lookup(ctx, at, shape, keys, maxBytes)
}
