package mysqlconn

import (
	"encoding/binary"

	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
)

// reply reads what the server answers to one text: for each statement an OK
// packet, or a result set that ends in one.
type reply struct {
	conn    *Conn
	done    func(Result)           // may be nil
	each    func(change.Row) error // may be nil
	refused error                  // what each failed with
}

func (r *reply) read() error {
	for {
		packet, err := r.conn.whole()
		if err == nil && packet[0] != mysql.OK_HEADER {
			packet, err = r.readRows(packet)
		}
		if err != nil {
			return err
		}
		result, more, ok := parseOK(packet)
		if !ok {
			return r.conn.broken(mysql.ErrMalformPacket)
		}
		if r.done != nil {
			r.done(result)
		}
		if !more {
			return nil
		}
	}
}

// readRows reads the result set that head begins and returns the packet that ends it.
func (r *reply) readRows(head []byte) ([]byte, error) {
	columns, _, ok := cutNumber(head)
	if !ok {
		return nil, r.conn.broken(mysql.ErrMalformPacket)
	}
	for range columns {
		if _, err := r.conn.whole(); err != nil {
			return nil, err
		}
	}
	for {
		packet, err := r.conn.whole()
		if err != nil {
			return nil, err
		}
		// A row starts with this byte only if its first value is too long for one packet.
		if packet[0] == mysql.EOF_HEADER && len(packet) < mysql.MaxPayloadLen {
			return packet, nil
		}
		if r.each != nil && r.refused == nil {
			r.refused = r.each(packet)
		}
	}
}

func parseOK(packet []byte) (r Result, more, ok bool) {
	r.Affected, packet, _ = cutNumber(packet[1:])
	_, packet, _ = cutNumber(packet) // the last insert id
	if len(packet) < 4 {
		return r, false, false
	}
	r.Warnings = binary.LittleEndian.Uint16(packet[2:])
	return r, binary.LittleEndian.Uint16(packet)&mysql.SERVER_MORE_RESULTS_EXISTS != 0, true
}

// cutNumber splits off a length-encoded integer. If there is none, rest is empty.
func cutNumber(b []byte) (n uint64, rest []byte, ok bool) {
	var padded [9]byte
	copy(padded[:], b)
	n, null, size := mysql.LengthEncodedInt(padded[:])
	if null || size > len(b) {
		return 0, nil, false
	}
	return n, b[size:], true
}
