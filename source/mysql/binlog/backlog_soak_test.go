//go:build soak

package binlog

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"syncer/change"
	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

// BenchmarkBacklog reports our CPU time, the socket's included, for transactions
// of one row from a real server: an insert to every three updates.
func BenchmarkBacklog(b *testing.B) {
	const orders = 50_000
	db := mysqltest.NewDB(b, mysqltest.Own(b, testbed.Options{}))
	db.Exec(b, `CREATE TABLE orders (id BIGINT PRIMARY KEY, user_id BIGINT, seller_id INT, status TINYINT,
		amount DECIMAL(12,2), created DATETIME(3), updated TIMESTAMP(3), note VARCHAR(100))`,
		fmt.Sprintf(`CREATE PROCEDURE live() BEGIN DECLARE n INT DEFAULT 0; WHILE n < %d DO
			INSERT INTO orders VALUES (1e9 + n, RAND() * 1e7, RAND() * 1e5, 0, RAND() * 1000, NOW(3), NOW(3), MD5(n));
			UPDATE orders SET status = 1, updated = NOW(3) WHERE id = 1000000000 + n;
			UPDATE orders SET status = 2, updated = NOW(3) WHERE id = 1000000000 + n;
			UPDATE orders SET status = 3, updated = NOW(3) WHERE id = 1000000000 + n;
			SET n = n + 1; END WHILE; END`, orders))
	from := executed(b, db)
	db.Exec(b, "CALL live()")

	cpu := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	b.ReportAllocs()
	start, blocks := cpu(), 0
	for b.Loop() {
		left := 4 * orders
		err := Follow(b.Context(), endpoint(db.DSN), tablesOf(db, "orders"), from, func(block change.Block) error {
			blocks++
			if left -= len(block.Transactions); left == 0 {
				return errCaughtUp
			}
			return nil
		})
		if !errors.Is(err, errCaughtUp) {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(cpu()-start)/float64(b.N*4*orders), "cpu-ns/transaction")
	b.ReportMetric(float64(b.N*4*orders)/float64(blocks), "transactions/block")
}
