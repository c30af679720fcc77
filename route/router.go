package route

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"syncer/change"
	"syncer/internal/charset"
	"syncer/internal/fault"
	"syncer/internal/suggest"
)

var errNoLabel = errors.New("is not a member of its ENUM")

// Router is a layout bound to one shape of rows. It is safe for concurrent use.
type Router struct {
	layout *Layout
	table  *change.Table
	keys   []field // one for each input of the rule
	gene   *field  // nil if the layout has none
}

// field reads a column as an application sees it.
type field struct {
	column  int
	charset *charset.Charset // set for text
	labels  [][]byte         // set for an ENUM; by position, with the invalid member first
	zone    *time.Location   // set for a TIMESTAMP that is to be read on another clock than UTC
}

// Bind finds the shard key and the gene among the columns of t.
func (l *Layout) Bind(t *change.Table) (*Router, error) {
	r := &Router{layout: l, table: t}
	if l.rule == nil {
		return r, nil
	}
	for _, in := range l.rule.inputs {
		key, err := l.bindField(t, "shard key", in)
		if err != nil {
			return nil, err
		}
		r.keys = append(r.keys, key)
	}
	if l.gene.Column != "" {
		gene, err := l.bindField(t, "gene", input{column: l.gene.Column, kinds: geneKinds})
		if err != nil {
			return nil, err
		}
		r.gene = &gene
	}
	return r, nil
}

func (l *Layout) bindField(t *change.Table, role string, in input) (f field, err error) {
	problem := func(what, fix string) error {
		return fault.Problem{Where: "table " + l.spec.Table, What: what, Fix: fix}
	}
	if f.column = t.Index(in.column); f.column < 0 {
		return f, problem(fmt.Sprintf("the %s %s is not one of its columns", role, in.column), suggest.Column(in.column, t))
	}
	switch c := t.Columns[f.column]; {
	case in.kinds != nil && !slices.Contains(in.kinds, c.Kind):
		return f, problem(fmt.Sprintf("%s cannot route by the %s column %s", l.rule.name, c.Kind, c.Name),
			fmt.Sprintf("choose another route, or a %s of one of these kinds: %s", role, kindNames(in.kinds)))
	case c.Kind == change.Text:
		if f.charset, err = charset.Lookup(c.Charset); err != nil {
			return f, problem(fmt.Sprintf("%s %s: %v", role, c.Name, err), "convert the column to utf8mb4, or choose another")
		}
	case c.Kind == change.Enum:
		f.labels = [][]byte{{}}
		for _, label := range c.Labels {
			f.labels = append(f.labels, []byte(label))
		}
	case c.Kind == change.Timestamp && in.dated && l.rule.zone != time.UTC:
		f.zone = l.rule.zone
	}
	return f, nil
}

func kindNames(kinds []change.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = kind.String()
	}
	return strings.Join(names, ", ")
}

// plain reports whether an application sees the very bytes that are stored.
func (f *field) plain(v change.Value) bool {
	return v != nil && f.labels == nil && f.zone == nil && (f.charset == nil || f.charset.IsUTF8(v))
}

func (f *field) read(v change.Value, s *scratch) ([]byte, error) {
	switch {
	case v == nil:
		return nil, errNull
	case f.plain(v):
		return v, nil
	case f.labels != nil:
		position, err := parseBits(v, 0, uint64(len(f.labels)-1), errNoLabel)
		return f.labels[position], err
	case f.zone != nil:
		c, err := readClock(v)
		if c == 0 { // The zero TIMESTAMP is no instant.
			return v, err
		}
		return s.keepTime(c.inUTC(), f.zone), nil
	}
	grown, err := f.charset.AppendUTF8(s.text, v)
	if err != nil {
		return nil, err
	}
	return s.keep(grown), nil
}

// Shard returns the index in the layout's Shards of the table that holds row.
// It allocates only to report an error. For a broadcast table the answer is the
// first copy.
func (r *Router) Shard(row change.Row) (int, error) {
	rule := r.layout.rule
	if rule == nil {
		return 0, nil
	}
	if key := row.Value(r.keys[0].column); rule.ofKey != nil && r.gene == nil && r.keys[0].plain(key) {
		if slot, err := rule.ofKey(key); err == nil {
			return rule.shard(slot), nil // Most rows need no scratch.
		}
	}
	s := scratches.Get().(*scratch)
	defer s.release()
	for i := range r.keys {
		key, err := r.keys[i].read(row.Value(r.keys[i].column), s)
		if err != nil {
			return 0, r.unroutable(row, r.keys[i:i+1], err)
		}
		s.keys = append(s.keys, key)
	}
	slot, err := rule.slot(s)
	if err != nil {
		return 0, r.unroutable(row, r.keys, err)
	}
	return rule.shard(slot), r.checkGene(row, rule.shard(slot), s)
}

func (r *Router) checkGene(row change.Row, shard int, s *scratch) error {
	if r.gene == nil {
		return nil
	}
	stored := row.Value(r.gene.column)
	if stored == nil {
		return nil // No reader can come by this id.
	}
	id, err := r.gene.read(stored, s)
	if err == nil {
		err = r.layout.checkGene(id, shard)
	}
	if err == nil {
		return nil
	}
	return r.problem(row, fmt.Sprintf("the gene in %s %v", r.table.Columns[r.gene.column].Name, err),
		"if this id is older than the genes, set the gene's from: above the last such id; otherwise correct the row")
}

func (r *Router) unroutable(row change.Row, keys []field, cause error) error {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = r.table.Columns[key.column].Name
	}
	return r.problem(row, fmt.Sprintf("the shard key %s %v, so %s gives it no shard", strings.Join(names, ", "), cause, r.layout.rule.name),
		"correct the row at the source, or leave such rows out with a filter")
}

func (r *Router) problem(row change.Row, what, fix string) error {
	t := r.table
	return fault.Problem{Where: fmt.Sprintf("table %s, row %s", t.Name, t.DescribeKey(t.AppendKey(nil, row))), What: what, Fix: fix}
}
