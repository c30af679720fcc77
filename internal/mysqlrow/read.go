// Package mysqlrow moves rows between MySQL tables and change.Row without
// altering a bit: it reads ranges and lists of keys, and writes values and keys
// as SQL.
//
// Its SQL expects a session as mysqlconn sets it up: utf8mb4, UTC, results not
// converted, backslash escapes on, and zero and impossible dates allowed.
package mysqlrow

import (
	"context"
	"fmt"
	"math"
	"slices"

	"syncer/change"
	"syncer/source"
)

// Querier runs a statement and passes on its rows as the text protocol sends
// them. A row is valid only during the call of each.
type Querier interface {
	Query(ctx context.Context, sql []byte, each func(change.Row) error) error
}

// Source is a table on a server and the shape of its rows.
type Source struct {
	Database, Table string
	Shape           *change.Table
}

func (s Source) String() string { return s.Database + "." + s.Table }

// Range is a run of keys, in the order of the table's index, and how much of it
// to read at once. A limit of 0 is no limit.
type Range = source.Range

// sampleRows is how many rows Scan reads before it knows how large they are.
const sampleRows = 8

// Scan returns the first rows of a range in key order, at least one if it has
// any, and whether it has more. Outside a transaction the rows are not of one
// instant: each is as it stood at some moment during the call.
func Scan(ctx context.Context, conn Querier, src Source, r Range) (rows []change.Row, more bool, err error) {
	order, err := readKeyOrder(ctx, conn, src)
	streams := r.Each != nil && !hasJSON(src.Shape) // JSON takes further statements.
	if more = true; err == nil && streams {
		more, err = streamText(ctx, conn, src, order, r)
	}
	for !streams && err == nil && more && len(rows) == 0 {
		if rows, more, err = scanText(ctx, conn, src, order, r); err == nil && len(rows) > 0 {
			// Every row may be deleted while we ask about its JSON; then we read on.
			r.After = src.Shape.AppendKey(nil, rows[len(rows)-1])
			rows, err = typeJSON(ctx, conn, src, rows, false)
		}
	}
	if err != nil {
		return nil, false, fmt.Errorf("read a range of %s: %w", src, err)
	}
	return rows, more, nil
}

// scanText reads a range, leaving JSON as bare text. A result cannot be cut
// short without losing the connection, so it asks only for as many rows as
// promise to fit, and for one more, which shows whether the range goes on.
func scanText(ctx context.Context, conn Querier, src Source, order keyOrder, r Range) (rows []change.Row, more bool, err error) {
	limit, maxBytes := orUnlimited(r.Limit), orUnlimited(r.MaxBytes)
	store := newRowStore(src.Shape)
	size := 0
	for ask := min(sampleRows, limit+1); ; ask = min(limit-len(rows), (maxBytes-size)/(size/len(rows))) + 1 {
		sql := order.appendRange(src.appendSelect(nil), r.After, r.Through)
		before := len(rows)
		if r.Limit > 0 {
			rows = slices.Grow(rows, ask)
		}
		err := conn.Query(ctx, fmt.Appendf(sql, " LIMIT %d", ask), func(wire change.Row) error {
			more = more || len(rows) == limit || len(rows) > 0 && size+len(wire) > maxBytes
			if !more {
				rows, size = append(rows, store.keep(wire)), size+len(wire)
			}
			return nil
		})
		if err != nil || more || len(rows)-before < ask {
			return rows, more, err
		}
		r.After, maxBytes = src.Shape.AppendKey(nil, rows[len(rows)-1]), max(maxBytes, size)
	}
}

// streamText passes a range to r.Each with one statement and no copy.
func streamText(ctx context.Context, conn Querier, src Source, order keyOrder, r Range) (more bool, err error) {
	left, store := orUnlimited(r.Limit), newRowStore(src.Shape)
	sql := fmt.Appendf(order.appendRange(src.appendSelect(nil), r.After, r.Through), " LIMIT %d", left+1)
	err = conn.Query(ctx, sql, func(wire change.Row) error {
		if left--; left < 0 {
			return nil
		}
		return r.Each(store.respell(wire))
	})
	return left < 0, err
}

