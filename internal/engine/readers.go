package engine

import (
	"context"

	"syncer/source"
)

// readerSet connects readers when they are first needed, one for each Opener.
type readerSet struct {
	open map[readerKey]source.Reader
}

type readerKey struct {
	opener *source.Opener
	n      int
}

func (r *readerSet) get(ctx context.Context, opener *source.Opener) (source.Reader, error) {
	return r.nth(ctx, opener, 0)
}

// nth returns one of several readers of an Opener; get returns that of 0.
func (r *readerSet) nth(ctx context.Context, opener *source.Opener, n int) (source.Reader, error) {
	key := readerKey{opener, n}
	if reader := r.open[key]; reader != nil {
		return reader, nil
	}
	reader, err := (*opener)(ctx)
	if err != nil {
		return nil, err
	}
	if r.open == nil {
		r.open = map[readerKey]source.Reader{}
	}
	r.open[key] = reader
	return reader, nil
}

func (r *readerSet) close() {
	for _, reader := range r.open {
		reader.Close()
	}
	r.open = nil
}
