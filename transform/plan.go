package transform

import (
	"fmt"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/suggest"
)

// Plan is a transform bound to one shape of rows. One goroutine at a time may use it.
type Plan struct {
	Table *change.Table // the shape of the rows that Apply returns

	in       *change.Table
	kept     []int    // the source column of each leading output column
	filter   evaluate // nil keeps every row
	computed []boundColumn
	first    *Plan // makes the rows that this plan takes, in between; may be nil
	between  change.Row

	values  []change.Value
	spelled []byte // never nil, for a nil value is NULL
}

type boundColumn struct {
	computed
	evaluate evaluate
}

// Bind checks the transform against the columns of in. The error joins one
// fault.Problem for each thing wrong.
func (t *Transform) Bind(in *change.Table) (*Plan, error) {
	if t.first != nil {
		return t.bindAfterFirst(in)
	}
	var problems findings
	where := "table " + in.Name
	p := &Plan{Table: &change.Table{Name: in.Name}, in: in, kept: t.spec.choose(in, &problems), spelled: []byte{}}
	addColumn := func(c change.Column) {
		if p.Table.Index(c.Name) >= 0 {
			problems.add(where, collision(c.Name))
		}
		p.Table.Columns = append(p.Table.Columns, c)
	}
	for _, source := range p.kept {
		c := in.Columns[source]
		c.Name = t.spec.newName(c.Name)
		addColumn(c)
	}
	for _, source := range in.Key {
		index := slices.Index(p.kept, source)
		if index < 0 {
			problems.add(where, refuse(fmt.Sprintf("the key column %s is left out", in.Columns[source].Name),
				"keep it: the key is how a change finds its row in the target"))
		}
		p.Table.Key = append(p.Table.Key, index)
	}
	for _, c := range t.computed {
		addColumn(c.sqlType.column(c.name))
		evaluate, err := c.expression.compileFor(c.sqlType, in)
		problems.add(where+", computed column "+c.name, err)
		p.computed = append(p.computed, boundColumn{c, evaluate})
	}
	if t.filter != nil {
		var err error
		p.filter, err = t.filter.compileFilter(in)
		problems.add(where+", filter", err)
	}
	if err := problems.err(); err != nil {
		return nil, err
	}
	return p, nil
}

// choose returns the positions of the columns that are kept, in their new order.
// Dropping a column that does not exist is a problem too: were it misspelt, or
// renamed at the source, the data that was to stay behind would be sent on.
func (s Spec) choose(in *change.Table, problems *findings) []int {
	find := func(setting, name string) int {
		index := in.Index(name)
		if index < 0 {
			problems.add("table "+in.Name+", "+setting, noColumn(name, in))
		}
		return index
	}
	for _, name := range s.Drop {
		find("drop", name)
	}
	for _, r := range s.Rename {
		find("rename", r.From)
	}
	var kept []int
	for _, name := range s.Columns {
		if index := find("columns", name); index >= 0 {
			kept = append(kept, index)
		}
	}
	for index, c := range in.Columns {
		if len(s.Columns) == 0 && s.keeps(c.Name) {
			kept = append(kept, index)
		}
	}
	return kept
}

func noColumn(name string, in *change.Table) error {
	return refuse("the source has no column "+name, suggest.Column(name, in))
}

func (s Spec) newName(column string) string {
	for _, r := range s.Rename {
		if strings.EqualFold(r.From, column) {
			return r.To
		}
	}
	return column
}

// Source returns the source column that a column of Table copies, or -1 if it is computed.
func (p *Plan) Source(column int) int {
	if column >= len(p.kept) {
		return -1
	}
	if p.first != nil {
		return p.first.Source(p.kept[column])
	}
	return p.kept[column]
}

// Apply appends the transformed row to dst. If the filter leaves the row out,
// keep is false, dst comes back as it was, and nothing is computed.
func (p *Plan) Apply(dst, row change.Row) (out change.Row, keep bool, err error) {
	if p.first != nil {
		if p.between, keep, err = p.first.Apply(p.between[:0], row); err != nil || !keep {
			return dst, false, err
		}
		row = p.between
	}
	p.values = row.Values(p.values[:0])
	if p.filter != nil {
		verdict, err := p.filter(p.values)
		if err != nil {
			return dst, false, p.failed(row, "filter", err)
		}
		if !verdict.isTrue() {
			return dst, false, nil
		}
	}
	out = dst
	for _, source := range p.kept {
		out = out.Append(p.values[source])
	}
	for i := range p.computed {
		c := &p.computed[i]
		spelled, err := p.compute(c)
		if err != nil {
			return dst, false, p.failed(row, "computed column "+c.name, err)
		}
		out = out.Append(spelled)
	}
	return out, true, nil
}

// compute returns a value that is valid until the next call.
func (p *Plan) compute(c *boundColumn) (change.Value, error) {
	v, err := c.evaluate(p.values)
	if err != nil {
		return nil, err
	}
	spelled, err := c.sqlType.spell(p.spelled[:0], v)
	if spelled != nil {
		p.spelled = spelled
	}
	return spelled, err
}

func (p *Plan) failed(row change.Row, part string, err error) error {
	return at(fmt.Sprintf("table %s, row %s, %s", p.in.Name, p.in.DescribeKey(p.in.AppendKey(nil, row)), part), err)
}
