package main

import (
	"fmt"
	"strings"

	"syncer/internal/orders"
)

// A table is a definition and the rule that makes up its rows. Its SQL can use
// n, the number of a row from 0, and i, the number of a backlog's transaction.
type table struct {
	// definition stands between the parentheses of CREATE TABLE. The key's columns come first.
	definition string
	key        []string
	indexes    []string // the non-unique ones
	// shardKey routes rows: by its remainder, or by that of its CRC-32 if hashed.
	shardKey string
	hashed   bool
	// weight is how many narrow rows cost as much as one of these.
	weight int64

	values string // of row n
	where  string // finds row n
	update string // always changes a row
}

func (t table) keyList() string { return strings.Join(t.key, ", ") }

// draw is SQL for a number below limit that follows from n.
func draw(salt string, limit int) string { return orders.Draw(salt, "n", fmt.Sprint(limit)) }

const (
	idColumn = "id BIGINT NOT NULL PRIMARY KEY"
	byID     = "id = n + 1"
	placedAt = "TIMESTAMP'2026-01-01 00:00:00' + INTERVAL n * 1237000 MICROSECOND"
	progress = "status = (status + 1) % 100, updated_at = updated_at + INTERVAL 1 SECOND"
)

var (
	// orderColumns are those of an order after its id.
	orderColumns = strings.SplitN(orders.Definition, ",", 2)[1]
	// orderValues leave a buyer with the same remainder by four as n, so row n belongs in the n-th of four shards.
	orderValues = draw("buyer", 50_000) + " * 4 + n % 4, " + draw("seller", 5000) + ", n % 5, " + draw("amount", 100_000) +
		" / 100, CONCAT('Flat ', n % 900, ', Harbour View Road, Eastgate, tel. ', " + draw("phone", 1e10) + "), " + placedAt + ", " + placedAt
	orderIndexes = []string{"by_buyer (user_id)", "by_seller (seller_id)"}
)

var narrow = table{
	definition: orders.Definition, key: []string{"id"}, indexes: orderIndexes, shardKey: "user_id", weight: 1,
	values: "n + 1, " + orderValues, where: byID, update: progress,
}

// digits is SQL for so many groups of eleven digits, as sysbench makes them.
func digits(groups int) string {
	return "CONCAT_WS('-'" + strings.Repeat(", 10000000000 + FLOOR(RAND() * 89999999999)", groups) + ")"
}

// sbtestValues are those after the id.
var sbtestValues = "1 + FLOOR(RAND() * {rows}), " + digits(10) + ", " + digits(5)

var sbtest = table{
	definition: `id INTEGER NOT NULL AUTO_INCREMENT PRIMARY KEY, k INTEGER DEFAULT '0' NOT NULL,
		c CHAR(120) DEFAULT '' NOT NULL, pad CHAR(60) DEFAULT '' NOT NULL`,
	key: []string{"id"}, indexes: []string{"k_1 (k)"}, shardKey: "id", weight: 1,
	values: "n + 1, " + sbtestValues, where: byID,
}

const uuid = "BIN_TO_UUID(UNHEX(MD5(n)))"

// uuidKeyed has keys in both cases, so that the order of their bytes is not the collation's.
var uuidKeyed = table{
	definition: "id CHAR(36) COLLATE utf8mb4_0900_ai_ci NOT NULL PRIMARY KEY," + orderColumns,
	key:        []string{"id"}, indexes: orderIndexes, shardKey: "id", hashed: true, weight: 2,
	values: "IF(n % 3, " + uuid + ", UPPER(" + uuid + ")), " + orderValues, where: "id = " + uuid, update: progress,
}

var compositeKeyed = table{
	definition: "tenant INT NOT NULL, basket BIGINT NOT NULL, line SMALLINT NOT NULL," + orderColumns + ", PRIMARY KEY (tenant, basket, line)",
	key:        []string{"tenant", "basket", "line"}, indexes: orderIndexes, shardKey: "tenant", weight: 1,
	values: "n DIV 4 % 1000, n DIV 4, n % 4, " + orderValues,
	where:  "tenant = n DIV 4 % 1000 AND basket = n DIV 4 AND line = n % 4", update: progress,
}

// uniquelyNumbered gets a new unique value in one update of ten.
var uniquelyNumbered = table{
	definition: orders.Definition + ", number CHAR(32) NOT NULL, UNIQUE KEY by_number (number)",
	key:        []string{"id"}, indexes: orderIndexes, shardKey: "user_id", weight: 2,
	values: narrow.values + ", MD5(n)", where: byID, update: progress + ", number = IF(i % 10, number, MD5(CONCAT(n, '-', i)))",
}

// wide is an order with 92 more columns, about a kilobyte in all.
var wide = func() table {
	kinds := [][2]string{
		{"INT NOT NULL", "n * 31 + %d"},
		{"VARCHAR(40) NOT NULL", "CONCAT('attribute %d of ', n)"},
		{"DECIMAL(14, 2) NOT NULL", "(n + %d) / 4"},
		{"DATETIME NOT NULL", "TIMESTAMP'2026-01-01 00:00:00' + INTERVAL n + %d SECOND"},
		{"BIGINT NULL", "IF((n + %d) %% 3, n * 1000003, NULL)"},
	}
	t := narrow
	t.weight = 6
	for c := range 92 {
		kind := kinds[c%len(kinds)]
		t.definition += fmt.Sprintf(", c%d %s", c, kind[0])
		t.values += ", " + fmt.Sprintf(kind[1], c)
	}
	return t
}()

// documents are about 450 bytes each, and arrive as text, as an application's do.
var documents = table{
	definition: idColumn + ", user_id BIGINT NOT NULL, body JSON NOT NULL",
	key:        []string{"id"}, indexes: orderIndexes[:1], shardKey: "user_id", weight: 4,
	values: "n + 1, " + draw("buyer", 200_000) + `, CONCAT('{"version": 0, "paid": true, "coupon": null, "token": "', MD5(n),
		'", "address": {"street": "Harbour View Road", "city": "Zürich", "flat": ', n % 900, ', "at": [47.3769, 8.5417]}, "items": [',
		REPEAT(CONCAT('{"sku": "SKU-', n, '", "title": "A lamp with a linen shade", "count": 2, "price": 19.95}, '), 1 + n % 5), '{}]}')`,
	where: byID, update: "body = JSON_SET(body, '$.version', i + 1)",
}

// randomBytes are 1 to 31 KB.
const randomBytes = "REPEAT(RANDOM_BYTES(1024), 1 + n % 31)"

// files get new content in half of their updates.
var files = table{
	definition: idColumn + ", user_id BIGINT NOT NULL, version INT NOT NULL, content MEDIUMBLOB NOT NULL",
	key:        []string{"id"}, indexes: orderIndexes[:1], shardKey: "user_id", weight: 40,
	values: "n + 1, " + draw("buyer", 200_000) + ", 0, " + randomBytes,
	where:  byID, update: "version = version + 1, content = IF(i % 2, content, " + randomBytes + ")",
}
