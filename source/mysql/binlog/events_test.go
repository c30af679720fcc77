package binlog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"syncer/change"
	"syncer/source"
)

// This file writes events, for what a real server cannot be made to log and for
// tests that must be quick.

var le = binary.LittleEndian

// bare is an event without a checksum.
func bare(typ replication.EventType, body ...[]byte) []byte {
	event := slices.Concat(append([][]byte{make([]byte, headerSize)}, body...)...)
	event[typeAt] = byte(typ)
	le.PutUint32(event[sizeAt:], uint32(len(event)))
	return event
}

func withChecksum(event []byte) []byte {
	event = bytes.Clone(event)
	le.PutUint32(event[sizeAt:], uint32(len(event)+checksumSize))
	return le.AppendUint32(event, crc32.ChecksumIEEE(event))
}

func formatEvent() []byte {
	version := append([]byte("8.4.2"), make([]byte, 45)...)
	return bare(replication.FORMAT_DESCRIPTION_EVENT, []byte{4, 0}, version, []byte{0, 0, 0, 0, headerSize},
		bytes.Repeat([]byte{8}, 42), []byte{byte(replication.BINLOG_CHECKSUM_ALG_CRC32)})
}

func gtidEvent(number uint64) []byte {
	return bare(replication.GTID_EVENT, make([]byte, 17), le.AppendUint64(nil, number), make([]byte, 31))
}

func queryEvent(sql string) []byte {
	session := []byte{varFlags, 0, 0, 0, 0, varSQLMode, 0, 0, 0, 0, 0, 0, 0, 0, varCatalog, 3, 's', 't', 'd', varCharsets, 255, 0, 255, 0, 255, 0}
	return bare(replication.QUERY_EVENT, make([]byte, 8), []byte{4, 0, 0, byte(len(session)), 0}, session, []byte("shop\x00"+sql))
}

func xidEvent() []byte { return bare(replication.XID_EVENT, make([]byte, 8)) }

func prepareEvent(onePhase byte) []byte {
	return bare(replication.XA_PREPARE_LOG_EVENT, []byte{onePhase}, make([]byte, 12))
}

func payloadEvent(events ...[]byte) []byte {
	encoder := must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)))
	fields := []byte{replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD, 1, replication.ZSTD, replication.OTW_PAYLOAD_HEADER_END_MARK}
	return bare(replication.TRANSACTION_PAYLOAD_EVENT, fields, encoder.EncodeAll(slices.Concat(events...), nil))
}

// statementEnd is a table id, and the flag of a statement's last rows event.
var statementEnd = []byte{77, 0, 0, 0, 0, 0, replication.RowsEventStmtEndFlag, 0}

// ordersMap describes shop.orders, whose last column is of the given type.
func ordersMap(last byte) []byte {
	names := "\x02id\x07user_id\x09seller_id\x06status\x06amount\x07created\x07updated\x04note"
	return bare(replication.TABLE_MAP_EVENT, statementEnd, []byte("\x04shop\x00\x06orders\x00\x08"),
		[]byte{
			mysql.MYSQL_TYPE_LONGLONG, mysql.MYSQL_TYPE_LONGLONG, mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_TINY,
			mysql.MYSQL_TYPE_NEWDECIMAL, mysql.MYSQL_TYPE_DATETIME2, mysql.MYSQL_TYPE_TIMESTAMP2, last,
		},
		[]byte{5, 12, 2, 3, 3, 4}, []byte{0x80},
		[]byte{replication.TABLE_MAP_OPT_META_SIGNEDNESS, 1, 0xc0},
		[]byte{replication.TABLE_MAP_OPT_META_DEFAULT_CHARSET, 3, 0xfc, 255, 0},
		[]byte{replication.TABLE_MAP_OPT_META_COLUMN_NAME, byte(len(names))}, []byte(names),
		[]byte{replication.TABLE_MAP_OPT_META_SIMPLE_PRIMARY_KEY, 1, 0})
}

func orderImage(id uint64, status byte, note []byte) []byte {
	return slices.Concat([]byte{0}, le.AppendUint64(nil, id), le.AppendUint64(nil, 8_421_337), le.AppendUint32(nil, 50_123),
		[]byte{status}, []byte{0x80, 0, 0, 0x30, 0x39, 67}, []byte{0x99, 0xb2, 0x44, 0xa5, 0x1e, 0x04, 0xce},
		[]byte{0x65, 0x93, 0xe2, status, 0x04, 0xce}, le.AppendUint32(nil, uint32(len(note))), note)
}

// orderEvents are the table map and the rows event of one statement.
func orderEvents(typ replication.EventType, images ...[]byte) [][]byte {
	header := []byte{2, 0, 8, 0xff}
	if typ == replication.UPDATE_ROWS_EVENTv2 || typ == replication.PARTIAL_UPDATE_ROWS_EVENT {
		header = append(header, 0xff)
	}
	return [][]byte{ordersMap(mysql.MYSQL_TYPE_BLOB), bare(typ, statementEnd, header, slices.Concat(images...))}
}

func insertEvents(id uint64, note []byte) [][]byte {
	return orderEvents(replication.WRITE_ROWS_EVENTv2, orderImage(id, 1, note))
}

func transactionEvents(number uint64, statement [][]byte) [][]byte {
	return slices.Concat([][]byte{gtidEvent(number), queryEvent("BEGIN")}, statement, [][]byte{xidEvent()})
}

// ordersParser follows shop.orders, and has been given a format description.
func ordersParser(deliver func(change.Block) error) *parser {
	known := charsets{
		byCollation: map[uint64]string{8: "latin1", 63: "binary", 255: "utf8mb4"},
		convert:     func(_ string, text []byte) (string, error) { return string(text), nil },
	}
	p := newParser("source", newCatalog([]source.Shard{shardAt("shop", "orders", "orders", 0)}, false, known), deliver)
	if err := feed(p, formatEvent()); err != nil {
		panic(err)
	}
	return p
}

func feed(p *parser, events ...[]byte) error {
	for _, event := range events {
		if err := p.event(withChecksum(event)); err != nil {
			return err
		}
	}
	return nil
}
