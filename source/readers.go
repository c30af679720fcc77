package source

import "context"

// Readers connects readers when they are first needed, one for each Opener. Its zero
// value is ready for use, by one goroutine at a time.
type Readers struct {
	open map[readerKey]Reader
}

type readerKey struct {
	opener *Opener
	n      int
}

// Get returns the Opener's reader.
func (r *Readers) Get(ctx context.Context, opener *Opener) (Reader, error) {
	return r.Nth(ctx, opener, 0)
}

// Nth returns one of several readers of an Opener; Get returns that of 0.
func (r *Readers) Nth(ctx context.Context, opener *Opener, n int) (Reader, error) {
	key := readerKey{opener, n}
	if reader := r.open[key]; reader != nil {
		return reader, nil
	}
	reader, err := (*opener)(ctx)
	if err != nil {
		return nil, err
	}
	if r.open == nil {
		r.open = map[readerKey]Reader{}
	}
	r.open[key] = reader
	return reader, nil
}

// Close hangs up. Later calls connect anew.
func (r *Readers) Close() {
	for _, reader := range r.open {
		reader.Close()
	}
	r.open = nil
}
