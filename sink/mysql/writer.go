package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/internal/mysqlschema"
	"syncer/schema"
	"syncer/sink"
)

// statementBytes is about the size of the rows in one INSERT. The server parses
// short statements faster, since their parse trees stay in its caches.
const statementBytes = 32 << 10

// laxHint lets one statement store the values that only a lax session can make.
const laxHint = "/*+ SET_VAR(sql_mode='NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES') */ "

// writer renders the statements for rows of one shape in one shard table.
type writer struct {
	mysqlrow.Source
	def                *schema.Table // the shard table's own
	hasSecondaryUnique bool
	// stored says of each column of Shape whether it is written; the server computes the others.
	stored []bool
	values int // how many are
	// peculiar is how many leading columns take in all that can hold a value which
	// needs laxHint or a literal.
	peculiar                             int
	into, onDuplicate, del, placeholders string
	// mayPatch and mustPatch have a bit for each column, as patchable gives them.
	mayPatch, mustPatch uint64
}

func (l *Lane) writer(ctx context.Context, to sink.Destination) (*writer, error) {
	if w := l.writers[to]; w != nil {
		return w, nil
	}
	source := mysqlrow.Source{Database: l.database, Table: l.shards[to.Table.Name][to.Shard].Table, Shape: to.Table}
	def, err := mysqlschema.Describe(ctx, l.pool, source.Database, source.Table)
	if err != nil {
		return nil, err
	}
	if def == nil {
		return nil, fault.Problem{Where: "target table " + source.String(), What: "it has been dropped",
			Fix: "`syncer resume " + l.pipeline + "` creates it and copies the table again"}
	}
	l.writers[to] = newWriter(source, def)
	return l.writers[to], nil
}

func newWriter(source mysqlrow.Source, def *schema.Table) *writer {
	w := &writer{Source: source, def: def, hasSecondaryUnique: def.HasSecondaryUnique()}
	var names, assignments []string
	for i, column := range source.Shape.Columns {
		own := def.Column(column.Name)
		stored := own == nil || !own.Generated
		if w.stored = append(w.stored, stored); !stored {
			continue
		}
		if column.Kind == change.Enum || column.Kind == change.Float || column.Kind == change.JSON {
			w.peculiar = i + 1
		}
		name := mysqlconn.QuoteName(column.Name)
		names = append(names, name)
		// Equal numbers are the same to the byte, which equal text need not be.
		if !slices.Contains(source.Shape.Key, i) || !column.Kind.Numeric() {
			assignments = append(assignments, fmt.Sprintf("%s=VALUES(%[1]s)", name))
		}
	}
	if len(assignments) == 0 {
		assignments = append(assignments, names[0]+"="+names[0])
	}
	table := mysqlconn.QuoteName(source.Database, source.Table)
	w.into = "INTO " + table + "(" + strings.Join(names, ",") + ")VALUES"
	w.onDuplicate = "ON DUPLICATE KEY UPDATE " + strings.Join(assignments, ",")
	w.del = "DELETE FROM " + table + " WHERE "
	w.values, w.placeholders = len(names), placeholdersOf(w)
	w.mayPatch, w.mustPatch = w.patchable()
	return w
}

// mayOverwrite reports whether an upsert can make a write whatever row it meets.
func (w *writer) mayOverwrite(write *sink.Write) bool {
	return write.Rule == sink.Blind && !w.hasSecondaryUnique
}

func (w *writer) appendDelete(sql []byte, keys []change.Row) []byte {
	return mysqlrow.AppendKeyMatch(append(sql, w.del...), w.Shape, keys)
}

// appendPut appends one statement for the first writes, and returns how many it took.
func (w *writer) appendPut(sql []byte, writes []*sink.Write, upsert bool) ([]byte, int) {
	sql = append(sql, "INSERT "...)
	lax := w.anyValue(writes[0].Row, mysqlrow.NeedsLaxMode)
	if lax {
		sql = append(sql, laxHint...)
	}
	sql = append(sql, w.into...)
	n, size := 0, 0
	for ; n < len(writes); n++ {
		row := writes[n].Row
		if size += len(row); n > 0 && (size > statementBytes || w.anyValue(row, mysqlrow.NeedsLaxMode) != lax) {
			break
		}
		sql = append(w.appendRow(sql, row), ',')
	}
	if sql = sql[:len(sql)-1]; upsert {
		sql = append(sql, w.onDuplicate...)
	}
	return sql, n
}

func (w *writer) appendRow(sql []byte, row change.Row) []byte {
	sql = append(sql, '(')
	for i, stored := range w.stored {
		var v change.Value
		if v, row = row.Next(); stored {
			sql = append(mysqlrow.AppendLiteral(sql, &w.Shape.Columns[i], v), ',')
		}
	}
	sql[len(sql)-1] = ')'
	return sql
}

// anyValue reports whether a row has a value with some peculiar need.
func (w *writer) anyValue(row change.Row, needs func(*change.Column, change.Value) bool) bool {
	for i := range w.peculiar {
		var v change.Value
		if v, row = row.Next(); needs(&w.Shape.Columns[i], v) {
			return true
		}
	}
	return false
}
