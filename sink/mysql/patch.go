package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/schema"
	"syncer/sink"
)

const (
	// patchRows is the size of a statement that sets only changed columns. Fewer
	// rows do not repay its temporary table and its round trip.
	patchRows = 500
	// patchRowBytes keeps that table in memory, and its columns VARCHAR.
	patchRowBytes = 500
	// patchStatements go in one round trip.
	patchStatements = 32
)

// errRowMissing has the batch written again in whole rows, which puts the row back.
var errRowMissing = errors.New("a row to be updated is not in the target")

// patch writes those updates that cost the target less as a join with their changed
// columns than as an upsert, and returns the other writes.
func (c *commit) patch(ctx context.Context, w *writer, writes []*sink.Write, found map[*sink.Write]finding) (others []*sink.Write, err error) {
	if len(writes) < patchRows || c.careful {
		return writes, nil
	}
	columns := w.mustPatch
	var patches []*sink.Write
	for _, write := range writes {
		follows := write.Rule == sink.Blind || write.Rule == sink.Guarded && found[write].write
		if follows && write.Changed != 0 && write.Changed&^w.mayPatch == 0 && len(write.Row) <= patchRowBytes {
			patches, columns = append(patches, write), columns|write.Changed
		} else {
			others = append(others, write)
		}
	}
	if len(patches) < patchRows {
		return writes, nil
	}
	if err := c.script.send(ctx); err != nil {
		return nil, err
	}
	columns, tail := w.patchTail(columns)
	if tail == "" {
		return writes, nil
	}
	for packet := range slices.Chunk(patches, patchRows*min(patchStatements, max(1, c.lane.conn.MaxPacket()/(4*patchRows*patchRowBytes)))) {
		for some := range slices.Chunk(packet, patchRows) {
			c.script.next()
			c.script.sql = append(w.appendPatchRows(append(c.script.sql, "UPDATE (VALUES "...), some, columns), tail...)
		}
		if err := c.sendMatching(ctx, len(packet)); err != nil {
			return nil, err
		}
	}
	return others, nil
}

// sendMatching sends the script, whose statements must find that many rows in all.
func (c *commit) sendMatching(ctx context.Context, rows int) error {
	results, err := c.lane.conn.Exec(ctx, c.script.sql)
	c.script.sql = c.script.sql[:0]
	for _, result := range results {
		rows -= int(result.Affected)
	}
	if err == nil && rows != 0 {
		return errRowMissing
	}
	return err
}

// patchable returns the columns whose values pass through a VALUES table unaltered, and
// those that a patch must always carry: the key, and what the server would set itself.
// It allows none if one of the latter is not among the former. Unique values are left
// out, since rows that exchange theirs cannot be updated one after the other.
func (w *writer) patchable() (allowed, always uint64) {
	for i, column := range w.Shape.Columns {
		own := w.def.Column(column.Name)
		inKey := slices.Contains(w.Shape.Key, i)
		needed := inKey || own != nil && own.OnUpdate != ""
		integer := column.Kind == change.Int || column.Kind == change.Uint
		plain := integer || column.Kind == change.Decimal || column.Kind >= change.Date && column.Kind <= change.Timestamp ||
			column.Kind == change.Text && (column.Charset == "utf8mb4" || column.Charset == "utf8mb3")
		if needed && (i >= 64 || !plain) || inKey && !integer {
			return 0, 0
		}
		if plain && (needed || !w.inUniqueKey(column.Name)) {
			allowed |= 1 << i
		}
		if needed {
			always |= 1 << i
		}
	}
	return allowed, always
}

func (w *writer) inUniqueKey(column string) bool {
	return slices.ContainsFunc(w.def.Indexes, func(x schema.Index) bool { return x.Unique && x.Covers(column) })
}

// patchTail returns which of the columns are sent, and what follows their rows in the
// statement. That is empty if there is nothing to set.
func (w *writer) patchTail(columns uint64) (sent uint64, tail string) {
	var names, matches, assignments []string
	for i, column := range w.Shape.Columns {
		name := mysqlconn.QuoteName(column.Name)
		switch pair := fmt.Sprintf("t.%s=v.%[1]s", name); {
		case columns&(1<<i) == 0:
			continue
		case slices.Contains(w.Shape.Key, i):
			matches = append(matches, pair)
		case w.stored[i]:
			assignments = append(assignments, pair)
		default:
			continue
		}
		names, sent = append(names, name), sent|1<<i
	}
	if len(assignments) == 0 {
		return 0, ""
	}
	return sent, fmt.Sprintf(") v(%s) STRAIGHT_JOIN %s t ON %s SET %s", strings.Join(names, ","),
		mysqlconn.QuoteName(w.Database, w.Table), strings.Join(matches, " AND "), strings.Join(assignments, ","))
}

func (w *writer) appendPatchRows(sql []byte, writes []*sink.Write, columns uint64) []byte {
	for _, write := range writes {
		sql = append(sql, "ROW("...)
		row := write.Row
		for i := 0; columns>>i != 0; i++ {
			var v change.Value
			if v, row = row.Next(); columns&(1<<i) != 0 {
				sql = append(mysqlrow.AppendLiteral(sql, &w.Shape.Columns[i], v), ',')
			}
		}
		sql[len(sql)-1] = ')'
		sql = append(sql, ',')
	}
	return sql[:len(sql)-1]
}
