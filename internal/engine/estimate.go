package engine

import (
	"context"

	"syncer/internal/engine/stream"
	"syncer/internal/engine/table"
	"syncer/source"
)

// sizesOn guesses how many rows of each table the stream's server has.
func sizesOn(ctx context.Context, s *stream.Stream, tables []*table.Table) (map[*table.Table]int64, error) {
	var places []source.Place
	for _, t := range tables {
		for _, o := range t.OriginsOn(s) {
			places = append(places, o.Place)
		}
	}
	rows, err := s.Estimate(ctx, places)
	sizes := map[*table.Table]int64{}
	for _, t := range tables {
		for _, o := range t.OriginsOn(s) {
			sizes[t] += rows[o.Place]
		}
	}
	return sizes, err
}

// estimate adds to each table's estimate what the copy has read, or has yet to read, from a server.
func (f *Flow) estimate(ctx context.Context, s *stream.Stream) error {
	var unread []*table.Table
	for _, t := range f.tables.All {
		if c := t.Copies[s]; c != nil && c.Done {
			f.do(func() { t.Estimate += c.Rows })
		} else if c != nil {
			unread = append(unread, t)
		}
	}
	sizes, err := sizesOn(ctx, s, unread)
	f.do(func() {
		for t, rows := range sizes {
			t.Estimate += rows
		}
	})
	return err
}
