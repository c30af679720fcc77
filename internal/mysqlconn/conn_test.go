package mysqlconn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/testbed/mysqltest"
)

func sharedConn(t testing.TB) (*Conn, *mysqltest.DB) {
	db := mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	return dial(t, endpoint(t, db.DSN, Options{})), db
}

func TestExecReportsEachStatementUpToTheFailure(t *testing.T) {
	conn, db := sharedConn(t)
	db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v INT)")
	script := strings.ReplaceAll(`INSERT INTO @ VALUES (1, 1), (2, 2); UPDATE @ SET v = 1 WHERE id = 1; SELECT * FROM @;
		INSERT IGNORE INTO @ VALUES (1, 1); INSERT INTO @ VALUES (2, 2); DELETE FROM @`, "@", QuoteName(db.Name, "t"))
	results, err := conn.Exec(t.Context(), []byte(script))
	if want := []Result{{2, 0}, {1, 0}, {0, 0}, {0, 1}}; !slices.Equal(results, want) {
		t.Errorf("results = %v, want %v", results, want)
	}
	if Code(err) != mysql.ER_DUP_ENTRY || fault.IsTransient(err) {
		t.Errorf("error = %v, want a lasting duplicate", err)
	}
	if _, err := conn.Exec(t.Context(), []byte("DO 1")); err != nil || db.Value(t, "SELECT COUNT(*) FROM t") != "2" {
		t.Errorf("after the failure: %v", err)
	}
}

func TestQueryGivesRawRows(t *testing.T) {
	conn, _ := sharedConn(t)
	var got []byte
	err := conn.Query(t.Context(), []byte("SELECT '', NULL, CONVERT('é' USING latin1); SELECT 1 FROM DUAL WHERE 0; SELECT ''"), func(row change.Row) error {
		got = append(append(got, row...), '|')
		return nil
	})
	if want := "\x00\xfb\x01\xe9|\x00|"; err != nil || string(got) != want {
		t.Errorf("rows = %q, %v; want %q", got, err, want)
	}
}

func TestSizesAroundBufferAndPacketLimits(t *testing.T) {
	conn, _ := sharedConn(t)
	const wrapping = len("SELECT ''") + 1
	sizes := []int{250, 251, writeBuffer, readBuffer - 8, readBuffer - 7, mysql.MaxPayloadLen - 4, 1 << 24,
		mysql.MaxPayloadLen - wrapping - 1, mysql.MaxPayloadLen - wrapping}
	for _, size := range sizes {
		value := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		var got change.Row
		err := conn.Query(t.Context(), fmt.Appendf(nil, "SELECT '%s'", value), func(row change.Row) error {
			got = slices.Clone(row)
			return nil
		})
		if err != nil || !bytes.Equal(got, change.NewRow(value)) {
			t.Fatalf("a value of %d bytes came back as a row of %d, %v", size, len(got), err)
		}
	}
}

func TestMaxPacketIsTheLongestStatement(t *testing.T) {
	conn, _ := sharedConn(t)
	long := append([]byte("DO 1"), bytes.Repeat([]byte(" "), conn.MaxPacket()-3)...)
	if _, err := conn.Exec(t.Context(), long); err == nil || fault.IsTransient(err) || !strings.Contains(err.Error(), "max_allowed_packet") {
		t.Errorf("one byte too many: %v", err)
	}
	if _, err := conn.Exec(t.Context(), long[:conn.MaxPacket()]); err != nil {
		t.Error(err)
	}
}

const thousandRows = "WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i, REPEAT('x', 100) FROM n"

func TestRefusedRowLeavesTheConnectionUsable(t *testing.T) {
	conn, _ := sharedConn(t)
	enough, calls := errors.New("enough"), 0
	err := conn.Query(t.Context(), []byte(thousandRows), func(change.Row) error { calls++; return enough })
	if !errors.Is(err, enough) || calls != 1 {
		t.Errorf("error = %v after %d calls", err, calls)
	}
	if results, err := conn.Exec(t.Context(), []byte("DO 1")); err != nil || len(results) != 1 {
		t.Errorf("the next statement: %v, %v", results, err)
	}
}

func TestReceiveStreamsALongPayload(t *testing.T) {
	conn, _ := sharedConn(t)
	const size = 2*mysql.MaxPayloadLen - 9 // with its length, exactly two packets
	if err := conn.Send(mysql.COM_QUERY, fmt.Appendf(nil, "SELECT REPEAT('x', %d)", size)); err != nil {
		t.Fatal(err)
	}
	var streamed []int64
	for range 4 { // the count of columns, the column, the row and the end
		head, rest, err := conn.Receive()
		if rest != nil {
			var n int64
			n, err = io.Copy(io.Discard, rest)
			streamed = append(streamed, int64(len(head))+n)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(streamed, []int64{int64(size) + 9}) || conn.Ready() {
		t.Errorf("streamed %v; more is ready: %t", streamed, conn.Ready())
	}
}

func TestRowsCostNoAllocation(t *testing.T) {
	conn, _ := sharedConn(t)
	allocations := testing.AllocsPerRun(5, func() {
		if err := conn.Query(t.Context(), []byte(thousandRows), func(change.Row) error { return nil }); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 100 {
		t.Errorf("%v allocations for 1,000 rows", allocations)
	}
}

func TestCancellationEndsAStatement(t *testing.T) {
	conn, _ := sharedConn(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := conn.Query(ctx, []byte("SELECT 1; SELECT SLEEP(600)"), func(change.Row) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) || fault.IsTransient(err) {
		t.Errorf("error = %v, want the cancellation", err)
	}
}

func TestQuotingSurvivesTheServer(t *testing.T) {
	conn, _ := sharedConn(t)
	for _, text := range []string{"", `\`, `'`, `\'; DO 1; -- `, "a\x00b\n\x1a", "`\"é😀%_"} {
		query := "SELECT " + QuoteText(text) + " AS " + QuoteName("a`'\\b")
		got := "no row"
		err := conn.Query(t.Context(), []byte(query), func(row change.Row) error { got = string(row.Value(0)); return nil })
		if err != nil || got != text {
			t.Errorf("%s = %q, %v", query, got, err)
		}
	}
}

func BenchmarkQuery(b *testing.B) {
	conn, _ := sharedConn(b)
	query := []byte(thousandRows + " JOIN (SELECT 1 FROM information_schema.collations LIMIT 200) many")
	rows := 0
	for b.Loop() {
		if err := conn.Query(b.Context(), query, func(change.Row) error { rows++; return nil }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}
