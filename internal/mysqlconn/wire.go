package mysqlconn

import (
	"bufio"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
)

const (
	readBuffer  = 256 << 10
	writeBuffer = 32 << 10 // a longer statement goes to the socket from the caller's memory
	headerSize  = 4
	headSize    = 1 << 10 // what is read at once of a payload that outgrows the buffer
)

// wire frames packets without copying them, which go-mysql's packet layer does twice.
type wire struct {
	net.Conn // the link, or TLS over it
	in       *bufio.Reader
	out      *bufio.Writer
}

func newWire(c net.Conn) *wire {
	return &wire{Conn: c, in: bufio.NewReaderSize(c, readBuffer), out: bufio.NewWriterSize(c, writeBuffer)}
}

func payloadSize(header []byte) int { return int(header[0]) | int(header[1])<<8 | int(header[2])<<16 }

// next returns the next payload, which is valid until the next read. Of one that
// outgrows the buffer it returns a copy of the start, and a reader of the rest.
func (w *wire) next() ([]byte, *remainder, error) {
	header, err := w.in.Peek(headerSize)
	if err != nil {
		return nil, nil, err
	}
	size := payloadSize(header)
	if size == 0 {
		return nil, nil, mysql.ErrMalformPacket
	}
	end := headerSize + size
	if end > w.in.Size() || size == mysql.MaxPayloadLen {
		head, rest := make([]byte, headSize), &remainder{in: w.in, continued: true}
		_, err := io.ReadFull(rest, head)
		return head, rest, err
	}
	packet, err := w.in.Peek(end)
	if err != nil {
		return nil, nil, err
	}
	_, _ = w.in.Discard(end)
	return packet[headerSize:end:end], nil, nil
}

// ready reports whether next can return without touching the network.
func (w *wire) ready() bool {
	if w.in.Buffered() < headerSize {
		return false
	}
	header, _ := w.in.Peek(headerSize)
	return w.in.Buffered() >= headerSize+payloadSize(header)
}

// remainder reads one payload across its packets. Only its end is io.EOF.
type remainder struct {
	in        *bufio.Reader
	left      int  // in the current packet
	continued bool // another packet follows
}

func (r *remainder) Read(p []byte) (n int, err error) {
	if err = r.advance(); err == nil {
		if r.left == 0 {
			return 0, io.EOF
		}
		n, err = r.in.Read(p[:min(len(p), r.left)])
		r.left -= n
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// advance starts the next packet if the current one is used up.
func (r *remainder) advance() error {
	if r.left > 0 || !r.continued {
		return nil
	}
	var header [headerSize]byte
	_, err := io.ReadFull(r.in, header[:])
	r.left = payloadSize(header[:])
	r.continued = r.left == mysql.MaxPayloadLen
	return err
}

// appendTo reads all that remains.
func (r *remainder) appendTo(payload []byte) (_ []byte, err error) {
	for err == nil && r.left > 0 {
		start := len(payload)
		payload = slices.Grow(payload, r.left)[:start+r.left]
		if _, err = io.ReadFull(r, payload[start:]); err == nil {
			err = r.advance()
		}
	}
	return payload, err
}

func (w *wire) send(command byte, body []byte) error { return w.sendParts([]byte{command}, body) }

// sendParts writes a command, whose payload is a short prefix and a body. A payload
// that fills its last packet is ended by an empty one.
func (w *wire) sendParts(prefix, body []byte) error {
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
