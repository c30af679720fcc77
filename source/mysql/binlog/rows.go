package binlog

import (
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/source/mysql/binlog/rowimage"
)

// rows takes the body of an event that inserts, updates or deletes rows.
func (p *parser) rows(typ replication.EventType, body []byte) error {
	switch {
	case !p.out.isOpen():
		return errOutside
	case len(body) < idAndFlags:
		return errTruncated
	}
	id, flags := splitIDAndFlags(body)
	t, err := p.catalog.lookup(id)
	if flags&replication.RowsEventStmtEndFlag != 0 {
		p.catalog.unbind()
	}
	if t == nil {
		return err
	}
	if t.plan == nil {
		if err := p.catalog.compile(t); err != nil {
			return p.undecodable(t, err)
		}
	}

	c := cursor{rest: body[idAndFlags:]}
	partial := typ == replication.PARTIAL_UPDATE_ROWS_EVENT
	if typ >= replication.WRITE_ROWS_EVENTv2 {
		c.bytes(c.fixed(2) - 2) // extra information, such as the partition
	} else {
		typ += replication.WRITE_ROWS_EVENTv2 - replication.WRITE_ROWS_EVENTv1
	}
	update := partial || typ == replication.UPDATE_ROWS_EVENTv2
	columns := c.packed()
	full := hasAllColumns(&c, columns) && (!update || hasAllColumns(&c, columns))
	switch {
	case c.short:
		return p.undecodable(t, errTruncated)
	case columns != uint64(len(t.shape.Columns)):
		return p.undecodable(t, fmt.Errorf("its rows have %d columns and its table map has %d", columns, len(t.shape.Columns)))
	case !full:
		return p.tableProblem(t, "rows were logged without some of their columns, by a session whose binlog_row_image is MINIMAL or NOBLOB",
			"SET PERSIST binlog_row_image = 'FULL', reconnect writers and see that none sets its own; then "+startAfresh)
	}

	for data := c.rest; len(data) > 0; {
		if err := p.makeRoom(); err != nil {
			return err
		}
		image := data
		var first, second change.Row
		if first, data, err = t.plan.Decode(p.out.rows.space(), image); err != nil {
			return p.undecodable(t, err)
		}
		first = p.out.rows.keep(first)
		if update {
			if second, data, err = t.plan.DecodeAfter(p.out.rows.space(), data, image, first, partial); err != nil {
				return p.undecodable(t, err)
			}
			second = p.out.rows.keep(second)
		} else if typ == replication.WRITE_ROWS_EVENTv2 {
			first, second = nil, first
		}
		p.out.add(change.Change{Table: t.shape, Shard: t.Index, Before: first, After: second})
	}
	return nil
}

// hasAllColumns reads a bitmap of the columns that an event's images hold.
func hasAllColumns(c *cursor, columns uint64) bool {
	for _, b := range c.bytes(columns / 8) {
		if b != 0xff {
			return false
		}
	}
	rest := uint64(1)<<(columns%8) - 1
	return rest == 0 || c.fixed(1)&rest == rest
}

func (p *parser) undecodable(t *table, err error) error {
	switch {
	case fault.IsTransient(err):
		return err
	case errors.Is(err, rowimage.ErrNoMetadata):
		return p.tableProblem(t, "rows were logged without their column names, because binlog_row_metadata was MINIMAL",
			"SET PERSIST binlog_row_metadata = 'FULL'; then "+startAfresh)
	default:
		return p.tableProblem(t, "cannot decode its rows: "+err.Error(), fixUnreadable)
	}
}
