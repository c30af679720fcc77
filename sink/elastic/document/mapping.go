package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/searchspec"
	"syncer/schema"
)

// Properties returns the mapping of every field. The custom ones prevail.
func Properties(def *schema.Table, custom searchspec.Object) searchspec.Object {
	properties := searchspec.Object{}
	for _, c := range def.Columns {
		properties[c.Name] = json.RawMessage(mappingOf(&c))
	}
	maps.Copy(properties, custom)
	return properties
}

const (
	// exactDigits is how many decimal digits survive a double, which is how the servers read a scaled_float.
	exactDigits = 15
	// stored is the mapping of a field that is kept in the document and nowhere else.
	stored = `{"type":"keyword","index":false,"doc_values":false}`
)

func mappingOf(c *schema.Column) string {
	switch kind := c.Type.Kind(); kind {
	case change.Int, change.Uint, change.Bit, change.Year:
		if kind == change.Uint && c.Type.Base() == "bigint" || c.Type == "bit(64)" {
			return `{"type":"unsigned_long"}`
		}
		return `{"type":"long"}`
	case change.Decimal:
		if precision, scale := c.Type.Size(0), int(c.Type.Size(1)); precision <= exactDigits {
			return `{"type":"scaled_float","scaling_factor":1` + strings.Repeat("0", scale) + `}`
		}
		return `{"type":"double","fields":{"exact":{"type":"keyword"}}}`
	case change.Float:
		return `{"type":"float"}`
	case change.Double:
		return `{"type":"double"}`
	case change.Enum, change.Set, change.Time:
		return `{"type":"keyword"}`
	case change.Date, change.DateTime, change.Timestamp:
		return `{"type":"date","ignore_malformed":true}`
	case change.Text:
		return `{"type":"text","fields":{"keyword":{"type":"keyword","ignore_above":256}}}`
	case change.JSON:
		return `{"type":"object","enabled":false}`
	case change.Geometry:
		switch {
		case c.SRID != strconv.Itoa(earth):
			return stored
		case c.Type.Base() == "point":
			return `{"type":"geo_point","ignore_malformed":true}`
		}
		return `{"type":"geo_shape","ignore_malformed":true}`
	case change.Binary:
	}
	return `{"type":"binary"}`
}

// reserved are the names that the servers, or we, keep for fields of their own.
var reserved = []string{"_id", "_index", "_type", "_source", "_routing", "_version", "_seq_no", "_primary_term", "_field_names",
	"_ignored", "_doc_count", "_tier", "_size", "_nested_path", "_feature", "_data_stream_timestamp", KeyField}

// Check returns a fault.Problem for each column that cannot be a field.
func Check(def *schema.Table) error {
	var problems []error
	for _, c := range def.Columns {
		if strings.Contains(c.Name, ".") || slices.Contains(reserved, c.Name) {
			problems = append(problems, fault.Problem{Where: "table " + def.Name,
				What: fmt.Sprintf("column %s cannot be a field: its name is reserved, or has a dot", c.Name),
				Fix:  "give it another with the table's rename, or leave it out with drop"})
		}
	}
	if _, err := NewEncoder(def.Shape(def.Name)); err != nil {
		problems = append(problems, fault.Problem{Where: "table " + def.Name, What: err.Error(), Fix: "convert the column, or leave it out with drop"})
	}
	return errors.Join(problems...)
}

// Keeps reports whether an index that is right before a change is right after it, once
// its mapping has the added columns.
func Keeps(c schema.Change) bool {
	if c.Judge(schema.Circumstances{Strict: true, Replayable: true}).Inexact || len(c.Moves) > 0 || Check(c.After) != nil {
		return false
	}
	for _, was := range c.Before.Columns {
		if is := c.After.Column(was.Name); is == nil || is.Name != was.Name || mappingOf(is) != mappingOf(&was) || !spelledAlike(was.Type, is.Type) {
			return false
		}
	}
	return !slices.ContainsFunc(c.Added(), func(c schema.Column) bool { return c.NotNull || c.Default != "" || c.Generated })
}

// spelledAlike reports whether a value that both types hold gives the same field in both.
func spelledAlike(was, is schema.Type) bool {
	switch kind := was.Kind(); {
	case kind == change.Int || kind == change.Uint:
		return is.Kind() == change.Int || is.Kind() == change.Uint
	case kind != is.Kind():
		return false
	case kind == change.Decimal:
		return was.Size(1) == is.Size(1)
	case kind == change.Enum || kind == change.Set:
		return len(is.Labels()) >= len(was.Labels()) && slices.Equal(was.Labels(), is.Labels()[:len(was.Labels())])
	default:
		return was == is || kind == change.Text || kind == change.Binary && is.Base() != "binary"
	}
}

// KeyPrint is equal for definitions whose rows get the same ids.
func KeyPrint(def *schema.Table) string {
	var parts []string
	for _, name := range def.Key().Columns {
		c := def.Column(name)
		switch kind := c.Type.Kind(); kind {
		case change.Int, change.Uint:
			parts = append(parts, c.Name+" integer")
		case change.Text:
			parts = append(parts, c.Name+" "+c.Charset)
		default:
			parts = append(parts, c.Name+" "+string(c.Type))
		}
	}
	return strings.Join(parts, ", ")
}
