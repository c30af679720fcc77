package verify

import (
	"bytes"
	"context"
	"math"
	"slices"

	"syncer/change"
	"syncer/source"
)

const (
	// A range aims at a weight that gives each part enough rows to be worth a query.
	weightPerPart = 16 << 10
	leastWeight   = 2 << 20
	mostWeight    = 8 << 20
	// One scan is at most scanRows, and scanBytes if its rows must be held at once.
	scanRows  = 16384
	scanBytes = 2 << 20
	// The first range is small because nothing is known yet of the other parts' density.
	firstRows     = 256
	firstPerShard = 32
	// shrink is the factor by which a range that proved too large is cut, and the
	// most by which one grows.
	shrink = 4
)

// span is the keys above after, which is nil at the start, up to and including through.
type span struct{ after, through change.Row }

// screened is the outcome for one range.
type screened struct {
	through  change.Row
	read     int // of the origin's rows
	totals   totals
	suspects []Suspect
}

// screener compares ranges. Only the stores order keys, so a range ends where one
// part, the leader, has given enough rows, and the others are read to that key.
type screener struct {
	table Table
	sides Sides
	money map[string]string
	most  int // rows of the origin in one range

	tally        *tally
	totals       totals
	counts       []int // the rows of each part in the last range
	leader, rows int
	read         int // rows of the origin since the last rest
}

func newScreener(t Table, sides Sides, money map[string]string, most int) *screener {
	return &screener{table: t, sides: sides, money: money, most: most,
		tally: newTally(t), counts: make([]int, t.parts()), rows: max(firstRows, firstPerShard*len(t.Shards)/t.Origins)}
}

func (s *screener) aim() int { return min(max(s.table.parts()*weightPerPart, leastWeight), mostWeight) }

// cover screens the first keys of a span. It tells claim how far it will go as soon
// as it knows, so that another screener can go on from there.
func (s *screener) cover(ctx context.Context, keys span, claim func(through change.Row), deliver func(screened) error) error {
	for {
		allowed, err := s.sides.Pace(ctx, s.read)
		if err != nil {
			return err
		}
		s.limit(min(allowed, s.most))
		var end change.Row
		var whole bool
		err = s.sides.Survey(ctx, func(v View) (err error) {
			if end, err = s.lead(ctx, v, keys); err != nil {
				return err
			}
			if claim != nil {
				claim(end)
				keys.through, claim = end, nil
			}
			whole, err = s.follow(ctx, v, span{keys.after, end})
			return err
		})
		if err != nil {
			return err
		}
		if s.adapt(whole); !whole {
			continue
		}
		if err := deliver(screened{end, s.read, s.totals, s.tally.suspects()}); err != nil || bytes.Equal(end, keys.through) {
			return err
		}
		keys.after = end
	}
}

// lead reads the leader's rows and returns the key at which the range ends.
func (s *screener) lead(ctx context.Context, v View, keys span) (end change.Row, err error) {
	s.tally.reset()
	clear(s.counts)
	if s.totals, err = newTotals(v.Shape(), s.money); err != nil {
		return nil, err
	}
	last, more, err := s.scan(ctx, v, s.leader, keys, s.rows, func() bool { return s.tally.weight > s.aim() })
	if more {
		return last, err
	}
	return keys.through, err
}

// follow reads the other parts, and reports false if they have too many rows in the range.
func (s *screener) follow(ctx context.Context, v View, keys span) (whole bool, err error) {
	overflows := func() bool { return s.tally.weight > 2*s.aim() && slices.Max(s.counts) >= shrink }
	for part := range s.counts {
		if part == s.leader {
			continue
		}
		if _, _, err := s.scan(ctx, v, part, keys, math.MaxInt32, overflows); err != nil || overflows() {
			return false, err
		}
	}
	return true, nil
}

// scan tallies up to limit rows of a part, or fewer if enough says so.
func (s *screener) scan(ctx context.Context, v View, part int, keys span, limit int, enough func() bool) (last change.Row, more bool, err error) {
	each := s.tally.find
	pairs := pairing{tally: s.tally}
	if s.table.Mirrored {
		pairs.target = v.(Mirrored)
	}
	if part < s.table.Origins {
		each = func(shard int, key, row change.Row) {
			s.tally.expect(shard, key, row)
			if s.totals.add(row); s.table.Mirrored {
				pairs.add(ctx, key, row)
			}
		}
	}
	r := source.Range{After: keys.after, Through: keys.through, MaxBytes: scanBytes}
	for {
		r.Limit = min(limit-s.counts[part], scanRows)
		got, err := v.Scan(ctx, part, r, each)
		if err == nil {
			err = pairs.find(ctx)
		}
		s.counts[part] += got.Rows
		s.tally.weight += got.Rows // A row that a filter leaves out took time too.
		if err != nil || !got.More || s.counts[part] >= limit || enough() {
			return got.Last, got.More, err
		}
		r.After = got.Last
	}
}

// adapt lets the densest part lead next. After an overflow it is given only some
// of the rows that it had in the range, so the next range lies strictly inside.
func (s *screener) adapt(whole bool) {
	s.read = 0
	for _, n := range s.counts[:s.table.Origins] {
		s.read += n
	}
	rows := slices.Max(s.counts)
	if rows > s.counts[s.leader] {
		s.leader = slices.Index(s.counts, rows)
	}
	if !whole {
		s.rows = rows / shrink
	} else if rows > 0 {
		s.rows = max(1, min(shrink*max(rows, s.rows), rows*s.aim()/s.tally.weight))
	}
}

// limit keeps the next range to about that many rows of the origin.
func (s *screener) limit(rows int) {
	if led := s.counts[s.leader]; led > 0 && s.read > 0 {
		rows = int(min(float64(rows)*float64(led)/float64(s.read), math.MaxInt32))
	}
	s.rows = max(1, min(s.rows, rows))
}
