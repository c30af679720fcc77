package verify

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"syncer/change"
)

var fullPass = Request{Mode: Full}

func filled(origins, shards, rows int) *store {
	s := newStore(origins, shards)
	for id := range rows {
		s.put(id%origins, id, "1.00")
	}
	return s
}

func mustRun(t *testing.T, s *store, slot Slot, request Request, policy Policy) Report {
	t.Helper()
	report, err := s.run(slot, request, policy)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// naively compares the sides row by row, and adds up the target.
func (s *store) naively() (kinds map[Kind]int64, rows int64, sum string) {
	kinds, total := map[Kind]int64{}, new(big.Rat)
	for shard, part := range s.parts[s.origins:] {
		for id, got := range part {
			rows++
			total.Add(total, exact(got))
			if want, ok := s.truth(id); !ok || s.shardOf(id) != shard {
				kinds[Extra]++
			} else if want != got {
				kinds[Changed]++
			}
		}
	}
	for _, origin := range s.parts[:s.origins] {
		for id := range origin {
			if _, ok := s.target(s.shardOf(id))[id]; !ok {
				kinds[Missing]++
			}
		}
	}
	return kinds, rows, total.FloatString(2)
}

func TestPassAgreesWithANaiveComparison(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			origins, shards, rows := 1+random.IntN(4), []int{1, 3, 1024}[seed%3], random.IntN(20_000)
			s := newStore(origins, shards)
			for id := 100; id < 100+rows; id++ {
				s.put(id/3000%origins, id, fmt.Sprintf("%d.25", random.IntN(99)-9)) // The dense origin shard changes.
			}
			for range 1 + random.IntN(1<<(seed+1)) {
				id := random.IntN(rows + 200)
				switch home := s.target(s.shardOf(id)); random.IntN(3) {
				case 0:
					delete(home, id)
				case 1:
					home[id] = "100.75"
				default:
					s.target(random.IntN(shards))[id] = "100.75"
				}
			}
			kinds, targetRows, sum := s.naively()
			r := mustRun(t, s, Ordered, fullPass, DefaultPolicy())
			if table := r.Tables[0]; !maps.Equal(r.Kinds, kinds) || table.OriginRows != int64(rows) || table.TargetRows != targetRows || table.Sums[0].Target != sum {
				t.Fatalf("got %v and %+v, want %v, %d rows in the origin and %d in the target, sum %s", r.Kinds, table, kinds, rows, targetRows, sum)
			}
			again := mustRun(t, s, Ordered, Request{Mode: Full, Repair: true}, DefaultPolicy())
			if left, _, _ := s.naively(); len(left) > 0 || again.Repaired != r.Found || again.Fresh != 0 || len(again.Differences) > MaxListed || len(s.record.Open) > 0 {
				t.Fatalf("%v are left after %d of %d were repaired; %d seemed fresh", left, again.Repaired, r.Found, again.Fresh)
			}
		})
	}
}

func TestMemoryIsFlatWhereAnotherPartIsFarDenser(t *testing.T) {
	const dense = 500_000
	for name, part := range map[string]int{"origin shard": 1, "target": 2} {
		s := newStore(2, 1)
		s.put(0, dense, "1.00")
		for id := range dense {
			s.parts[part][id] = "1.00"
		}
		tables, _ := s.Tables(t.Context())
		screener := newScreener(tables[0], s, nil, dense)
		suspects := 0
		err := screener.cover(t.Context(), span{nil, keyOf(dense)}, nil, func(r screened) error {
			suspects += len(r.suspects)
			if held := cap(screener.tally.keys) + markBytes*(cap(screener.tally.want[0])+cap(screener.tally.got[0])); held > 3*leastWeight {
				return fmt.Errorf("the tally holds %d bytes", held)
			}
			return nil
		})
		if err != nil || suspects != dense {
			t.Errorf("dense %s: %d suspects, %v", name, suspects, err)
		}
	}
}

func TestEveryFailedReadFailsThePass(t *testing.T) {
	s := filled(2, 2, 4000)
	mustRun(t, s, Ordered, fullPass, DefaultPolicy())
	for failAt := range s.scans / 2 {
		s.scans, s.failAt = 0, failAt+1
		if r, err := s.run(Ordered, fullPass, DefaultPolicy()); !errors.Is(err, errRead) || r.Clean() || s.record.CleanPasses != 1 {
			t.Fatalf("scan %d failed, and the pass gave %v: %+v", s.failAt, err, r)
		}
		if totals := s.record.Finished[Ordered].Tables; len(totals) > 0 {
			t.Fatalf("a failed pass has totals: %+v", totals)
		}
	}
}

func TestKeyOnTwoSourceShardsIsFoundUnlessItIsMoving(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := filled(2, 1, 10)
		s.parts[1][4], s.parts[1][6] = "1.00", "1.00"
		time.AfterFunc(MovePatience/2, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.parts[0], 6)
		})
		if r := mustRun(t, s, Ordered, fullPass, DefaultPolicy()); r.Found != 1 || r.Differences[0].Key != "id=4" || r.Differences[0].Kind != Systematic {
			t.Fatalf("%+v", r)
		}
		r := mustRun(t, s, Ordered, Request{Mode: Full, Repair: true}, DefaultPolicy())
		if got := r.Tables[0]; r.Remaining() != 1 || got.OriginRows != 11 || got.TargetRows != 10 || got.Sums[0] != (Sum{"amount", "11.00", "10.00"}) {
			t.Fatalf("%+v", r)
		}
	})
}

