package binlog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
)

// query takes an event that holds SQL text. The server writes transaction
// control itself, always in the spelling matched here.
func (p *parser) query(event []byte) error {
	const fixedPart, loadFields = 13, 13
	body := event[headerSize:]
	if len(body) < fixedPart {
		return errTruncated
	}
	c := cursor{rest: body[fixedPart:]}
	if eventType(event) == replication.EXECUTE_LOAD_QUERY_EVENT {
		c.bytes(loadFields)
	}
	session := c.bytes(uint64(binary.LittleEndian.Uint16(body[11:])))
	database := c.bytes(uint64(body[8]))
	c.bytes(1)
	text := c.rest
	switch {
	case c.short:
		return errTruncated
	case !p.out.isOpen():
		return errOutside
	case string(text) == "BEGIN":
		p.explicit = true
		return nil
	case string(text) == "COMMIT":
		return p.commit()
	case string(text) == "ROLLBACK":
		if err := p.undo(0); err != nil {
			return err
		}
		return p.commit()
	}
	if name, ok := bytes.CutPrefix(text, []byte("SAVEPOINT ")); ok {
		return p.savepoint(name)
	}
	if name, ok := bytes.CutPrefix(text, []byte("ROLLBACK TO ")); ok {
		return p.rollbackTo(name)
	}
	if command, ok := bytes.CutPrefix(text, []byte("XA ")); ok {
		return p.xa(string(command))
	}
	return p.statement(event, session, database, text)
}

func (p *parser) statement(event, session, database, text []byte) error {
	vars := readSession(session)
	s := change.Statement{
		Database: string(database),
		SQL:      string(text),
		SQLMode:  vars.sqlMode,
		TimeZone: vars.timeZone,
		Started:  time.Unix(int64(binary.LittleEndian.Uint32(event)), int64(vars.microseconds)*1000),

		ImplicitTimestamps: vars.implicitStamps,
	}
	if vars.clientCollation != 0 {
		charset, err := p.catalog.charsets.Charset(vars.clientCollation)
		if err != nil {
			return err
		}
		if s.SQL, err = p.catalog.charsets.UTF8(charset, text); err != nil {
			return err
		}
	}
	if err := p.makeRoom(); err != nil {
		return err
	}
	p.out.addStatement(s)
	if p.explicit {
		return nil
	}
	return p.commit()
}

// foldSavepoint gives one spelling to a name, which is logged in the quotes of
// the session's mode, if any, and in which letter case does not matter.
func foldSavepoint(logged []byte) string {
	name := strings.ToLower(string(logged))
	for _, quote := range []string{"`", `"`} {
		if len(name) >= 2 && strings.HasPrefix(name, quote) {
			return strings.ReplaceAll(name[1:len(name)-1], quote+quote, quote)
		}
	}
	return name
}

// savepoint counts towards the transaction's size, as some frameworks set one for every row.
func (p *parser) savepoint(name []byte) error {
	const entrySize = 64
	if err := p.makeRoom(); err != nil {
		return err
	}
	p.out.openBytes += entrySize + len(name)
	if p.savepoints == nil {
		p.savepoints = make(map[string]int)
	}
	p.savepoints[foldSavepoint(name)] = p.out.count()
	return nil
}

func (p *parser) rollbackTo(name []byte) error {
	count, ok := p.savepoints[foldSavepoint(name)]
	if !ok && !p.overflowed {
		return fmt.Errorf("it rolls back to savepoint %s, which was never set", name)
	}
	return p.undo(count)
}

// undo keeps the first count changes of the open transaction. The server logs a
// rollback, instead of dropping the rows, when the transaction also did something
// that cannot be rolled back. That may be one of the statements, so they stay.
func (p *parser) undo(count int) error {
	if count < p.out.open.Offset {
		return p.problem("a transaction too large for memory was rolled back after some of its rows had been passed on; "+
			"they were logged because it also used a non-transactional or temporary table", startAfresh)
	}
	p.out.truncate(count)
	return nil
}
