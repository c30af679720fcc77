package kafkatest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

// Record is a record as another client than the product's has read it.
type Record struct {
	Partition  int
	Key, Value []byte // nil if null
	Stamp      string // the header syncer.stamp
}

// Standing leaves out the records that a replaced leader has slipped in, by the rule of the manual.
func Standing(t testing.TB, records []Record) []Record {
	t.Helper()
	highest := map[int][]uint64{}
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool {
		stamp := r.Order(t)
		void := slices.Compare(stamp, highest[r.Partition]) <= 0
		if !void {
			highest[r.Partition] = stamp
		}
		return void
	})
}

// Order returns the epoch and the sequence of the record's stamp.
func (r Record) Order(t testing.TB) []uint64 {
	t.Helper()
	stamp := make([]uint64, 2)
	if _, err := fmt.Sscanf(r.Stamp, "%d:%d", &stamp[0], &stamp[1]); err != nil {
		t.Fatalf("stamp %q: %v", r.Stamp, err)
	}
	return stamp
}

// Row has the JSON text of each value.
type Row map[string]json.RawMessage

// Envelope is a value in Debezium's format, without a schema.
type Envelope struct {
	Before, After Row
	Source        Row
	Op            string
}

// Envelope decodes a record that is no tombstone.
func (r Record) Envelope(t testing.TB) (e Envelope) {
	t.Helper()
	if err := json.NewDecoder(bytes.NewReader(r.Value)).Decode(&e); err != nil {
		t.Fatalf("%s: %v", r.Value, err)
	}
	return e
}

// Rows replays records in Debezium's format as a consumer would, and returns each row by its key.
func Rows(t testing.TB, records []Record) map[string]Row {
	t.Helper()
	rows := map[string]Row{}
	for _, r := range records {
		if delete(rows, string(r.Key)); r.Value == nil {
			continue
		}
		if after := r.Envelope(t).After; after != nil {
			rows[string(r.Key)] = after
		}
	}
	return rows
}
