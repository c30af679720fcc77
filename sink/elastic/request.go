package elastic

import (
	"fmt"

	"syncer/change"
	"syncer/sink"
	"syncer/sink/elastic/document"
)

// request is the body of one bulk request. It names no index.
type request struct {
	table *change.Table
	lines []byte
	items []item
}

type item struct {
	key        change.Row
	start, end int // in lines
}

// newRequest makes room for the first of those writes.
func newRequest(table *change.Table, writes []*sink.Write) *request {
	each := 128 + 16*len(table.Columns) + len(writes[0].Row)
	count := min(len(writes), requestBytes/each+16)
	return &request{table: table, lines: make([]byte, 0, min(count*each, requestBytes+requestBytes/8)), items: make([]item, 0, count)}
}

// add appends a write, whose action line ends with versioned. After an error the request is as it was.
func (r *request) add(e *document.Encoder, w *sink.Write, versioned []byte) error {
	action := `{"index":{"_id":"`
	if w.Row == nil {
		action = `{"delete":{"_id":"`
	}
	lines := append(document.AppendID(append(r.lines, action...), r.table, w.Key), versioned...)
	if w.Row != nil {
		source, err := e.AppendSource(lines, w.Key, w.Row)
		if err != nil {
			return err
		}
		lines = append(source, '\n')
	}
	if size := len(lines) - len(r.lines); size > maxDocument {
		return fmt.Errorf("its document has %d bytes, more than a request may", size)
	}
	r.items, r.lines = append(r.items, item{w.Key, len(r.lines), len(lines)}), lines
	return nil
}

// only returns a request for some of the items.
func (r *request) only(items []item) *request {
	part := &request{table: r.table}
	for _, it := range items {
		start := len(part.lines)
		part.lines = append(part.lines, r.lines[it.start:it.end]...)
		part.items = append(part.items, item{it.key, start, len(part.lines)})
	}
	return part
}
