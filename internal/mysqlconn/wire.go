package mysqlconn

import (
	"bufio"
	"io"
	"net"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
)

const (
	readBuffer  = 256 << 10
	writeBuffer = 32 << 10 // a longer statement goes to the socket from the caller's memory
	headerSize  = 4
)

// wire frames packets without copying them, which go-mysql's packet layer does
// twice. That layer reads through the same buffer, so the two can take turns.
type wire struct {
	net.Conn // the link, or TLS over it
	in       *bufio.Reader
	out      *bufio.Writer
}

func newWire(c net.Conn) *wire {
	return &wire{Conn: c, in: bufio.NewReaderSize(c, readBuffer), out: bufio.NewWriterSize(c, writeBuffer)}
}

func (w *wire) Read(p []byte) (int, error) { return w.in.Read(p) }

func payloadSize(header []byte) int { return int(header[0]) | int(header[1])<<8 | int(header[2])<<16 }

// next returns the payload of the next packet, which is valid until the next read.
func (w *wire) next() ([]byte, error) {
	header, err := w.in.Peek(headerSize)
	if err != nil {
		return nil, err
	}
	size := payloadSize(header)
	if size == 0 {
		return nil, mysql.ErrMalformPacket
	}
	end := headerSize + size
	if end > w.in.Size() || size == mysql.MaxPayloadLen {
		return w.nextLarge()
	}
	packet, err := w.in.Peek(end)
	if err != nil {
		return nil, err
	}
	_, _ = w.in.Discard(end)
	return packet[headerSize:end:end], nil
}

// nextLarge reads a payload that outgrows the buffer into memory of its own.
func (w *wire) nextLarge() (payload []byte, err error) {
	for size := mysql.MaxPayloadLen; size == mysql.MaxPayloadLen; {
		var header [headerSize]byte
		if _, err := io.ReadFull(w.in, header[:]); err != nil {
			return nil, err
		}
		size = payloadSize(header[:])
		start := len(payload)
		payload = slices.Grow(payload, size)[:start+size]
		if _, err := io.ReadFull(w.in, payload[start:]); err != nil {
			return nil, err
		}
	}
	return payload, nil
}

// send writes a command. A payload that fills its last packet is ended by an empty one.
func (w *wire) send(command byte, body []byte) error {
	prefix := []byte{command}
	for sequence := byte(0); ; sequence++ {
		size := min(len(prefix)+len(body), mysql.MaxPayloadLen)
		header := append(w.out.AvailableBuffer(), byte(size), byte(size>>8), byte(size>>16), sequence)
		// The writer keeps its first error for Flush.
		_, _ = w.out.Write(append(header, prefix...))
		_, _ = w.out.Write(body[:size-len(prefix)])
		if size < mysql.MaxPayloadLen {
			return w.out.Flush()
		}
		body, prefix = body[size-len(prefix):], nil
	}
}
