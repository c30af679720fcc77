package verify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"syncer/change"
	"syncer/source"
)

// store is a pipeline of one table (id, amount) in memory. A row belongs on shard id%shards.
type store struct {
	mu      sync.Mutex
	origins int
	parts   []map[int]string
	sorted  map[int][]int
	// failAt makes the scan of that number fail; zero none.
	scans, failAt int
	record        Record
}

func newStore(origins, shards int) *store {
	s := &store{origins: origins, parts: make([]map[int]string, origins+shards), sorted: map[int][]int{}}
	for i := range s.parts {
		s.parts[i] = map[int]string{}
	}
	return s
}

func (s *store) shardOf(id int) int { return id % (len(s.parts) - s.origins) }

func (s *store) target(shard int) map[int]string { return s.parts[s.origins+shard] }

func (s *store) put(origin, id int, amount string) {
	s.parts[origin][id], s.target(s.shardOf(id))[id] = amount, amount
}

func (s *store) run(slot Slot, request Request, policy Policy) (Report, error) {
	report := NewReport("test", slot, request, time.Now())
	s.record, s.sorted = s.record.Begin(report), map[int][]int{}
	report, err := Pass{Pipeline: s, Policy: policy, Changes: NewChanges(time.Hour), Record: func() Record { return s.record },
		Save: func(_ context.Context, progress Report) error {
			s.record = s.record.Advance(progress.resumed(), time.Now())
			return nil
		}}.Run(context.Background(), report)
	s.record = s.record.Advance(report, time.Now())
	return report, err
}

var fakeShape = &Shape{Sources: []string{"id", "amount"}, Table: &change.Table{Name: "t", Key: []int{0},
	Columns: []change.Column{{Name: "id", Kind: change.Int}, {Name: "amount", Kind: change.Decimal}}}}

func keyOf(id int) change.Row { return change.NewRow(change.Value(strconv.Itoa(id))) }

func idOf(key change.Row) int {
	id, _ := strconv.Atoi(string(key.Value(0)))
	return id
}

func rowOf(id int, amount string) change.Row { return keyOf(id).Append(change.Value(amount)) }

func (s *store) Tables(context.Context) ([]Table, error) {
	t := Table{Name: "t", Origins: s.origins}
	for i, part := range s.parts {
		if i < s.origins {
			t.Estimate += int64(len(part))
		} else {
			t.Shards = append(t.Shards, strconv.Itoa(i-s.origins))
		}
	}
	return []Table{t}, nil
}

func (s *store) Open(string) Sides                                     { return s }
func (s *store) Close()                                                {}
func (s *store) Shape() *Shape                                         { return fakeShape }
func (s *store) Pace(context.Context, int) (int, error)                { return 1 << 30, nil }
func (s *store) Survey(_ context.Context, read func(View) error) error { return read(s) }

func (s *store) ids(part int) []int {
	if s.sorted[part] == nil {
		s.sorted[part] = slices.Sorted(maps.Keys(s.parts[part]))
	}
	return s.sorted[part]
}

func (s *store) LastKey(_ context.Context, part int) (change.Row, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ids := s.ids(part); len(ids) > 0 {
		return keyOf(ids[len(ids)-1]), nil
	}
	return nil, nil
}

var errRead = errors.New("the read failed")

func (s *store) Scan(_ context.Context, part int, r source.Range, each func(int, change.Row, change.Row)) (got Scanned, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scans++; s.scans == s.failAt {
		return got, errRead
	}
	ids := s.ids(part)
	if r.Through != nil {
		end, _ := slices.BinarySearch(ids, idOf(r.Through)+1)
		ids = ids[:end]
	}
	if r.After != nil {
		start, _ := slices.BinarySearch(ids, idOf(r.After)+1)
		ids = ids[start:]
	}
	const rowBytes = 256
	got.Rows = min(len(ids), r.Limit, cmp.Or(r.MaxBytes/rowBytes, len(ids)))
	got.More = got.Rows < len(ids)
	for _, id := range ids[:got.Rows] {
		shard := part - s.origins
		if shard < 0 {
			shard = s.shardOf(id)
		}
		if amount, ok := s.parts[part][id]; ok {
			each(shard, keyOf(id), rowOf(id, amount))
		}
		got.Last = keyOf(id)
	}
	return got, nil
}

func (s *store) truth(id int) (amount string, ok bool) {
	for _, origin := range s.parts[:s.origins] {
		if amount, ok = origin[id]; ok {
			break
		}
	}
	return amount, ok
}

func (s *store) Try(_ context.Context, suspects []Suspect) (*Trial, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	suspects = suspects[:min(len(suspects), 700)]
	trial := NewTrial(suspects)
	trial.Shape = fakeShape
	expected := map[int]bool{}
	for _, suspect := range suspects {
		id := idOf(suspect.Key)
		for _, origin := range s.parts[:s.origins] {
			if amount, ok := origin[id]; ok && !expected[id] {
				trial.Expect(s.shardOf(id), suspect.Key, rowOf(id, amount))
			}
		}
		expected[id] = true
		if amount, ok := s.target(suspect.Shard)[id]; ok {
			trial.Find(suspect.Shard, suspect.Key, rowOf(id, amount))
		}
	}
	return trial, nil
}

func (s *store) Repair(_ context.Context, suspects []Suspect) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, suspect := range suspects {
		id := idOf(suspect.Key)
		delete(s.target(suspect.Shard), id)
		if amount, ok := s.truth(id); ok && s.shardOf(id) == suspect.Shard {
			s.target(suspect.Shard)[id] = amount
		}
	}
	return nil
}