func TestThresholdsHoldBackOnlyRoutineRepairs(t *testing.T) {
	policy := DefaultPolicy()
	policy.Money = map[string]map[string]string{"t": {"AMOUNT": "100"}}
	policy.MaxDifferences = 5
	repair := Request{Mode: Full, Repair: true}
	s := filled(1, 1, 20_000)
	for _, step := range []struct {
		damage    []string
		suspended string
	}{
		{[]string{"101.00", "-99.00"}, ""},
		{[]string{"2.00", "2.00", "2.00"}, "0.01%"},
		{[]string{"101.01"}, "t.amount differs by more than 100 in row id=0"},
		{[]string{"2.00", "2.00"}, ""},
		{[]string{"2.00", "2.00"}, ""},
		{[]string{"2.00", "2.00"}, "more than 5"},
	} {
		for id, amount := range step.damage {
			s.target(0)[id] = amount
		}
		s.record.Strikes = nil
		r := mustRun(t, s, Slot(Full), repair, policy)
		if step.suspended == "" {
			if r.Remaining() != 0 || s.record.Suspended != "" {
				t.Fatalf("%v: %+v", step, r)
			}
			continue
		}
		again := mustRun(t, s, Slot(Recent), Request{Mode: Recent, Repair: true}, policy)
		if r.Repaired+again.Repaired > 0 || again.Found != r.Found || again.Fresh > 0 || !strings.Contains(s.record.Suspended, step.suspended) {
			t.Fatalf("%v: %+v", step, s.record)
		}
		if r := mustRun(t, s, Ordered, repair, policy); r.Remaining() != 0 || s.record.Suspended == "" {
			t.Fatalf("%v: an ordered repair left %+v", step, s.record)
		}
		s.record = s.record.Acknowledged()
	}
}

func TestRowThatKeepsGoingWrongIsFrozen(t *testing.T) {
	s := filled(1, 1, 10)
	damageAndRepair := func() Outcome {
		s.target(0)[3] = "2.00"
		return mustRun(t, s, Ordered, Request{Mode: Full, Repair: true}, DefaultPolicy()).Differences[0].Outcome
	}
	damageAndRepair()
	mustRun(t, s, Ordered, fullPass, DefaultPolicy()) // A clean pass forgives.
	for i, want := range []Outcome{Repaired, Repaired, Repaired, Frozen, Frozen} {
		if got := damageAndRepair(); got != want {
			t.Fatalf("time %d: %s", i+1, got)
		}
	}
	if s.record = s.record.Acknowledged(); damageAndRepair() != Repaired {
		t.Fatal("an acknowledged row stays frozen")
	}
}

func TestSampleIsSpreadOverTheKeys(t *testing.T) {
	const rows = 64_000
	s := filled(1, 2, rows)
	for id := rows - 4000; id < rows; id++ {
		delete(s.target(s.shardOf(id)), id)
	}
	r := mustRun(t, s, Ordered, Request{Mode: Sample, Percent: 1}, DefaultPolicy())
	if r.Rows < 600 || r.Rows > 680 || r.Found < 36 || r.Found > 44 {
		t.Fatalf("a hundredth of the rows came to %d, with %d differences", r.Rows, r.Found)
	}
	text := &change.Table{Columns: []change.Column{{Kind: change.Text}}, Key: []int{0}}
	if spans := scatter(text, keyOf(0), keyOf(rows), 0.01, rand.Float64); spans != nil {
		t.Fatalf("text keys were made up: %v", spans)
	}
}

// The far key leaves the random stretches empty, as a key that is not an integer does.
func TestSamplesInKeyOrderGoRoundTheTable(t *testing.T) {
	s := filled(1, 1, 1000)
	s.put(0, 1<<60, "1.00")
	delete(s.target(0), 777)
	var rows []string
	for range 12 {
		r := mustRun(t, s, Slot(Sample), Request{Mode: Sample, Percent: 0.001}, DefaultPolicy())
		rows = append(rows, strconv.FormatInt(r.Rows, 10))
	}
	if got := strings.Join(rows, " "); len(s.record.Open) != 1 || got != strings.Repeat("100 ", 10)+"1 100" {
		t.Fatalf("samples of %s rows found %v", got, s.record.Open)
	}
}

func TestPassUnderWayShowsWhatAwaitsRepair(t *testing.T) {
	r := Report{Differences: []Difference{{Key: "listed"}}, Cursor: Cursor{Pending: []Difference{{Key: "pending"}}, Sorter: sorter{Held: []Difference{{Key: "held"}}}}}
	if shown := r.Shown(); len(shown.Differences) != 3 || shown.Cursor.Pending != nil || len(r.Differences) != 1 {
		t.Fatalf("%+v", shown)
	}
}
