package binlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"
)

const (
	// largestWindow is what the highest compression level of a server uses.
	largestWindow = 128 << 20
	// keptInflater is the largest transaction after which the memory for inflating is kept.
	keptInflater = 4 << 20
)

// inflater is the reusable memory for reading compressed transactions.
type inflater struct {
	decoder *zstd.Decoder
	body    bytes.Reader
	input   bufio.Reader
	event   []byte
}

func (z *inflater) close() {
	if z.decoder != nil {
		z.decoder.Close()
	}
	*z = inflater{}
}

// payload takes the body of a compressed transaction, and dispatches the events
// in it one by one.
func (p *parser) payload(body io.Reader) error {
	events, err := p.inflater.open(body)
	inflated := 0
	for err == nil {
		var event []byte
		if event, err = p.inflater.next(events); err == nil {
			inflated += len(event)
			err = p.dispatch(event)
		} else if errors.Is(err, io.EOF) {
			if inflated > keptInflater {
				p.inflater.close() // Its window and buffer have grown.
			}
			return nil
		}
	}
	return p.unreadable(replication.TRANSACTION_PAYLOAD_EVENT, err)
}

// open reads the fields that describe a payload, and returns its events.
func (z *inflater) open(body io.Reader) (io.Reader, error) {
	const longestFields = 512
	z.input.Reset(body)
	start, _ := z.input.Peek(longestFields) // The whole body may be shorter.
	algorithm := uint64(replication.NONE)
	c := cursor{rest: start}
	for field := c.packed(); field != replication.OTW_PAYLOAD_HEADER_END_MARK; field = c.packed() {
		value := cursor{rest: c.bytes(c.packed())}
		if field == replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD {
			algorithm = value.packed()
		}
	}
	if c.short {
		return nil, errTruncated
	}
	_, _ = z.input.Discard(len(start) - len(c.rest))

	switch algorithm {
	case replication.NONE:
		return &z.input, nil
	case replication.ZSTD:
		if z.decoder == nil {
			var err error
			z.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
			if err != nil {
				return nil, err
			}
		}
		return z.decoder, z.decoder.Reset(&z.input)
	default:
		return nil, fmt.Errorf("compression algorithm %d is unknown", algorithm)
	}
}

// next reads one event, or returns io.EOF after the last. The buffer grows with
// what arrives, not with what a header claims.
func (z *inflater) next(events io.Reader) ([]byte, error) {
	z.event = slices.Grow(z.event[:0], headerSize)[:headerSize]
	if _, err := io.ReadFull(events, z.event); err != nil {
		return nil, err
	}
	size := eventSize(z.event)
	if size < headerSize {
		return nil, errTruncated
	}
	for have := headerSize; have < size; have = len(z.event) {
		step := min(size-have, max(have, minSpace))
		z.event = slices.Grow(z.event, step)[:have+step]
		if _, err := io.ReadFull(events, z.event[have:]); errors.Is(err, io.EOF) {
			return nil, errTruncated
		} else if err != nil {
			return nil, err
		}
	}
	return z.event, nil
}
