package binlog

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/go-mysql-org/go-mysql/replication"
)

// payloadMemory is the longest compressed transaction that stays out of a file.
const payloadMemory = 4 << 20

// longEvent is event for one that does not fit the read buffer: start has at
// least its header, and rest brings the remainder from the network.
func (p *parser) longEvent(start []byte, rest io.Reader) error {
	const longest = 1<<30 + 1<<20 // A server sends no more than a gigabyte and its headers.
	size, typ := eventSize(start), eventType(start)
	if size > longest || size < len(start) {
		return p.damaged()
	}
	whole := io.MultiReader(bytes.NewReader(start), rest)
	if typ == replication.TRANSACTION_PAYLOAD_EVENT {
		return p.longPayload(size, whole)
	}
	event := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := event.ReadFrom(whole); err != nil {
		return fmt.Errorf("read the binlog: %w", err)
	}
	return p.event(event.Bytes())
}

// longPayload sets a compressed transaction aside until its checksum, which
// comes last, has vouched for it.
func (p *parser) longPayload(size int, event io.Reader) error {
	kept, sum := spool{limit: payloadMemory}, crc32.NewIEEE()
	defer kept.close()
	n, err := io.Copy(&kept, io.TeeReader(event, sum))
	if err != nil {
		return fmt.Errorf("read the binlog: %w", err)
	}
	if n != int64(size) || p.checksums && sum.Sum32() != intact {
		return p.damaged()
	}
	if p.checksums {
		n -= checksumSize
	}
	body := io.LimitReader(kept.reader(), n)
	if _, err := io.CopyN(io.Discard, body, headerSize); err != nil {
		return diskFault(err)
	}
	return p.payload(body)
}
