package mysql

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlrow"
	"syncer/sink"
)

// Whenever a lane keeps a row, it drops those that are older than keptDays or not
// among the last keptRows of their series. Damaged rows are a series of their own,
// so that no number of routine repairs pushes one out.
const (
	keptDays = 30
	keptRows = 1_000_000
	// pruneRows bounds the expired rows that one commit drops.
	pruneRows = 10_000
)

const keptSchema = "CREATE TABLE IF NOT EXISTS _syncer.kept (" + laneColumns +
	", damage BOOL NOT NULL, number BIGINT UNSIGNED NOT NULL, kept_at DATETIME(6) NOT NULL, shard_table VARCHAR(64) NOT NULL" +
	", removed BOOL NOT NULL, shape LONGTEXT NOT NULL, image LONGBLOB NOT NULL" +
	", PRIMARY KEY (pipeline, db, damage, number), KEY by_age (pipeline, db, kept_at))" + tableTail

var imageColumn = change.Column{Kind: change.Binary}

// restoreKept creates `_syncer.kept` again if someone has dropped it to make room.
func (l *Lane) restoreKept(ctx context.Context) error {
	_, err := l.conn.Exec(ctx, []byte("DO (SELECT 1 FROM _syncer.kept WHERE FALSE)"))
	if mysqlconn.Absent(err) {
		creating.Lock()
		defer creating.Unlock()
		_, err = l.conn.Exec(ctx, []byte(keptSchema))
	}
	return err
}

// keep copies into `_syncer.kept`, in the same transaction, the rows that repairs
// are about to remove or overwrite, and that no change at the source accounts for.
func (c *commit) keep(ctx context.Context, w *writer, writes []*sink.Write, found map[*sink.Write]finding) error {
	series := map[bool][]*sink.Write{}
	for _, write := range writes {
		if found[write].keep {
			series[write.Damage] = append(series[write.Damage], write)
		}
	}
	if err := c.keepSeries(ctx, w, true, series[true]); err != nil {
		return err
	}
	return c.keepSeries(ctx, w, false, series[false])
}

func (c *commit) keepSeries(ctx context.Context, w *writer, damage bool, repairs []*sink.Write) error {
	if len(repairs) == 0 {
		return nil
	}
	kept := w.keptShape()
	shape, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	l := c.lane
	series := fmt.Sprintf("%s AND damage=%t", l.row, damage)
	number, err := c.lastKept(ctx, series)
	if err != nil {
		return err
	}
	err = c.script.lockRows(ctx, w, &kept.Table, repairs, func(write *sink.Write, row change.Row) error {
		if err := c.script.reserve(ctx, len(row)); err != nil {
			return err
		}
		number++
		c.script.addf("INSERT INTO _syncer.kept VALUES (%s,%t,%d,UTC_TIMESTAMP(6),%s,%t,%s,", l.values, damage, number,
			mysqlconn.QuoteText(w.Table), write.Row == nil, mysqlconn.QuoteText(string(shape)))
		c.script.sql = append(mysqlrow.AppendLiteral(c.script.sql, &imageColumn, change.Value(row)), ')')
		return nil
	})
	if err != nil {
		return err
	}
	c.script.addf("DELETE FROM _syncer.kept WHERE %s AND number<=%d", series, max(number-keptRows, 0))
	c.script.addf("DELETE FROM _syncer.kept WHERE %s AND kept_at<UTC_TIMESTAMP()-INTERVAL %d DAY ORDER BY kept_at LIMIT %d", l.row, keptDays, pruneRows)
	return c.script.send(ctx)
}

func (c *commit) lastKept(ctx context.Context, series string) (number int64, err error) {
	err = c.lane.conn.Query(ctx, []byte("SELECT IFNULL(MAX(number),0) FROM _syncer.kept WHERE "+series), func(row change.Row) (err error) {
		number, err = strconv.ParseInt(string(row.Value(0)), 10, 64)
		return err
	})
	if mysqlconn.Absent(err) {
		err = fault.Transient(err) // The next claim restores it.
	}
	return number, err
}

// keptShape describes a kept row: all its table's columns, also those that the
// pipeline does not write, under the pipeline's key.
type keptShape struct {
	change.Table
	Generated []string `json:",omitempty"`
}

func (w *writer) keptShape() keptShape {
	shape := keptShape{Name: w.Shape.Name, Columns: w.def.Shape(w.Shape.Name).Columns}
	for _, i := range w.Shape.Key {
		shape.Key = append(shape.Key, shape.Index(w.Shape.Columns[i].Name))
	}
	for _, column := range w.def.Columns {
		if column.Generated {
			shape.Generated = append(shape.Generated, column.Name)
		}
	}
	return shape
}
