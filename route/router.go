package route

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"syncer/change"
	"syncer/internal/charset"
	"syncer/internal/fault"
	"syncer/internal/suggest"
)

var (
	errNull    = errors.New("is NULL")
	errNoLabel = errors.New("is not a member of its ENUM")
)

// decoded holds buffers for keys that are not stored in UTF-8.
var decoded = sync.Pool{New: func() any { return new([]byte) }}

// Router is a layout bound to one shape of rows. It is safe for concurrent use.
type Router struct {
	table   *change.Table
	rule    *rule // nil when there is only one place
	shards  uint64
	column  int
	charset *charset.Charset // set when the key is text
	labels  [][]byte         // set when the key is an ENUM; by position, with the invalid member first
}

// Bind finds the shard key among the columns of t.
func (l *Layout) Bind(t *change.Table) (*Router, error) {
	r := &Router{table: t, rule: l.rule, shards: uint64(len(l.shards))}
	if l.rule == nil {
		return r, nil
	}
	problem := func(what, fix string) error { return fault.Problem{Where: "table " + l.table, What: what, Fix: fix} }
	if r.column = t.Index(l.key); r.column < 0 {
		return nil, problem(fmt.Sprintf("the shard key %s is not one of its columns", l.key), suggest.Column(l.key, t))
	}
	c := t.Columns[r.column]
	if l.rule.kinds != nil && !slices.Contains(l.rule.kinds, c.Kind) {
		return nil, problem(fmt.Sprintf("%s cannot route by the %s column %s", l.rule.name, c.Kind, c.Name),
			"choose another key, or route: hash with hash: xxhash, which takes any column")
	}
	if c.Kind == change.Text {
		var err error
		if r.charset, err = charset.Lookup(c.Charset); err != nil {
			return nil, problem(fmt.Sprintf("shard key %s: %v", c.Name, err), "convert the column to utf8mb4, or choose another key")
		}
	}
	if c.Kind == change.Enum {
		r.labels = [][]byte{{}}
		for _, label := range c.Labels {
			r.labels = append(r.labels, []byte(label))
		}
	}
	return r, nil
}

// Shard returns the index in the layout's Shards of the table that holds row.
// It allocates only to report an error. For a broadcast table the answer is the
// first copy.
func (r *Router) Shard(row change.Row) (int, error) {
	if r.rule == nil {
		return 0, nil
	}
	shard, err := r.locate(row.Value(r.column))
	if err != nil {
		return 0, r.unroutable(row, err)
	}
	return int(shard), nil
}

func (r *Router) locate(key change.Value) (uint64, error) {
	switch {
	case key == nil:
		return 0, errNull
	case r.labels != nil:
		position, err := parseBits(key, 0, uint64(len(r.labels)-1), errNoLabel)
		if err != nil {
			return 0, err
		}
		key = r.labels[position]
	case r.charset != nil && !r.charset.IsUTF8(key):
		return r.locateDecoded(key)
	}
	return r.rule.shard(key, r.shards)
}

func (r *Router) locateDecoded(key change.Value) (uint64, error) {
	buffer := decoded.Get().(*[]byte)
	defer decoded.Put(buffer)
	text, err := r.charset.AppendUTF8((*buffer)[:0], key)
	if err != nil {
		return 0, err
	}
	*buffer = text
	return r.rule.shard(text, r.shards)
}

func (r *Router) unroutable(row change.Row, cause error) error {
	t := r.table
	return fault.Problem{
		Where: fmt.Sprintf("table %s, row %s", t.Name, t.DescribeKey(t.AppendKey(nil, row))),
		What:  fmt.Sprintf("the shard key %s %v, so %s gives it no shard", t.Columns[r.column].Name, cause, r.rule.name),
		Fix:   "correct the row at the source and copy the table again (syncer recopy), or leave such rows out with a filter",
	}
}

// ShardOfText returns the index in Shards for a key given as an application
// reads it: a number in decimal, text in UTF-8. It needs no table definition.
func (l *Layout) ShardOfText(key []byte) (int, error) {
	if l.rule == nil {
		return 0, nil
	}
	shard, err := l.rule.shard(key, uint64(len(l.shards)))
	if err != nil {
		return 0, fmt.Errorf("the key %q %w, so %s gives it no shard", key, err, l.rule.name)
	}
	return int(shard), nil
}
