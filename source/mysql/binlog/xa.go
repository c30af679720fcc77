package binlog

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"syncer/change"
	"syncer/position"
)

// heldMemory is how much of the rows of all undecided XA transactions together
// stays out of files.
const heldMemory = 8 << 20

// branch is an XA transaction whose outcome is not known yet.
type branch struct {
	xid        string // as the server spells it in each of the XA statements
	gtid       position.GTID
	statements []change.Statement
	count      int
	rows       spool           // for each change a record, then its two rows
	tables     []*change.Table // what records refer to
}

// A record is four 32-bit numbers: table, shard, and the lengths of both rows.
const recordSize = 16

// xa takes the text after "XA ".
func (p *parser) xa(command string) error {
	verb, xid, _ := strings.Cut(command, " ")
	switch {
	case verb == "START" && p.branch == nil:
		p.explicit, p.branch = true, &branch{xid: xid, gtid: p.out.open.GTID}
		return nil
	case verb == "END" && p.branch != nil:
		return nil
	case (verb == "COMMIT" || verb == "ROLLBACK") && !p.explicit:
		return p.resolve(xid, verb == "COMMIT")
	default:
		return fmt.Errorf("XA %s is out of place", verb)
	}
}

// prepare takes the event that ends the rows of an XA transaction. It stands for
// XA COMMIT … ONE PHASE as well as for XA PREPARE.
func (p *parser) prepare(body []byte) error {
	b := p.branch
	switch {
	case len(body) == 0:
		return errTruncated
	case b == nil:
		return errors.New("no XA START precedes it")
	}
	onePhase := body[0] != 0
	if onePhase && b.rows.size() == 0 && len(b.statements) == 0 {
		p.branch = nil
		return p.commit()
	}

	room := heldMemory
	for _, other := range p.prepared {
		room -= len(other.rows.memory)
	}
	if err := p.hold(room); err != nil {
		return err
	}
	p.branch, p.out.open.Offset = nil, 0
	if onePhase {
		return p.replay(b)
	}
	if stale := p.prepared[b.xid]; stale != nil {
		stale.rows.close() // It was decided by a transaction that the stream skipped.
	}
	p.prepared[b.xid], p.out.open.Prepared = b, true
	return p.commit()
}

func (p *parser) resolve(xid string, committed bool) error {
	b := p.prepared[xid]
	if b == nil {
		p.out.open.Unseen = committed
		return p.commit()
	}
	delete(p.prepared, xid)
	p.out.open.Resolves = b.gtid
	if committed {
		return p.replay(b)
	}
	b.rows.close()
	return p.commit()
}

// hold moves the open transaction's contents to its branch, where up to room
// bytes may stay in memory.
func (p *parser) hold(room int) error {
	b := p.branch
	b.rows.limit = room
	return p.out.take(func(statements []change.Statement, changes []change.Change) error {
		b.statements = append(b.statements, statements...)
		b.count += len(changes)
		var batch []byte
		for i, c := range changes {
			table := slices.Index(b.tables, c.Table)
			if table < 0 {
				table, b.tables = len(b.tables), append(b.tables, c.Table)
			}
			for _, n := range [...]int{table, c.Shard, len(c.Before), len(c.After)} {
				batch = binary.LittleEndian.AppendUint32(batch, uint32(n))
			}
			batch = append(append(batch, c.Before...), c.After...)
			if len(batch) >= chunkSize || i == len(changes)-1 {
				if _, err := b.rows.Write(batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
		return nil
	})
}

// replay commits the open transaction with the contents of b.
func (p *parser) replay(b *branch) error {
	defer b.rows.close()
	for _, s := range b.statements {
		p.out.addStatement(s)
	}
	r := bufio.NewReaderSize(b.rows.reader(), int(min(b.rows.size(), chunkSize)))
	record := make([]byte, recordSize)
	number := func(i int) int { return int(binary.LittleEndian.Uint32(record[4*i:])) }
	for range b.count {
		if err := p.makeRoom(); err != nil {
			return err
		}
		if _, err := io.ReadFull(r, record); err != nil {
			return diskFault(err)
		}
		var rows [2]change.Row
		for i := range rows {
			if size := number(2 + i); size > 0 {
				rows[i] = p.out.rows.keep(slices.Grow(p.out.rows.space(), size)[:size])
				if _, err := io.ReadFull(r, rows[i]); err != nil {
					return diskFault(err)
				}
			}
		}
		p.out.add(change.Change{Table: b.tables[number(0)], Shard: number(1), Before: rows[0], After: rows[1]})
	}
	return p.commit()
}