func hasJSON(shape *change.Table) bool {
	return slices.ContainsFunc(shape.Columns, func(c change.Column) bool { return c.Kind == change.JSON })
}

func orUnlimited(limit int) int {
	if limit <= 0 {
		return math.MaxInt - 1
	}
	return limit
}

// LastKey returns the key at which a scan of the table would end, or nil if the table is empty.
func LastKey(ctx context.Context, conn Querier, src Source) (change.Row, error) {
	keys := Source{src.Database, src.Table, &change.Table{}}
	for _, column := range src.Shape.Key {
		keys.Shape.Columns = append(keys.Shape.Columns, src.Shape.Columns[column])
	}
	var key change.Row
	store := newRowStore(keys.Shape)
	keep := func(wire change.Row) error {
		key = append(key[:0], store.respell(wire)...)
		return nil
	}
	order, err := readKeyOrder(ctx, conn, src)
	if err == nil {
		err = conn.Query(ctx, order.appendLast(keys.appendSelect(nil)), keep)
	}
	if err == nil && key != nil && order.implicit {
		// That key came from a sort, which may disagree with the index: read on to the end.
		err = conn.Query(ctx, order.appendRange(keys.appendSelect(nil), key, nil), keep)
	}
	if err != nil {
		return nil, fmt.Errorf("read the last key of %s: %w", src, err)
	}
	return key, nil
}

// Lookup returns the rows that have the given keys, in no particular order.
// With forUpdate it locks them for the caller's transaction.
func Lookup(ctx context.Context, conn Querier, src Source, keys []change.Row, forUpdate bool) ([]change.Row, error) {
	return LookupWithin(ctx, conn, src, keys, forUpdate, 0)
}

// lookupBytes is the most that LockEach holds at a time, but for a single row.
const lookupBytes = 4 << 20

// LockEach locks the rows that have the given keys and passes them on, however
// large they are together. The function may use the connection.
func LockEach(ctx context.Context, conn Querier, src Source, keys []change.Row, each func(change.Row) error) error {
	return source.TakeAll(&source.Portion{Rows: MaxKeys, Most: MaxKeys, Bytes: lookupBytes / 2}, keys, func(some []change.Row) (int, error) {
		rows, err := LookupWithin(ctx, conn, src, some, true, lookupBytes)
		for i := 0; err == nil && i < len(rows); i++ {
			err = each(rows[i])
		}
		return change.Size(rows), err
	})
}

// LookupWithin is Lookup under a limit, as source.Rows describes it.
func LookupWithin(ctx context.Context, conn Querier, src Source, keys []change.Row, forUpdate bool, maxBytes int) ([]change.Row, error) {
	var rows []change.Row
	store, room := newRowStore(src.Shape), orUnlimited(maxBytes)
	for some := range slices.Chunk(keys, MaxKeys) {
		err := conn.Query(ctx, src.appendWhereKeys(src.appendSelect(nil), some, forUpdate), func(wire change.Row) error {
			if room -= len(wire); room < 0 && len(keys) > 1 {
				return source.ErrTooLarge
			}
			rows = append(rows, store.keep(wire))
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("look up rows of %s: %w", src, err)
		}
	}
	rows, err := typeJSON(ctx, conn, src, rows, forUpdate)
	if err != nil {
		return nil, fmt.Errorf("look up rows of %s: %w", src, err)
	}
	return rows, nil
}

func (s Source) appendWhereKeys(dst []byte, keys []change.Row, forUpdate bool) []byte {
	dst = AppendKeyMatch(append(dst, " WHERE "...), s.Shape, keys)
	if forUpdate {
		dst = append(dst, " FOR UPDATE"...)
	}
	return dst
}
