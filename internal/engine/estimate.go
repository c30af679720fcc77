package engine

import (
	"context"

	"syncer/source"
)

// sizes guesses how many rows of each table the stream's server has.
func (s *stream) sizes(ctx context.Context, tables []*table) (map[*table]int64, error) {
	var places []source.Place
	for _, t := range tables {
		for _, o := range t.originsOn(s) {
			places = append(places, o.Place)
		}
	}
	rows, err := s.Estimate(ctx, places)
	sizes := map[*table]int64{}
	for _, t := range tables {
		for _, o := range t.originsOn(s) {
			sizes[t] += rows[o.Place]
		}
	}
	return sizes, err
}

// estimate adds to each table's estimate what the copy has read, or has yet to read, from a server.
func (f *Flow) estimate(ctx context.Context, s *stream) error {
	var unread []*table
	for _, t := range f.tables {
		if c := t.copies[s]; c != nil && c.Done {
			f.do(func() { t.estimate += c.Rows })
		} else if c != nil {
			unread = append(unread, t)
		}
	}
	sizes, err := s.sizes(ctx, unread)
	f.do(func() {
		for t, rows := range sizes {
			t.estimate += rows
		}
	})
	return err
}
