// Package orders is the shop that the demo, the benchmark and the tests move:
// an orders table, seeded rows for it, and an application that keeps writing.
package orders

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	service "syncer/examples/orders"
	"syncer/internal/testbed"
)

// Columns are the table's columns in order. The first is its primary key.
var Columns = []string{"id", "user_id", "seller_id", "status", "amount", "address", "created_at", "updated_at"}

// Definition is what stands between the parentheses of CREATE TABLE, without the secondary
// indexes. It is the example service's, since the demo has that serve these rows.
var Definition = regexp.MustCompile(`(?s) orders \((.*?),\s+KEY `).FindStringSubmatch(service.Schema)[1]

// Create returns the statement that creates an orders table without its secondary indexes.
func Create(table testbed.Table) string {
	return "CREATE TABLE " + table.String() + " (" + Definition + ")"
}

// Index is an index over one column.
type Index struct{ Name, Column string }

// Indexes are the table's secondary indexes.
var Indexes = []Index{{"by_buyer", "user_id"}, {"by_seller", "seller_id"}}

// AddIndexes returns the statement that completes Create.
func AddIndexes(table testbed.Table) string {
	clauses := make([]string, len(Indexes))
	for i, index := range Indexes {
		clauses[i] = fmt.Sprintf("ADD KEY %s (%s)", index.Name, index.Column)
	}
	return fmt.Sprintf("ALTER TABLE %s %s", table, strings.Join(clauses, ", "))
}

// A Book is an orders table and the rule that makes up its rows, about 130 bytes each.
// Orders are numbered from 1, and an order's values follow from its number and the seed.
type Book struct {
	Table testbed.Table
	Rows  int64 // how many Load makes
	Seed  uint64
	// A book that is one of several shards keeps to ids of its own, and to
	// buyers whose remainder by Shards is Shard.
	Shard, Shards int
}

const (
	buyers      = 200_000
	sellers     = 5_000
	idsPerShard = 1_000_000_000
)

// Changed is an SQL condition for the orders that were written after Load.
const Changed = "updated_at >= " + opening

// opening is later than every loaded order, and no later than any write.
const opening = "TIMESTAMP'2026-01-01 00:00:00'"

// ID returns the id of the n-th order.
func (b Book) ID(n int64) int64 { return b.firstID() + n }

func (b Book) firstID() int64 { return int64(b.Shard) * idsPerShard }

// Draw is SQL for a number in [0, limit) that depends on the salt and the SQL expression n.
func Draw(salt, n, limit string) string {
	// The multiplication breaks up the patterns that a CRC leaves among consecutive numbers.
	return fmt.Sprintf("((CRC32(CONCAT('%s', %s)) * 2654435761 >> 16) %% %s)", salt, n, limit)
}

func (b Book) draw(salt, n, limit string) string { return Draw(fmt.Sprint(b.Seed)+salt, n, limit) }

func (b Book) buyer(salt, n string) string {
	return fmt.Sprintf("%s * %d + %d", b.draw(salt, n, fmt.Sprint(buyers)), max(b.Shards, 1), b.Shard)
}

// values is SQL for the columns of order number n, placed at the time at.
func (b Book) values(n, at string) string {
	return strings.Join([]string{
		fmt.Sprintf("%d + %s", b.firstID(), n),
		b.buyer("buyer", n),
		b.draw("seller", n, fmt.Sprint(sellers)),
		"0",
		b.draw("amount", n, "100000") + " / 100",
		"CONCAT('Flat ', " + b.draw("flat", n, "900") + ", ', ', " + b.draw("house", n, "9000") + ", ' ', ELT(1 + " + b.draw("street", n, "4") +
			", 'Harbour View Road, Eastgate', 'Old Mill Lane, Northfield', 'Canal Street, Southbank', 'Station Approach, Westbury')" +
			", ', tel. ', " + b.draw("phone", n, "10000000000") + ")",
		at, at,
	}, ", ")
}

// Load creates the table, and its database if need be, with the book's first Rows orders.
func (b Book) Load(ctx context.Context) error {
	const batch = 20_000
	statements := []string{"CREATE DATABASE IF NOT EXISTS `" + b.Table.Database + "`", Create(b.Table)}
	for first := int64(1); first <= b.Rows; first += batch {
		statements = append(statements, fmt.Sprintf(`INSERT /*+ SET_VAR(cte_max_recursion_depth = %d) */ INTO %s
			WITH RECURSIVE numbers (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
			SELECT %s FROM numbers`, batch, b.Table, first, min(first+batch-1, b.Rows),
			b.values("n", fmt.Sprintf("%s - INTERVAL (%d - n) * 1237000 MICROSECOND", opening, b.Rows+1))))
	}
	for _, statement := range append(statements, AddIndexes(b.Table)) {
		if _, err := b.Table.Server.Admin().ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("load %s: %w", b.Table, err)
		}
	}
	return nil
}

// progress is the assignment that moves an order on. It always changes the row.
func progress(at string) string { return "status = (status + 1) % 100, updated_at = " + at }

// Backlog commits one-row transactions to a freshly loaded book, as fast as the
// server can: a quarter inserts, and the rest updates among the newest spread orders.
func (b Book) Backlog(ctx context.Context, transactions, spread int64) error {
	const at = opening + " + INTERVAL i * 1000 MICROSECOND"
	procedure := "`" + b.Table.Database + "`.backlog"
	conn, err := b.Table.Server.Admin().Conn(ctx)
	if err != nil {
		return err
	}
	defer testbed.Discard(conn)
	for _, statement := range []string{
		"UPDATE performance_schema.threads SET instrumented = 'NO' WHERE processlist_id = CONNECTION_ID()",
		"SET sql_log_bin = 0",
		fmt.Sprintf(`CREATE PROCEDURE %[1]s() BEGIN
			DECLARE i, pick BIGINT DEFAULT 0;
			DECLARE n BIGINT DEFAULT %[2]d;
			WHILE i < %[3]d DO
				IF i %% 4 = 0 THEN
					SET n = n + 1;
					INSERT INTO %[4]s VALUES (%[5]s);
				ELSE
					SET pick = %[6]d + n - %[7]s;
					UPDATE %[4]s SET %[8]s WHERE id = pick;
				END IF;
				SET i = i + 1;
			END WHILE;
		END`, procedure, b.Rows, transactions, b.Table, b.values("n", at),
			b.firstID(), b.draw("pick", "i", fmt.Sprintf("LEAST(n, %d)", spread)), progress(at)),
		"SET sql_log_bin = 1",
		"CALL " + procedure,
		"SET sql_log_bin = 0",
		"DROP PROCEDURE " + procedure,
	} {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("write a backlog to %s: %w", b.Table, err)
		}
	}
	return nil
}
