package sample

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
)

// stratum is a range of the key: some parts fixed, and the next between two values.
type stratum struct {
	fixed       string // the condition on the parts before part
	part        int
	first, last change.Value // the least and the greatest value of that part
	where       string
	rows        float64 // estimated
	whole       bool    // it cannot be cut
}

// stratify cuts the largest stratum in two until there are as many as wanted.
func (r reader) stratify(ctx context.Context, want int) ([]*stratum, error) {
	all, err := r.probe(ctx, "TRUE", 0, "TRUE")
	if all == nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 1)) // Two plans of the same rows are to agree.
	strata := []*stratum{all}
	for len(strata) < want {
		largest := -1
		for i, s := range strata {
			if !s.whole && (largest < 0 || s.rows > strata[largest].rows) {
				largest = i
			}
		}
		if largest < 0 {
			break
		}
		// Cuts at exact halves could fall in step with a route's modulus.
		halves, err := r.cut(ctx, strata[largest], 0.4+0.2*random.Float64())
		if err != nil {
			return nil, err
		}
		if strata[largest].whole = true; halves != nil {
			strata = slices.Replace(strata, largest, largest+1, halves...)
		}
	}
	return strata, nil
}

// cut returns nil if it finds no value with rows on both sides. Only the server
// orders values, so the two halves are a partition under any collation.
func (r reader) cut(ctx context.Context, s *stratum, fraction float64) ([]*stratum, error) {
	c := r.column(s.part)
	for _, v := range between(c, s.first, s.last, fraction) {
		var halves []*stratum
		for _, operator := range []string{"<", ">="} {
			half, err := r.probe(ctx, s.fixed, s.part, s.where+" AND "+mysqlrow.Comparison(c, operator, v))
			if err != nil {
				return nil, err
			}
			if half == nil {
				break
			}
			halves = append(halves, half)
		}
		if len(halves) == 2 {
			return halves, nil
		}
	}
	return nil, nil
}

// probe finds the ends and the size of a range, or nil if it is empty. Where the
// range has one value of its part, it goes on to the next part of the key.
func (r reader) probe(ctx context.Context, fixed string, part int, where string) (*stratum, error) {
	c := r.column(part)
	selection := fmt.Sprintf("SELECT %s FROM %s", mysqlconn.QuoteName(c.Name), mysqlconn.QuoteName(r.src.Database, r.src.Table))
	// The optimizer makes no estimate for an index that is forced on it.
	sql := fmt.Appendf(nil, "EXPLAIN FORMAT=TRADITIONAL %s; %s LIMIT 1; %[2]s DESC LIMIT 1",
		selection+r.clauses("USE", where, part), selection+r.clauses("FORCE", where, part))
	var answers [][]change.Value
	err := r.conn.Query(ctx, sql, func(row change.Row) error {
		answers = append(answers, slices.Clone(row).Values(nil))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("probe the key of %s: %w", r.src, err)
	}
	if len(answers) < 3 {
		return nil, nil
	}
	const explainedRows = 9
	s := &stratum{fixed: fixed, part: part, first: answers[1][0], last: answers[2][0], rows: r.undoubled(integer(answers[0][explainedRows]))}
	if !slices.Equal(s.first, s.last) {
		s.where = fixed + " AND " + mysqlrow.Comparison(c, ">=", s.first) + " AND " + mysqlrow.Comparison(c, "<=", s.last)
		return s, nil
	}
	s.where, s.whole = fixed+" AND "+mysqlrow.Comparison(c, "=", s.first), true
	if !r.enters(part + 1) {
		return s, nil
	}
	return r.probe(ctx, s.where, part+1, s.where)
}

// undoubled corrects InnoDB's estimate of a range. It counts one of up to about
// twelve pages, and doubles what it reckons for a longer one.
func (r reader) undoubled(estimate int64) float64 {
	const page, divide = 16 << 10, 16
	if estimate*min(r.table.Size.RowBytes, page/2) > divide*page {
		return float64(estimate) / 2
	}
	return float64(estimate)
}
