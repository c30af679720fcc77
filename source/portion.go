package source

import "errors"

// Portion learns how many rows to ask for at a time, from the size of those that came.
type Portion struct {
	Rows  int // to ask for next; small at first, while nothing is known of their size
	Most  int
	Bytes int // that they should come to
}

// Saw adjusts the portion after some rows came to that many bytes.
func (p *Portion) Saw(rows, bytes int) {
	if rows > 0 {
		p.Rows = max(1, min(p.Most, 4*p.Rows, rows*p.Bytes/max(bytes, 1)))
	}
}

// Take has read look up the first n of some keys, and fewer for as long as it fails
// with ErrTooLarge, which it must not for a single key. It returns the last n.
func (p *Portion) Take(keys int, read func(n int) (bytes int, err error)) (int, error) {
	for {
		n := min(keys, p.Rows)
		bytes, err := read(n)
		if !errors.Is(err, ErrTooLarge) || n == 1 {
			p.Saw(n, bytes)
			return n, err
		}
		p.Rows = max(n/8, 1)
	}
}

// TakeAll is Take, until all the keys are read.
func TakeAll[K any](p *Portion, keys []K, read func(some []K) (bytes int, err error)) error {
	for len(keys) > 0 {
		n, err := p.Take(len(keys), func(n int) (int, error) { return read(keys[:n]) })
		if err != nil {
			return err
		}
		keys = keys[n:]
	}
	return nil
}
