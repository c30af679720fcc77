package sample

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"syncer/change"
	"syncer/internal/mysqlconn"
	"syncer/internal/mysqlschema"
	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// Each table has the rows n = 1 to 40,000, under a key that spreads them unevenly.
func TestSamplesStandForTheTableWhateverItsKey(t *testing.T) {
	const rows, budget = 40000, 4000
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	db.Exec(t, "SET cte_max_recursion_depth = 1000000",
		fmt.Sprintf("CREATE TABLE numbers (n INT PRIMARY KEY) WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n < %d) SELECT n FROM s", rows))
	endpoint, err := mysqlconn.ParseEndpoint(db.DSN, mysqlconn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	conn, err := Connect(t.Context(), endpoint)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	rowsRead := func() (n int64) {
		err := conn.Query(t.Context(), []byte("SHOW SESSION STATUS LIKE 'Handler_read%'"), func(row change.Row) error {
			n += integer(row.Value(1))
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	for _, c := range []struct {
		name, columns, values string
		budget                int
		want                  Method
	}{
		{"small", "k INT PRIMARY KEY", "n", rows, Whole},
		{"dense", "k INT PRIMARY KEY", "n - 500", budget, Spread},
		{"snowflakes", "k BIGINT UNSIGNED PRIMARY KEY", "IF(n <= 30000, n, (1 << 63) + n * n * 4096)", budget, Spread},
		{"tenants", "a INT, k INT, PRIMARY KEY (a, k)", "IF(n <= 25000, 7, n DIV 100), n", budget, Spread},
		{"texts", "k VARCHAR(40) PRIMARY KEY", "CONCAT(IF(n <= 10000, '订单-', 'Order-'), MD5(n))", budget, Spread},
		{"binaries", "k BINARY(16) PRIMARY KEY", "UNHEX(CONCAT(IF(n <= 10000, '00', 'ff'), LEFT(MD5(n), 30)))", budget, Spread},
		{"times", "k DATETIME(3) PRIMARY KEY", "'2020-01-01' + INTERVAL n * n SECOND", budget, Spread},
		{"descending", "a INT, k INT, PRIMARY KEY (a, k DESC)", "n DIV 200, n", budget, Spread},
		{"prefixes", "k VARCHAR(40), PRIMARY KEY (k(20))", "MD5(n)", budget, Head},
	} {
		t.Run(c.name, func(t *testing.T) {
			db.Exec(t, fmt.Sprintf("CREATE TABLE %s (n INT, pad CHAR(120), %s)", c.name, c.columns),
				fmt.Sprintf("INSERT INTO %s SELECT n, REPEAT('x', 120), %s FROM numbers", c.name, c.values), "ANALYZE TABLE "+c.name)
			table := Table{Database: db.Name}
			if table.Def, err = mysqlschema.Describe(t.Context(), db.DB, db.Name, c.name); err != nil {
				t.Fatal(err)
			}
			if table.Size, err = sizeOf(t.Context(), conn, db.Name, c.name); err != nil {
				t.Fatal(err)
			}
			var all float64
			var quarters [4]float64
			before := rowsRead()
			method, err := Read(t.Context(), conn, table, c.budget, func(run Run) {
				for _, row := range run.Rows {
					n, _ := strconv.Atoi(string(row.Value(0)))
					quarters[(n-1)*4/rows] += run.Weight
					all += run.Weight
				}
			})
			read := rowsRead() - before
			t.Logf("%d rows touched; estimate %.0f, by quarter %.0f", read, all, quarters)
			if err != nil || method != c.want || read > int64(c.budget)*3/2 {
				t.Fatalf("got %s and %v after the server touched %d rows; want %s", method, err, read, c.want)
			}
			tolerance := map[Method]float64{Whole: 0, Spread: 0.2, Head: 0.5}[method]
			for _, quarter := range quarters {
				if math.Abs(quarter/(rows/4)-1) > tolerance {
					t.Errorf("the quarters of the table are put at %.0f rows, want %d each", quarters, rows/4)
					break
				}
			}
			// Strata of a tenth of the table are too long for InnoDB to count, as in a large table.
			all = 0
			_, err = Read(t.Context(), conn, table, 10*runLength, func(run Run) { all += run.Weight * float64(len(run.Rows)) })
			if t.Logf("from ten runs: %.0f", all); err != nil || math.Abs(all/rows-1) > max(tolerance, 0.3) {
				t.Errorf("ten runs put the table at %.0f rows: %v", all, err)
			}
		})
	}
}
