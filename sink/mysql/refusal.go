package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/sink"
)

// putCarefully writes a group's rows one statement at a time. A row that a unique
// key refuses never displaces the row in its way: it becomes a doubt, or a fault.
func (c *commit) putCarefully(ctx context.Context, g *sink.Group, w *writer, s steps, found map[*sink.Write]finding) error {
	if err := c.script.send(ctx); err != nil {
		return w.refusal(nil, err)
	}
	var restore []*sink.Write
	onRefusal := func(write *sink.Write, cause error) error {
		if mysqlconn.Code(cause) != errDuplicate {
			return w.refusal(write.Key, cause)
		}
		rival, err := c.rival(ctx, w, write, cause)
		if err != nil {
			return err
		}
		if !g.Patient {
			return fault.Problem{Where: "table " + g.Table.Name, What: rival,
				Fix: fmt.Sprintf("the source holds only one of them; mend or delete the other in the target and `syncer resume %s`, "+
					"or let `syncer recopy %[1]s %s` remove what the source lacks", c.lane.pipeline, g.Table.Name)}
		}
		c.surprised = true
		if write.Tries != sink.OnlyTry {
			c.doubts = append(c.doubts, sink.Doubt{Table: g.Table.Name, Shard: g.Shard, Key: write.Key, Damage: write.Damage, Tries: int(write.Tries) + 1, Rival: rival})
		}
		if old := found[write].old; old != nil {
			restore = append(restore, &sink.Write{Key: write.Key, Row: old})
		}
		return nil
	}
	if err := c.bisect(ctx, w, s.upserts, true, onRefusal); err != nil {
		return err
	}
	if err := c.bisect(ctx, w, s.inserts, false, onRefusal); err != nil {
		return err
	}
	// A refused row keeps its old image until its repair, unless another has taken that value too.
	return c.bisect(ctx, w, restore, false, func(write *sink.Write, cause error) error {
		if mysqlconn.Code(cause) == errDuplicate {
			return nil
		}
		return w.refusal(write.Key, cause)
	})
}

// bisect writes every row that the server accepts, and passes each other to onRefusal.
func (c *commit) bisect(ctx context.Context, w *writer, writes []*sink.Write, upsert bool, onRefusal func(*sink.Write, error) error) error {
	for len(writes) > 0 {
		var n int
		c.script.sql, n = w.appendPut(c.script.sql, writes, upsert)
		err := c.script.send(ctx)
		switch {
		case !refused(err):
		case n == 1:
			err = onRefusal(writes[0], err)
		default:
			if err = c.bisect(ctx, w, writes[:n/2], upsert, onRefusal); err == nil {
				err = c.bisect(ctx, w, writes[n/2:n], upsert, onRefusal)
			}
		}
		if err != nil {
			return err
		}
		writes = writes[n:]
	}
	return nil
}

// rival names a refused row and the one that holds its unique value.
func (c *commit) rival(ctx context.Context, w *writer, write *sink.Write, cause error) (string, error) {
	index, other := "one of its unique keys", "another row"
	for _, x := range w.def.Indexes {
		if !strings.Contains(cause.Error(), fmt.Sprintf("for key '%s.%s'", w.Table, x.Name)) {
			continue
		}
		index = "unique key " + x.Name
		by := w.Source
		by.Shape = &change.Table{Columns: w.Shape.Columns}
		for _, column := range x.Columns {
			by.Shape.Key = append(by.Shape.Key, w.Shape.Index(column))
		}
		if slices.Contains(by.Shape.Key, -1) {
			break
		}
		rows, err := mysqlrow.Lookup(ctx, c.lane.conn, by, []change.Row{by.Shape.AppendKey(nil, write.Row)}, false)
		if err != nil {
			return "", err
		}
		if len(rows) > 0 {
			other = "row " + w.Shape.DescribeKey(w.Shape.AppendKey(nil, rows[0]))
		}
	}
	return fmt.Sprintf("row %s and %s hold the same value of %s in target table %s", w.Shape.DescribeKey(write.Key), other, index, w.Source), nil
}

// quotedValue matches where MySQL's messages quote what was written.
var quotedValue = regexp.MustCompile(`(?s)(value|entry|near|string|text):? ['"].*['"]( for (?:column|key|function) | at line )`)

// refusal explains a statement that the server turned down. The key may be nil.
func (w *writer) refusal(key change.Row, cause error) error {
	if !refused(cause) {
		return cause
	}
	where := "target table " + w.String()
	if key != nil {
		where += ", row " + w.Shape.DescribeKey(key)
	}
	return fault.Problem{Where: where, What: quotedValue.ReplaceAllString(cause.Error(), "$1$2"),
		Fix: "make the table accept the source's rows, then `syncer resume PIPELINE`"}
}
