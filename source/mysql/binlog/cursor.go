package binlog

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/go-mysql-org/go-mysql/replication"
)

// The header that every event begins with.
const (
	headerSize = replication.EventHeaderSize
	typeAt     = 4
	sizeAt     = 9
	flagsAt    = 17
)

func eventType(event []byte) replication.EventType { return replication.EventType(event[typeAt]) }

func eventSize(event []byte) int { return int(binary.LittleEndian.Uint32(event[sizeAt:])) }

var errTruncated = errors.New("the event ends too early")

// cursor reads the fields of an event. Past the end it reads zeros and sets
// short, so a caller checks once, after its last field.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) bytes(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	b := c.rest[:n]
	c.rest = c.rest[n:]
	return b
}

// fixed reads a little-endian integer of n bytes.
func (c *cursor) fixed(n uint64) uint64 {
	var v uint64
	for i, b := range c.bytes(n) {
		v |= uint64(b) << (8 * uint(i))
	}
	return v
}

// counted reads bytes behind a length of one byte.
func (c *cursor) counted() []byte { return c.bytes(c.fixed(1)) }

// packed reads a length-encoded integer of the client protocol.
func (c *cursor) packed() uint64 {
	switch first := c.fixed(1); first {
	case 0xfc:
		return c.fixed(2)
	case 0xfd:
		return c.fixed(3)
	case 0xfe:
		return c.fixed(8)
	default:
		return first
	}
}

// varying reads an integer of MySQL's newer serialization format, in which the
// low one bits of the first byte count the bytes that follow.
func (c *cursor) varying() uint64 {
	first := c.fixed(1)
	more := uint64(bits.TrailingZeros8(^uint8(first)))
	if more == 8 {
		return c.fixed(8)
	}
	return (first | c.fixed(more)<<8) >> (more + 1)
}
