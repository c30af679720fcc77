package engine

import (
	"context"

	"syncer/source"
)

// readerSet connects readers when they are first needed, one for each Opener.
type readerSet struct {
	open map[*source.Opener]source.Reader
}

func (r *readerSet) get(ctx context.Context, opener *source.Opener) (source.Reader, error) {
	if reader := r.open[opener]; reader != nil {
		return reader, nil
	}
	reader, err := (*opener)(ctx)
	if err != nil {
		return nil, err
	}
	if r.open == nil {
		r.open = map[*source.Opener]source.Reader{}
	}
	r.open[opener] = reader
	return reader, nil
}

func (r *readerSet) close() {
	for _, reader := range r.open {
		reader.Close()
	}
	r.open = nil
}
