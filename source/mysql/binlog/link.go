package binlog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/internal/fault"
	"syncer/internal/mysqlconn"
	"syncer/position"
)

const (
	// The connection takes a few missed heartbeats for a dead link. Only time
	// spent in a read counts, so a slow consumer is never mistaken for one.
	heartbeat  = time.Second
	readBuffer = 1 << 20
)

// dump asks for every transaction that is not in from. The connection serves
// nothing else afterwards.
func dump(ctx context.Context, conn *mysqlconn.Conn, from position.Set) error {
	// The server must wait out a reader whose target is stalled, hence the year.
	// The checksum named here covers only the events before the first format
	// description; naming one at all says that we understand checksums.
	_, err := conn.Exec(ctx, fmt.Appendf(nil, `SET SESSION net_write_timeout = 31536000,
		@master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',
		@master_heartbeat_period = %[1]d, @source_heartbeat_period = %[1]d`, heartbeat.Nanoseconds()))
	if err != nil {
		return err
	}
	set, err := mysql.ParseMysqlGTIDSet(from.String())
	if err != nil {
		return fmt.Errorf("encode position %s: %w", from, err)
	}
	encoded := set.Encode()

	le := binary.LittleEndian
	command := le.AppendUint16(nil, replication.BINLOG_THROUGH_GTID)
	command = le.AppendUint32(command, rand.Uint32()|1<<31) // A reader evicts any other with its server id.
	command = le.AppendUint32(command, 0)                   // no file name
	command = le.AppendUint64(command, 4)                   // the start of a file
	command = append(le.AppendUint32(command, uint32(len(encoded))), encoded...)
	conn.SetReadBuffer(readBuffer)
	return conn.Send(mysql.COM_BINLOG_DUMP_GTID, command)
}

// pump feeds the events of a dump to the parser until something fails.
func pump(conn *mysqlconn.Conn, p *parser) error {
	for {
		if !conn.Ready() {
			if err := p.out.flush(); err != nil {
				return err
			}
		}
		packet, rest, err := conn.Receive()
		switch {
		case err != nil:
			return fmt.Errorf("read the binlog: %w", err)
		case packet[0] != mysql.OK_HEADER:
			return fault.Transient(errors.New(p.source + ": the server ended the binlog stream"))
		case rest != nil:
			err = p.longEvent(packet[1:], rest)
		default:
			err = p.event(packet[1:])
		}
		if err != nil {
			return err
		}
	}
}
