package mysqlrow

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"syncer/change"
)

// keyOrder is how the index of a table's key sorts its rows. A scan that
// follows any other order has the server sort the rest of the table each time.
type keyOrder struct {
	index string // empty leaves the choice to the server
	parts []keyPart
	// implicit says to read without ORDER BY, which the server never takes from an
	// index of prefixes. Rows then come in the index's order only if it is the
	// primary key of an InnoDB table without partitions.
	implicit bool
}

type keyPart struct {
	*change.Column
	descending bool
	prefix     int // characters that the index holds; 0 is all
	// asBytes is set on text that the server has to sort itself. Under some
	// collations, such as big5's, its sort and its comparisons disagree.
	asBytes bool
}

// readKeyOrder finds the unique index on the key's columns. It asks the server
// only if the answer can matter: one whole column can be read in either direction.
func readKeyOrder(ctx context.Context, conn Querier, src Source) (keyOrder, error) {
	plain := keyOrder{}
	for _, column := range src.Shape.Key {
		plain.parts = append(plain.parts, keyPart{Column: &src.Shape.Columns[column]})
	}
	if k := plain.parts[0].Kind; len(plain.parts) == 1 && k != change.Text && k != change.Binary {
		return plain, nil
	}
	var indexes []keyOrder
	err := conn.Query(ctx, indexQuery(src), func(row change.Row) error {
		v := row.Values(nil)
		if name := string(v[0]); len(indexes) == 0 || indexes[len(indexes)-1].index != name {
			indexes = append(indexes, keyOrder{index: name, implicit: string(v[4]) == "1"})
		}
		part := keyPart{Column: &change.Column{Name: string(v[1])}, descending: string(v[2]) == "D"}
		part.prefix, _ = strconv.Atoi(string(v[3])) // NULL is the whole column
		last := &indexes[len(indexes)-1]
		last.parts = append(last.parts, part)
		return nil
	})
	for _, o := range indexes {
		if slices.EqualFunc(o.parts, plain.parts, func(a, b keyPart) bool { return strings.EqualFold(a.Name, b.Name) }) {
			prefixed := slices.ContainsFunc(o.parts, func(p keyPart) bool { return p.prefix > 0 })
			o.implicit = o.implicit && prefixed
			for i, p := range plain.parts {
				o.parts[i].Column, o.parts[i].asBytes = p.Column, prefixed && !o.implicit && p.Kind == change.Text
			}
			return o, err
		}
	}
	return plain, err
}

// indexQuery lists the parts of a table's unique indexes, the primary key first.
func indexQuery(src Source) []byte {
	where := appendQuoted([]byte("TABLE_SCHEMA="), []byte(src.Database))
	where = appendQuoted(append(where, " AND TABLE_NAME="...), []byte(src.Table))
	return slices.Concat([]byte(`SELECT INDEX_NAME, COLUMN_NAME, COLLATION, SUB_PART, INDEX_NAME='PRIMARY' AND
		(SELECT ENGINE='InnoDB' AND CREATE_OPTIONS NOT LIKE '%partitioned%' FROM information_schema.TABLES WHERE `), where, []byte(`)
		FROM information_schema.STATISTICS WHERE NON_UNIQUE=0 AND IS_VISIBLE='YES' AND `), where, []byte(`
		ORDER BY INDEX_NAME<>'PRIMARY', INDEX_NAME, SEQ_IN_INDEX`))
}

// appendRange appends what follows the table's name in a SELECT of a range.
func (o keyOrder) appendRange(dst []byte, after, through change.Row) []byte {
	dst = append(o.appendIndexHint(dst), " WHERE TRUE"...)
	if after != nil {
		dst = o.appendBound(append(dst, " AND "...), after, true)
	}
	if through != nil {
		dst = o.appendBound(append(dst, " AND "...), through, false)
	}
	if o.implicit {
		return dst
	}
	return o.appendOrderBy(dst, false)
}

// appendLast appends what follows the table's name in a SELECT of the last row.
func (o keyOrder) appendLast(dst []byte) []byte {
	return append(o.appendOrderBy(o.appendIndexHint(dst), true), " LIMIT 1"...)
}

func (o keyOrder) appendIndexHint(dst []byte) []byte {
	if o.index == "" {
		return dst
	}
	return append(appendName(append(dst, " FORCE INDEX ("...), o.index), ')')
}

func (o keyOrder) appendOrderBy(dst []byte, backwards bool) []byte {
	dst = append(dst, " ORDER BY "...)
	for i, p := range o.parts {
		if dst = append(separate(dst, i, ","), p.sortedBy(appendName(nil, p.Name))...); p.descending != backwards {
			dst = append(dst, " DESC"...)
		}
	}
	return dst
}
