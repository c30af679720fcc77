package rowimage

import (
	"errors"

	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
)

var errShortMetadata = errors.New("the table map does not describe it")

// metadata hands out a table map's optional metadata. Each list there covers
// only the columns of some types, so columns must be completed in order.
type metadata struct {
	charsets     Charsets
	unsigned     map[int]bool
	text, labels collations
	enums, sets  [][][]byte
}

func newMetadata(m *replication.TableMapEvent, charsets Charsets) *metadata {
	return &metadata{
		charsets: charsets,
		unsigned: m.UnsignedMap(),
		text:     collations{usual: m.DefaultCharset, each: m.ColumnCharset},
		labels:   collations{usual: m.EnumSetDefaultCharset, each: m.EnumSetColumnCharset},
		enums:    m.EnumStrValue,
		sets:     m.SetStrValue,
	}
}

func (m *metadata) complete(index int, f *field, column *change.Column) (err error) {
	switch f.kind {
	case change.Int:
		unsigned, known := m.unsigned[index]
		if !known {
			return errShortMetadata
		}
		if unsigned {
			f.kind = change.Uint
		}
	case change.Text:
		column.Charset, err = m.text.next(m.charsets)
		if column.Charset == "binary" {
			f.kind, column.Charset = change.Binary, ""
		}
	case change.Enum:
		column.Labels, err = m.nextLabels(&m.enums)
	case change.Set:
		column.Labels, err = m.nextLabels(&m.sets)
	default:
	}
	return err
}

func (m *metadata) nextLabels(lists *[][][]byte) ([]string, error) {
	charset, err := m.labels.next(m.charsets)
	if err != nil {
		return nil, err
	}
	if len(*lists) == 0 {
		return nil, errShortMetadata
	}
	labels := make([]string, len((*lists)[0]))
	for i, label := range (*lists)[0] {
		if labels[i], err = m.charsets.UTF8(charset, label); err != nil {
			return nil, err
		}
	}
	*lists = (*lists)[1:]
	return labels, nil
}

// collations is a list in either of its two forms. The library's own reading of
// it forgets that a VECTOR column has an entry, and misplaces all that follow.
type collations struct {
	usual []uint64 // the commonest collation, then pairs of position and exception
	each  []uint64
	taken uint64
}

func (c *collations) next(charsets Charsets) (string, error) {
	at := c.taken
	c.taken++
	if at < uint64(len(c.each)) {
		return charsets.Charset(c.each[at])
	}
	if len(c.usual) == 0 {
		return "", errShortMetadata
	}
	for pair := c.usual[1:]; len(pair) >= 2; pair = pair[2:] {
		if pair[0] == at {
			return charsets.Charset(pair[1])
		}
	}
	return charsets.Charset(c.usual[0])
}
