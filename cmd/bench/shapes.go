package main

import (
	"strings"
	"time"
)

// A shape is a kind of migration, as data. Measuring it times a copy and then a backlog.
type shape struct {
	name  string
	table table
	// tables is how many such tables share the rows. Zero means one.
	tables int
	// Rows go from the source to the target. The zero layout is one table.
	from, to  layout
	backlog   backlog
	transform *transform
	roundTrip time.Duration // added on the way to the target

	// armed shapes get their backlog after `syncer arm`.
	armed bool
	// reversed shapes begin on the target, and get their backlog after `syncer switch`.
	reversed bool
	// backlogOnly leaves out a copy that says nothing new. A fenced shape must have it.
	backlogOnly bool
	// versus names an earlier shape, of whose throughput this one should have half.
	versus string
}

func (s shape) fenced() bool { return s.armed || s.reversed }

// shapeGoal is a multiple of the floor.
const shapeGoal = 2.5

// A backlog is one transaction, which is run many times. Besides what a table's SQL can use, it has
// {table}, {values}, {where}, {update}, {rows}, and two ways to set n: {pick}, an old row at random, and {next}, a new one.
type backlog struct {
	sql string
	// perRow is the number of transactions for each row. Each connection runs at least one.
	perRow float64
}

const (
	insertOne = "{next}; INSERT INTO {table} VALUES ({values});"
	updateOne = "{pick}; UPDATE {table} SET {update} WHERE {where};"
	deleteOne = "{pick}; DELETE FROM {table} WHERE {where};"

	updateIndex = "{pick}; UPDATE {table} SET k = k + 1 WHERE {where};"
)

var updateNonIndex = "{pick}; UPDATE {table} SET c = " + digits(10) + " WHERE {where};"

func together(statements ...string) string {
	return "START TRANSACTION;" + strings.Join(statements, "") + "COMMIT;"
}

var (
	// churn makes as many changes as there are rows: a quarter inserts, and the rest updates all over.
	churn = backlog{together(insertOne, updateOne, updateOne, updateOne), 0.25}

	// bulk has each connection update half of the rows in one statement, insert a tenth in another and delete a tenth in a third.
	bulk = backlog{sql: `SET n = i * {rows} DIV 2;
		UPDATE {table} SET {update} WHERE id > n AND id <= n + {rows} DIV 2;
		INSERT INTO {table} SELECT id + {rows}, user_id, seller_id, 0, amount, address, created_at, updated_at
			FROM {table} WHERE id > n AND id <= n + {rows} DIV 10;
		DELETE FROM {table} WHERE id > n AND id <= n + {rows} DIV 10;`}
)

// A transform is given twice: for syncer, and in SQL for the floor and the comparer.
type transform struct {
	yaml           string
	columns, where string
	result         table
}

var grossAmounts = &transform{
	yaml: `drop: [created_at], rename: {user_id: buyer_id}, filter: "status != 1",
		compute: [{name: gross, type: "DECIMAL(12,2)", expr: "round(amount * 1.19, 2)"}]`,
	columns: "id, user_id AS buyer_id, seller_id, status, amount, address, updated_at, ROUND(amount * 1.19, 2) AS gross",
	where:   "status != 1",
	result: table{
		definition: idColumn + `, buyer_id BIGINT NOT NULL, seller_id BIGINT NOT NULL, status TINYINT NOT NULL, amount DECIMAL(12, 2) NOT NULL,
			address VARCHAR(120) NOT NULL, updated_at DATETIME(3) NOT NULL, gross DECIMAL(12, 2)`,
		key: []string{"id"}, indexes: []string{"by_buyer (buyer_id)", "by_seller (seller_id)"}, shardKey: "buyer_id",
	},
}

var (
	plainShape      = shape{name: "narrow", table: narrow, to: fourShards, backlog: churn}
	manyTablesShape = shape{name: "tables-200", table: narrow, tables: 200, to: layout{shards: 2, databases: 2}, backlog: churn}
	manyShardsShape = shape{name: "shards-1024", table: narrow, to: manyShards, backlog: churn, versus: plainShape.name}
)

var shapes = []shape{
	plainShape,
	{name: "oltp_write_only", table: sbtest, to: fourShards,
		backlog: backlog{together(updateIndex, updateNonIndex, deleteOne, "INSERT INTO {table} VALUES ({values});"), 0.2}},
	{name: "oltp_update_index", table: sbtest, to: fourShards, backlog: backlog{updateIndex, 0.5}, backlogOnly: true},
	{name: "oltp_update_non_index", table: sbtest, to: fourShards, backlog: backlog{updateNonIndex, 0.5}, backlogOnly: true},
	{name: "oltp_insert", table: sbtest, to: fourShards, backlog: backlog{"INSERT INTO {table} VALUES (0, " + sbtestValues + ");", 0.5}, backlogOnly: true},
	{name: "oltp_delete", table: sbtest, to: fourShards, backlog: backlog{deleteOne, 0.5}, backlogOnly: true},
	{name: "string-key", table: uuidKeyed, to: fourShards, backlog: churn},
	{name: "composite-key", table: compositeKeyed, to: fourShards, backlog: churn},
	{name: "unique-key", table: uniquelyNumbered, to: fourShards, backlog: churn},
	{name: "wide", table: wide, to: fourShards, backlog: churn},
	{name: "json", table: documents, to: fourShards, backlog: churn},
	{name: "blobs", table: files, to: fourShards, backlog: churn},
	{name: "bulk", table: narrow, to: fourShards, backlog: bulk, backlogOnly: true},
	{name: "deletes", table: narrow, to: fourShards, backlog: backlog{together(deleteOne, deleteOne, deleteOne, deleteOne), 0.25}, backlogOnly: true},
	{name: "one-to-one", table: narrow, backlog: churn},
	{name: "merge", table: narrow, from: fourShards, backlog: churn},
	{name: "reverse", table: narrow, from: fourShards, backlog: churn, reversed: true, backlogOnly: true},
	{name: "armed", table: narrow, to: fourShards, backlog: churn, armed: true, backlogOnly: true},
	{name: "transform", table: narrow, to: fourShards, backlog: churn, transform: grossAmounts},
	{name: "round-trip", table: narrow, to: fourShards, backlog: churn, roundTrip: 5 * time.Millisecond},
	manyTablesShape,
	manyShardsShape,
}
