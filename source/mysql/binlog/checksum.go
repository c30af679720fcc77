package binlog

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/go-mysql-org/go-mysql/replication"
)

const (
	checksumSize = replication.BinlogChecksumLength
	// intact is the CRC-32 of any bytes that are followed by their own CRC-32.
	intact = 0x2144df1c
)

// verifier checks the CRC-32 at the end of events. Most events are short, and
// hash/crc32 is several times quicker on 64 bytes or more in steps of 16.
type verifier struct{ padded [512]byte }

func (v *verifier) matches(event []byte) bool {
	if len(event) > len(v.padded) {
		return crc32.ChecksumIEEE(event) == intact
	}
	// A right checksum, inverted, takes the register to zero, and zeros keep it there.
	padded := v.padded[:max(64, (len(event)+15)&^15)]
	clear(padded[copy(padded, event):])
	at := len(event) - checksumSize
	binary.LittleEndian.PutUint32(padded[at:], ^binary.LittleEndian.Uint32(event[at:]))
	return ^crc32.ChecksumIEEE(padded) == 0
}
