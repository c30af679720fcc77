package binlog

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
)

var errOutside = errors.New("it is outside any transaction")

// parser follows the transactions in a sequence of events.
type parser struct {
	source   string // for error messages
	catalog  *catalog
	out      assembler
	inflater inflater
	verifier verifier

	checksums bool   // the events of the current file end in a CRC-32
	file      string // empty before the first event

	// A transaction is open from its GTID. Unless BEGIN or XA START follows, which
	// sets explicit, it is a single statement and has no event for its end.
	explicit   bool
	savepoints map[string]int // by folded name: the number of changes before it
	overflowed bool           // earlier parts of it, with their savepoints, have left memory
	branch     *branch        // set if the open transaction is an XA one
	prepared   map[string]*branch
}

func newParser(source string, tables *catalog, deliver func(change.Block) error) *parser {
	return &parser{source: source, catalog: tables, out: assembler{deliver: deliver}, prepared: make(map[string]*branch)}
}

func (p *parser) close() {
	p.inflater.close()
	if p.branch != nil {
		p.branch.rows.close()
	}
	for _, b := range p.prepared {
		b.rows.close()
	}
}

// event takes one event as the server sent it.
func (p *parser) event(event []byte) error {
	if len(event) < headerSize || eventSize(event) != len(event) {
		return p.damaged()
	}
	if eventType(event) == replication.FORMAT_DESCRIPTION_EVENT {
		if err := p.formatDescription(event); err != nil {
			return p.unreadable(eventType(event), err)
		}
	}
	if p.checksums {
		if len(event) < headerSize+checksumSize || !p.verifier.matches(event) {
			return p.damaged()
		}
		event = event[:len(event)-checksumSize]
	}
	if eventType(event) == replication.TRANSACTION_PAYLOAD_EVENT {
		p.inflater.body.Reset(event[headerSize:])
		return p.payload(&p.inflater.body)
	}
	return p.dispatch(event)
}

// dispatch takes an event without its checksum.
func (p *parser) dispatch(event []byte) error {
	typ, body := eventType(event), event[headerSize:]
	var err error
	switch typ {
	case replication.GTID_EVENT, replication.GTID_TAGGED_LOG_EVENT:
		err = p.begin(typ, body)
	case replication.QUERY_EVENT, replication.EXECUTE_LOAD_QUERY_EVENT:
		err = p.query(event)
	case replication.TABLE_MAP_EVENT:
		err = p.catalog.bind(body)
	case replication.WRITE_ROWS_EVENTv2, replication.UPDATE_ROWS_EVENTv2, replication.DELETE_ROWS_EVENTv2,
		replication.WRITE_ROWS_EVENTv1, replication.UPDATE_ROWS_EVENTv1, replication.DELETE_ROWS_EVENTv1,
		replication.PARTIAL_UPDATE_ROWS_EVENT:
		err = p.rows(typ, body)
	case replication.XID_EVENT:
		err = p.commit()
	case replication.XA_PREPARE_LOG_EVENT:
		err = p.prepare(body)
	case replication.ROTATE_EVENT:
		err = p.rotate(body)
	case replication.ANONYMOUS_GTID_EVENT:
		return p.problem("a transaction has no GTID, so no position can account for it", fixGTIDMode)
	case replication.INCIDENT_EVENT:
		return p.incident(body)
	case replication.FORMAT_DESCRIPTION_EVENT, replication.PREVIOUS_GTIDS_EVENT, replication.STOP_EVENT,
		replication.HEARTBEAT_EVENT, replication.HEARTBEAT_LOG_EVENT_V2,
		replication.TRANSACTION_CONTEXT_EVENT, replication.VIEW_CHANGE_EVENT:
		// These are about the log and the servers, not the data.
	case replication.INTVAR_EVENT, replication.RAND_EVENT, replication.USER_VAR_EVENT,
		replication.BEGIN_LOAD_QUERY_EVENT, replication.APPEND_BLOCK_EVENT, replication.DELETE_FILE_EVENT:
		// These are inputs of a write logged as a statement, which is never replayed.
	default:
		if binary.LittleEndian.Uint16(event[flagsAt:])&replication.LOG_EVENT_IGNORABLE_F == 0 {
			err = errors.New("its type is unknown, and the server does not mark it as safe to ignore")
		}
	}
	if err != nil {
		return p.unreadable(typ, err)
	}
	return nil
}

func (p *parser) formatDescription(event []byte) error {
	const shortest = headerSize + 57 + int(replication.TABLE_MAP_EVENT) + 1 + checksumSize
	if len(event) < shortest {
		return errTruncated
	}
	var format replication.FormatDescriptionEvent
	if err := format.Decode(event[headerSize:]); err != nil {
		return err
	}
	if format.ChecksumAlgorithm > replication.BINLOG_CHECKSUM_ALG_CRC32 {
		return fmt.Errorf("checksum algorithm %d is unknown", format.ChecksumAlgorithm)
	}
	p.checksums = format.ChecksumAlgorithm == replication.BINLOG_CHECKSUM_ALG_CRC32
	p.catalog.setFormat(event)
	return nil
}

// rotate takes the name of the file that the next events are from. The server
// sends one when a dump starts, and may send two at the end of a file.
func (p *parser) rotate(body []byte) error {
	const nameAt = 8
	if len(body) <= nameAt {
		return errTruncated
	}
	name := string(body[nameAt:])
	if p.file != "" && p.file != name {
		p.out.block.Rotated = true
	}
	p.file = name
	return nil
}

func (p *parser) begin(typ replication.EventType, body []byte) error {
	if p.out.isOpen() {
		return errors.New("it begins a transaction before this one has ended")
	}
	read := readGTID
	if typ == replication.GTID_TAGGED_LOG_EVENT {
		read = readTaggedGTID
	}
	gtid, committed, err := read(body)
	if err != nil {
		return err
	}
	p.out.begin(gtid, committed)
	p.explicit, p.savepoints, p.overflowed = false, nil, false
	p.catalog.unbind()
	return nil
}

func (p *parser) commit() error {
	switch {
	case !p.out.isOpen():
		return errOutside
	case p.branch != nil:
		return errors.New("it ends an XA transaction as if it were an ordinary one")
	}
	return p.out.commit()
}

// makeRoom empties the open transaction if it has outgrown memory.
func (p *parser) makeRoom() error {
	if !p.out.isFull() {
		return nil
	}
	p.savepoints, p.overflowed = nil, true
	if p.branch != nil {
		return p.hold(0)
	}
	return p.out.deliverPiece()
}
