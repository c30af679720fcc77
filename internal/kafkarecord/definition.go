package kafkarecord

import (
	"encoding/json"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"syncer/change"
	"syncer/schema"
)

// Definition says what the rows of a record mean. Its JSON is stored.
type Definition struct {
	// Table is the published table's definition as of the record. While the source
	// shards are altered one by one, it is the one that admits the rows of all.
	Table *schema.Table `json:"table"`
	// Shape is the layout of the record's own rows, which may lack columns of Table.
	Shape *change.Table `json:"shape"`
}

// DefinitionID names a Definition by its content.
type DefinitionID uint64

func (id DefinitionID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// ID is the digest of the definition's stored form.
func (d Definition) ID() DefinitionID {
	text, _ := json.Marshal(d) // It has no value that cannot be marshalled.
	return DefinitionID(xxhash.Sum64(text))
}

// Fits reports whether the rows of a change are whole, and of this definition's shape.
func (d Definition) Fits(c *Change) bool {
	columns := len(d.Shape.Columns)
	return holds(c.Key, len(d.Shape.Key)) && (c.Row == nil || holds(c.Row, columns)) && (c.Before == nil || holds(c.Before, columns))
}

func holds(row change.Row, values int) bool {
	r := reader{rest: row}
	for range values {
		r.value()
	}
	return !r.broken && len(r.rest) == 0
}
