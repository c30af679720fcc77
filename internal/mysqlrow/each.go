package mysqlrow

import (
	"context"
	"fmt"

	"syncer/change"
)

// Each passes on the rows that a SELECT gives with the clauses after the table's
// name. A row is valid only during the call, and its JSON is bare text.
func Each(ctx context.Context, conn Querier, src Source, clauses string, each func(change.Row)) error {
	store := newRowStore(src.Shape)
	err := conn.Query(ctx, fmt.Append(src.appendSelect(nil), clauses), func(wire change.Row) error {
		each(store.respell(wire))
		return nil
	})
	if err != nil {
		return fmt.Errorf("read rows of %s: %w", src, err)
	}
	return nil
}

// Comparison returns the condition that a column stands in some order to a value.
// The column must not be an ENUM, a SET or a FLOAT.
func Comparison(c *change.Column, operator string, v change.Value) string {
	return string(appendComparand(append(appendName(nil, c.Name), operator...), c, v))
}
