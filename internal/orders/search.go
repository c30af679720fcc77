package orders

import "syncer/internal/testbed"

// Document is SQL for the search document of an order.
const Document = `JSON_OBJECT('id', id, 'user_id', user_id, 'seller_id', seller_id, 'status', status, 'amount', CONCAT(amount), 'address', address,
	'created_at', REPLACE(created_at, ' ', 'T'), 'updated_at', REPLACE(updated_at, ' ', 'T'))`

// Indexed claims that an index holds the orders of some tables.
func Indexed(tables []testbed.Table, search testbed.SearchClient, index string) testbed.IndexComparison {
	return testbed.IndexComparison{Sources: tables, Search: search, Index: index, ID: "id", Document: Document}
}
