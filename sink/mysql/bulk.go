package mysql

import (
	"context"
	"math/bits"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/sink"
)

const (
	// A prepared INSERT has at most this many values, and about this many bytes. The
	// server walks its values several times, and more would not stay in a core's cache.
	bulkValues = 1024
	bulkBytes  = 256 << 10
	// bulkRuns is how many runs repay the preparing of a statement.
	bulkRuns = 4
	// maxPrepared bounds what one connection keeps on the server.
	maxPrepared = 16

	errTooManyPrepared = 1461
)

// bulkForm identifies a prepared INSERT.
type bulkForm struct {
	writer *writer
	rows   int
	upsert bool
}

// putBulk writes what it can through a prepared statement, which costs the server
// about a fifth less than text, and returns the other writes.
func (s *script) putBulk(ctx context.Context, w *writer, writes []*sink.Write, upsert bool) (others []*sink.Write, err error) {
	if len(writes) < bulkRuns || w.placeholders == "" || s.prepared == nil {
		return writes, nil
	}
	form := bulkForm{w, w.rowsPerRun(writes), upsert}
	if _, ready := s.prepared[form]; len(writes) < form.rows || !ready && len(writes) < bulkRuns*form.rows {
		return writes, nil
	}
	bulk, others := form.split(writes, s.conn.MaxPacket())
	if len(bulk) == 0 {
		return writes, nil
	}
	// The marker and the deletes come first.
	if err := s.send(ctx); err != nil {
		return nil, err
	}
	statement, err := s.prepare(ctx, form)
	if mysqlconn.Code(err) == errTooManyPrepared {
		s.prepared = nil
		return writes, nil
	} else if err != nil {
		return nil, err
	}
	return others, s.conn.Execute(ctx, statement, func(yield func([]byte) bool) {
		for run := range slices.Chunk(bulk, form.rows) {
			if !yield(w.bind(&s.params, run)) {
				return
			}
		}
	})
}

// rowsPerRun is how many rows like these a prepared INSERT should take. It is a
// power of two, so that batches of like rows agree on it.
func (w *writer) rowsPerRun(writes []*sink.Write) int {
	size := 0
	for _, write := range writes {
		size += len(write.Row)
	}
	fit := max(1, min(bulkValues/w.values, bulkBytes*len(writes)/size))
	return 1 << (bits.Len(uint(fit)) - 1)
}

// split picks whole runs of rows that need no literal and, however they fall together, fit a packet.
func (f bulkForm) split(writes []*sink.Write, maxPacket int) (bulk, others []*sink.Write) {
	// Beside its bytes, a value needs at most ten for its type and its width.
	largest := min(4*bulkBytes, maxPacket/2)/f.rows - 10*f.writer.values
	bulk = make([]*sink.Write, 0, len(writes))
	for _, write := range writes {
		if len(write.Row) <= largest && !f.writer.anyValue(write.Row, mysqlrow.NeedsLiteral) {
			bulk = append(bulk, write)
		} else {
			others = append(others, write)
		}
	}
	whole := len(bulk) - len(bulk)%f.rows
	return bulk[:whole], append(others, bulk[whole:]...)
}

// prepare returns the statement of a form. To make room for a new one it forgets any other.
func (s *session) prepare(ctx context.Context, form bulkForm) (mysqlconn.Statement, error) {
	if statement, ready := s.prepared[form]; ready {
		return statement, nil
	}
	for old, statement := range s.prepared {
		if len(s.prepared) < maxPrepared {
			break
		}
		if err := s.conn.Forget(statement); err != nil {
			return 0, err
		}
		delete(s.prepared, old)
	}
	w := form.writer
	sql := "INSERT " + w.into + strings.Repeat(w.placeholders+",", form.rows-1) + w.placeholders
	if form.upsert {
		sql += w.onDuplicate
	}
	statement, err := s.conn.Prepare(ctx, []byte(sql))
	if err == nil {
		s.prepared[form] = statement
	}
	return statement, err
}

func (w *writer) bind(params *mysqlrow.Params, writes []*sink.Write) []byte {
	params.Reset(len(writes) * w.values)
	for _, write := range writes {
		row := write.Row
		for i, stored := range w.stored {
			var v change.Value
			if v, row = row.Next(); stored {
				params.Add(&w.Shape.Columns[i], v)
			}
		}
	}
	return params.Bytes()
}

// placeholdersOf returns a row of a prepared INSERT. It is empty if the shard table
// has another type for some column, to which only a literal is sure to convert.
func placeholdersOf(w *writer) string {
	var each []string
	for i, column := range w.Shape.Columns {
		if !w.stored[i] {
			continue
		}
		own := w.def.Column(column.Name)
		if own == nil || own.Type.Kind() != column.Kind || column.Kind == change.Text && own.Charset != column.Charset {
			return ""
		}
		each = append(each, mysqlrow.Placeholder(&column))
	}
	return "(" + strings.Join(each, ",") + ")"
}
