package engine

import (
	"context"
	"time"

	"syncer/change"
	"syncer/position"
	"syncer/schema"
	"syncer/source"
)

// chainReader reads the origins' rows, and relates them to positions in the topics
// through the flows upstream.
type chainReader struct {
	*chain
	openerOf func(server *stream) *source.Opener
	readers  source.Readers
}

func (c *chain) opener(of func(*stream) *source.Opener) source.Opener {
	return func(context.Context) (source.Reader, error) { return &chainReader{chain: c, openerOf: of}, nil }
}

func (r *chainReader) Close() { r.readers.Close() }

// Await outlasts its limit. Whatever is in the topics has been read by the head of
// the chain, or by an earlier flow there, and so was executed before this call.
func (r *chainReader) Await(ctx context.Context, _ position.Set, _ time.Duration) (bool, error) {
	for _, p := range r.heads {
		read := map[int]position.Set{}
		err := r.withFlow(ctx, p, func(_ context.Context, head *Flow) error {
			head.do(func() {
				for _, s := range head.streams {
					read[s.id] = position.Progress{Done: s.seen, Partial: s.partial}.Begun()
				}
			})
			return nil
		})
		if err != nil {
			return false, err
		}
		for _, server := range r.servers[p.From] {
			if err := r.awaitServer(ctx, server, read[server.id]); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (r *chainReader) awaitServer(ctx context.Context, server *stream, read position.Set) error {
	reader, err := r.readers.Get(ctx, r.openerOf(server))
	if err != nil {
		return err
	}
	executed, err := reader.Executed(ctx)
	if err != nil {
		return err
	}
	return r.flow.awaitExecuted(ctx, server, reader, executed.Union(read))
}

// Executed returns where the topics end once they have all that the origins had committed at the call.
func (r *chainReader) Executed(ctx context.Context) (position.Set, error) {
	if err := r.awaitFeeders(ctx); err != nil {
		return position.Set{}, err
	}
	if err := r.noteShapes(ctx); err != nil {
		return position.Set{}, err
	}
	observed, err := r.Observe(ctx)
	return observed.Executed, err
}

func (r *chainReader) reach(ctx context.Context, at source.Place) (source.Reader, source.Place, error) {
	site := r.sites[at]
	reader, err := r.readers.Get(ctx, r.openerOf(site.server))
	return reader, site.place, err
}

func (r *chainReader) Describe(ctx context.Context, at source.Place) (*schema.Table, error) {
	reader, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, err
	}
	return reader.Describe(ctx, at)
}

func (r *chainReader) LastKey(ctx context.Context, at source.Place, shape *change.Table) (change.Row, error) {
	reader, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, err
	}
	return reader.LastKey(ctx, at, shape)
}

func (r *chainReader) Scan(ctx context.Context, at source.Place, shape *change.Table, within source.Range) ([]change.Row, bool, error) {
	reader, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, false, err
	}
	return reader.Scan(ctx, at, shape, within)
}

func (r *chainReader) Lookup(ctx context.Context, at source.Place, shape *change.Table, keys []change.Row, maxBytes int) ([]change.Row, error) {
	reader, at, err := r.reach(ctx, at)
	if err != nil {
		return nil, err
	}
	return reader.Lookup(ctx, at, shape, keys, maxBytes)
}
