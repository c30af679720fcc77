package transform

import (
	"errors"
	"fmt"
	"strconv"

	"syncer/change"
	"syncer/internal/charset"
)

// readColumn is the term for a column of in. Its value is converted only when
// the term is evaluated.
func readColumn(in *change.Table, name string) (term, error) {
	if in == nil {
		return constant(anyKind, value{}), nil
	}
	index := in.Index(name)
	if index < 0 {
		return term{}, noColumn(name, in)
	}
	k, convert, err := converter(in.Columns[index])
	return term{kind: k, evaluate: func(row []change.Value) (value, error) {
		if row[index] == nil {
			return value{}, nil
		}
		v, err := convert(row[index])
		if err != nil {
			return value{}, fmt.Errorf("the column %s %w", name, err)
		}
		return v, nil
	}}, err
}

type convert func(change.Value) (value, error)

func converter(c change.Column) (kind, convert, error) {
	asItIs := func(v change.Value) (value, error) { return bytesValue(v), nil }
	switch c.Kind {
	case change.Int, change.Uint, change.Decimal, change.Float, change.Double, change.Bit, change.Year:
		return numberKind, func(v change.Value) (value, error) {
			n, err := parseNumber(v)
			return numberValue(n), err
		}, nil
	case change.Enum:
		return textKind, enumLabel(c.Labels), nil
	case change.Set:
		return textKind, setLabels(c.Labels), nil
	case change.Date, change.DateTime, change.Timestamp:
		return timeKind, asItIs, nil
	case change.Time:
		return textKind, asItIs, nil
	case change.JSON:
		return textKind, func(v change.Value) (value, error) { return bytesValue(v.JSONText()), nil }, nil
	case change.Text:
		decode, err := decodeText(c)
		return textKind, decode, err
	case change.Binary, change.Geometry:
	}
	return bytesKind, asItIs, nil
}

func decodeText(c change.Column) (convert, error) {
	set, err := charset.Lookup(c.Charset)
	if err != nil {
		return nil, refuse(fmt.Sprintf("column %s: %v", c.Name, err), "convert the column to utf8mb4, or leave it out of the expression")
	}
	return func(v change.Value) (value, error) {
		if set.IsUTF8(v) {
			return bytesValue(v), nil
		}
		text, err := set.AppendUTF8(nil, v)
		return bytesValue(text), err
	}, nil
}

func enumLabel(labels []string) convert {
	byPosition := map[string]value{"0": bytesValue(nil)}
	for i, label := range labels {
		byPosition[strconv.Itoa(i+1)] = bytesValue([]byte(label))
	}
	return func(v change.Value) (value, error) {
		label, ok := byPosition[string(v)]
		if !ok {
			return value{}, errNoMember
		}
		return label, nil
	}
}

func setLabels(labels []string) convert {
	return func(v change.Value) (value, error) {
		members, known := v.AppendMembers(make([]string, 0, 8), labels)
		if !known {
			return value{}, errNoMember
		}
		var text []byte
		for _, label := range members {
			if len(text) > 0 {
				text = append(text, ',')
			}
			text = append(text, label...)
		}
		return bytesValue(text), nil
	}
}

var errNoMember = errors.New("holds a member that its definition lacks")
