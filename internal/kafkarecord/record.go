// Package kafkarecord is the format of the records that pipelines publish. It does no I/O.
//
// A record's key and value are JSON for other people's consumers, in Debezium's or
// Canal's format. Neither can carry every MySQL value, so our own consumers read
// two headers instead: the record's place in the order, and the change exactly.
package kafkarecord

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"strconv"
	"time"

	"syncer/change"
	"syncer/sink"
)

// The names of the headers. A tombstone has the first only.
const (
	StampHeader  = "syncer.stamp"
	ChangeHeader = "syncer.change"
)

// Stamp orders the records of one topic. A record is void if an earlier one in its
// partition has a higher stamp: it comes from a leader that had been replaced.
type Stamp struct {
	Epoch    uint64 `json:"epoch"`
	Sequence uint64 `json:"sequence"`
}

// Compare returns -1, 0 or +1.
func (s Stamp) Compare(other Stamp) int {
	return cmp.Or(cmp.Compare(s.Epoch, other.Epoch), cmp.Compare(s.Sequence, other.Sequence))
}

// Append appends the stamp's header, such as "7:1042".
func (s Stamp) Append(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, s.Epoch, 10), ':'), s.Sequence, 10)
}

// ParseStamp reads a StampHeader.
func ParseStamp(header []byte) (s Stamp, err error) {
	epoch, sequence, _ := bytes.Cut(header, []byte{':'})
	if s.Epoch, err = strconv.ParseUint(string(epoch), 10, 64); err == nil {
		s.Sequence, err = strconv.ParseUint(string(sequence), 10, 64)
	}
	if err != nil {
		return Stamp{}, ErrMalformed
	}
	return s, nil
}

// The errors of decoding.
var (
	ErrMalformed   = errors.New("the record's syncer headers are malformed")
	ErrNewerFormat = errors.New("the record was written by a newer syncer; upgrade this one")
)

// Change is what a ChangeHeader holds. A change of the primary key or of the column
// that the topic is keyed by is two of them: a delete and an insert.
type Change struct {
	Definition DefinitionID
	Kind       sink.CauseKind
	Committed  time.Time // at the origin; zero unless the change was streamed
	Key        change.Row
	// Row is nil for a delete. Before is nil for an insert, and unless the change was
	// streamed: a copied or repaired row replaces whatever its key had, anywhere.
	Before, Row change.Row
}

// A ChangeHeader is the version, the kind, the flags, the definition (8 bytes) and the
// commit time in microseconds (8 bytes), followed by values in the layout of a
// change.Row: the key, the row and the earlier row. With flagDelta, the earlier row is
// given as the columns in which it differs, each a varint index and a value.
const (
	version   = 1
	fixedSize = 19
	flagDelta = 1
)

// Append appends the change's header.
func (c *Change) Append(dst []byte) []byte {
	var flags byte
	var micros int64
	if c.Before != nil && c.Row != nil {
		flags = flagDelta
	}
	if !c.Committed.IsZero() {
		micros = c.Committed.UnixMicro()
	}
	dst = binary.BigEndian.AppendUint64(append(dst, version, byte(c.Kind), flags), uint64(c.Definition))
	dst = binary.BigEndian.AppendUint64(dst, uint64(micros))
	dst = change.Row(dst).Append(change.Value(c.Key)).Append(change.Value(c.Row))
	if flags == 0 {
		return change.Row(dst).Append(change.Value(c.Before))
	}
	for column, before, row := uint64(0), c.Before, c.Row; len(before) > 0; column++ {
		var was, is change.Value
		was, before = before.Next()
		if is, row = row.Next(); !was.Equal(is) {
			dst = change.Row(binary.AppendUvarint(dst, column)).Append(was)
		}
	}
	return dst
}

// ParseChange reads a ChangeHeader, which the rows may alias. Check them with
// Definition.Fits before using them.
func ParseChange(header []byte) (Change, error) {
	switch {
	case len(header) > 0 && header[0] > version:
		return Change{}, ErrNewerFormat
	case len(header) < fixedSize || header[0] != version || header[1] > byte(sink.Repaired) || header[2] > flagDelta:
		return Change{}, ErrMalformed
	}
	c := Change{Kind: sink.CauseKind(header[1]), Definition: DefinitionID(binary.BigEndian.Uint64(header[3:]))}
	if micros := int64(binary.BigEndian.Uint64(header[11:])); micros != 0 {
		c.Committed = time.UnixMicro(micros)
	}
	r := reader{rest: header[fixedSize:]}
	c.Key, c.Row = change.Row(r.value()), change.Row(r.value())
	if header[2] == flagDelta {
		c.Before = r.patched(c.Row)
	} else {
		c.Before = change.Row(r.value())
	}
	if r.broken || len(r.rest) > 0 || len(c.Key) == 0 {
		return Change{}, ErrMalformed
	}
	return c, nil
}

// reader takes values from bytes that cannot be trusted.
type reader struct {
	rest   change.Row
	broken bool
}

func (r *reader) value() (v change.Value) {
	if r.broken = r.broken || !r.rest.StartsWhole(); !r.broken {
		v, r.rest = r.rest.Next()
	}
	return v
}

// patched returns row with the values that the rest of the header replaces.
func (r *reader) patched(row change.Row) change.Row {
	out, source := make(change.Row, 0, len(row)+len(r.rest)), reader{rest: row}
	for column := uint64(0); len(r.rest) > 0 && !r.broken; column++ {
		index, n := binary.Uvarint(r.rest)
		v := source.value()
		if r.broken = n <= 0 || source.broken; !r.broken && index == column {
			r.rest = r.rest[n:]
			v = r.value()
		}
		out = out.Append(v)
	}
	return append(out, source.rest...)
}
