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
	// A prepared INSERT has at most this many values, and about this many bytes.
	bulkValues = 2048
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
	size := 0
	for _, write := range writes {
		size += len(write.Row)
	}
	// A power of two, so that batches of like rows agree on it.
	rows := 1 << (bits.Len(uint(max(1, min(bulkValues/w.values, bulkBytes*len(writes)/size)))) - 1)
	form := bulkForm{w, rows, upsert}
	if _, ready := s.prepared[form]; len(writes) < rows || !ready && len(writes) < bulkRuns*rows {
		return writes, nil
	}
	// Beside its bytes, a value needs at most ten for its type and its width.
	largest := min(4*bulkBytes, s.conn.MaxPacket()/2)/rows - 10*w.values
	bulk := make([]*sink.Write, 0, len(writes))
	for _, write := range writes {
		if len(write.Row) <= largest && !w.anyValue(write.Row, mysqlrow.NeedsLiteral) {
			bulk = append(bulk, write)
		} else {
			others = append(others, write)
		}
	}
	whole := len(bulk) - len(bulk)%rows
	if whole == 0 {
		return writes, nil
	}
	statement, err := s.prepare(ctx, form)
	if mysqlconn.Code(err) == errTooManyPrepared {
		s.prepared = nil
		return writes, nil
	} else if err != nil {
		return nil, err
	}
	return append(others, bulk[whole:]...), s.conn.Execute(ctx, statement, func(yield func([]byte) bool) {
		for run := range slices.Chunk(bulk[:whole], rows) {
			if !yield(w.bind(&s.params, run)) {
				return
			}
		}
	})
}

// prepare sends the statements that must come first, and returns that of a form.
func (s *script) prepare(ctx context.Context, form bulkForm) (mysqlconn.Statement, error) {
	err := s.send(ctx)
	if statement, ready := s.prepared[form]; ready || err != nil {
		return statement, err
	}
	for old, statement := range s.prepared {
		if len(s.prepared) < maxPrepared {
			break
		}
		if delete(s.prepared, old); s.conn.Forget(statement) != nil {
			break // The connection is closed, as Prepare will say.
		}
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
