// Package sample reads a bounded number of rows that stand for a whole MySQL
// table. It takes no lock, skips no rows with OFFSET and scans no large table.
//
// The key space is cut into strata of like size, which the optimizer's dives into
// the index reveal without reading them. A short run of each stratum then stands
// for all of it. Gaps and clusters in the keys therefore do not distort the result.
package sample

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/schema"
)

const (
	runLength   = 50
	leastRows   = 4 * runLength
	bytesPerRow = 2 << 10 // of the budget; fewer rows are read of a table whose rows are larger
)

// Method says how a table was read.
type Method string

// The methods, from best to worst.
const (
	Whole  Method = "whole"  // every row
	Spread Method = "spread" // runs from all over its key
	Head   Method = "head"   // its first rows, since its key cannot be entered at will
)

// Table is a table on a server.
type Table struct {
	Database string
	Def      *schema.Table
	Size     Size
}

// Run is rows that were read together.
type Run struct {
	Rows   []change.Row
	Weight float64 // how many rows of the table each stands for
}

// Read passes on runs in key order, of about budget rows in all.
func Read(ctx context.Context, conn mysqlrow.Querier, t Table, budget int, each func(Run)) (Method, error) {
	r := reader{conn: conn, table: t, src: mysqlrow.Source{Database: t.Database, Table: t.Def.Name, Shape: t.Def.Shape(t.Def.Name)}}
	budget = max(leastRows, min(budget, int(int64(budget)*bytesPerRow/max(1, t.Size.RowBytes))))
	key := t.Def.Key()
	spreads := key != nil && !key.HasPrefix() && r.enters(0)
	if !spreads || t.Size.Rows <= 2*int64(budget) { // The statistics may be off either way.
		rows, err := r.rows(ctx, fmt.Sprintf(" LIMIT %d", budget+1))
		switch {
		case err != nil:
			return "", err
		case len(rows) <= budget:
			each(Run{rows, 1})
			return Whole, nil
		case !spreads:
			each(Run{rows, max(1, float64(t.Size.Rows)/float64(len(rows)))})
			return Head, nil
		}
	}
	strata, err := r.stratify(ctx, budget/runLength)
	if err != nil {
		return "", err
	}
	for _, s := range strata {
		rows, err := r.rows(ctx, fmt.Sprintf("%s LIMIT %d", r.clauses("FORCE", s.where, s.part), runLength))
		if err != nil {
			return "", err
		}
		weight := 1.0
		if len(rows) == runLength {
			weight = max(1, s.rows/runLength)
		}
		each(Run{rows, weight})
	}
	return Spread, nil
}

type reader struct {
	conn  mysqlrow.Querier
	table Table
	src   mysqlrow.Source
}

// column returns one part of the key.
func (r reader) column(part int) *change.Column { return &r.src.Shape.Columns[r.src.Shape.Key[part]] }

// enters reports whether the key has such a part, and its values can be sought from
// either end. The server sorts a range rather than read a descending part backwards.
func (r reader) enters(part int) bool {
	parts := r.table.Def.Key().Parts
	return part < len(parts) && ordered(r.column(part)) && !strings.HasSuffix(parts[part], " DESC")
}

// clauses selects by a condition in the order of one part of the key, all before which it fixes.
func (r reader) clauses(hint, where string, part int) string {
	return fmt.Sprintf(" %s INDEX (%s) WHERE %s ORDER BY %s", hint, mysqlconn.QuoteName(r.table.Def.Key().Name), where, mysqlconn.QuoteName(r.column(part).Name))
}

func (r reader) rows(ctx context.Context, clauses string) (rows []change.Row, err error) {
	err = mysqlrow.Each(ctx, r.conn, r.src, clauses, func(row change.Row) { rows = append(rows, append(change.Row(nil), row...)) })
	return rows, err
}

func integer(v change.Value) int64 {
	n, _ := strconv.ParseInt(string(v), 10, 64) // NULL counts as none.
	return n
}
