package binlog

import (
	"encoding/binary"
	"errors"
	"time"

	"syncer/position"
)

var errBadGTID = errors.New("the GTID is malformed")

// readGTID reads the event that opens a transaction.
func readGTID(body []byte) (g position.GTID, committed time.Time, err error) {
	const uuidAt, numberAt, timeAt, end = 1, 17, 42, 50
	if len(body) < end {
		return g, committed, errTruncated
	}
	g.UUID = [16]byte(body[uuidAt:])
	if g.Number = int64(binary.LittleEndian.Uint64(body[numberAt:])); g.Number <= 0 {
		return g, committed, errBadGTID
	}
	return g, time.UnixMicro(int64(binary.LittleEndian.Uint64(body[timeAt:]) & (1<<55 - 1))), nil
}

// readTaggedGTID is readGTID for a GTID with a tag. It reads only the leading
// fields: the library's reader fails on a later one that group replication adds.
func readTaggedGTID(body []byte) (g position.GTID, committed time.Time, err error) {
	c := cursor{rest: body}
	c.varying() // the format's version
	c.varying() // the size
	c.varying() // the last field that may not be ignored
	const uuidField, numberField, tagField, timeField = 1, 2, 3, 6
	for field := range uint64(timeField + 1) {
		if c.varying() != field {
			return g, committed, errBadGTID
		}
		switch field {
		case uuidField:
			for i := range g.UUID {
				g.UUID[i] = byte(c.varying())
			}
		case numberField:
			g.Number = int64(c.varying() >> 1) // The low bit is the sign.
		case tagField:
			g.Tag = string(c.bytes(c.varying()))
		case timeField:
			committed = time.UnixMicro(int64(c.varying()))
		default:
			c.varying()
		}
	}
	if c.short || g.IsZero() {
		return g, committed, errBadGTID
	}
	return g, committed, nil
}
