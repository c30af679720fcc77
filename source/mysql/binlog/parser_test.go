package binlog

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strconv"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/change"
	"syncer/internal/fault"
)

func TestEventsThatStop(t *testing.T) {
	insert := insertEvents(2, nil)
	ignorable := bare(200)
	le.PutUint16(ignorable[flagsAt:], replication.LOG_EVENT_IGNORABLE_F)
	for name, c := range map[string]struct {
		events  [][]byte
		mention string
	}{
		"incident":          {[][]byte{bare(replication.INCIDENT_EVENT, []byte("\x01\x00\x04lost"))}, `"lost"`},
		"anonymous":         {[][]byte{bare(replication.ANONYMOUS_GTID_EVENT)}, "gtid_mode"},
		"unknown event":     {[][]byte{ignorable, bare(201)}, "type 201"},
		"unknown column":    {[][]byte{ordersMap(100), insert[1]}, "table shop.orders: cannot decode its rows: column note: type 100"},
		"unmapped table":    {[][]byte{insert[1]}, "id 77"},
		"short row":         {orderEvents(replication.WRITE_ROWS_EVENTv2, orderImage(2, 1, nil)[:20]), "ends too early"},
		"unended":           {[][]byte{gtidEvent(3)}, "before this one has ended"},
		"unknown savepoint": {[][]byte{queryEvent("ROLLBACK TO `a`")}, "never set"},
		"rollback of a piece that has left": {
			slices.Concat(insertEvents(2, make([]byte, pieceSize)), insert, [][]byte{queryEvent("ROLLBACK")}), "rolled back",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var r recording
			p := ordersParser(r.deliver)
			defer p.close()
			err := feed(p, slices.Concat(transactionEvents(1, insertEvents(1, nil)), [][]byte{gtidEvent(2), queryEvent("BEGIN")}, c.events)...)
			wantProblem(t, err, c.mention, "0000:2")
			_ = p.out.flush()
			if r.transactions[0].GTID.Number != 1 || len(r.transactions) > 1 && !r.transactions[1].More {
				t.Errorf("want the transaction before the fault and no other; got %d", len(r.transactions))
			}
		})
	}
}

// Servers that enforce GTID consistency drop such rows rather than log them.
func TestLoggedRollbackFindsItsSavepoint(t *testing.T) {
	var r recording
	p := ordersParser(r.deliver)
	var body [][]byte
	for i, sql := range []string{"SAVEPOINT `Top`", "SAVEPOINT `in``ner`", "SAVEPOINT top", `ROLLBACK TO "TOP"`, "ROLLBACK TO \"in`ner\"", "SAVEPOINT z"} {
		body = append(append(body, insertEvents(uint64(i), nil)...), queryEvent(sql))
	}
	if err := errors.Join(feed(p, transactionEvents(1, body)...), p.out.flush()); err != nil {
		t.Fatal(err)
	}
	ids := ""
	for _, c := range r.transactions[0].Changes {
		ids += string(c.After.Value(0))
	}
	if ids != "015" {
		t.Errorf("rows %s are left, want 015", ids)
	}
}

func TestSavepointsCannotFillMemory(t *testing.T) {
	var r recording
	p := ordersParser(r.deliver)
	body := [][]byte{gtidEvent(1), queryEvent("BEGIN")}
	for i := range 150_000 {
		body = append(body, queryEvent(fmt.Sprintf("SAVEPOINT s%063d", i)))
	}
	body = append(append(body, insertEvents(1, nil)...), queryEvent(fmt.Sprintf("ROLLBACK TO s%063d", 0)), xidEvent())
	if err := errors.Join(feed(p, body...), p.out.flush()); err != nil || len(p.savepoints) > 50_000 {
		t.Fatalf("%d savepoints are kept (%v)", len(p.savepoints), err)
	}
	wantOutlines(t, r.transactions, "", "")
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	for _, event := range transactionEvents(1, insertEvents(1, make([]byte, 500))) {
		for bit := range 8 * (len(event) + checksumSize) {
			damaged := withChecksum(event)
			damaged[bit/8] ^= 1 << (bit % 8)
			if err := ordersParser(nil).event(damaged); !fault.IsTransient(err) {
				t.Fatalf("bit %d of a %s: got %v", bit, eventType(event), err)
			}
		}
	}
}

func TestErrorOfDeliverIsKept(t *testing.T) {
	failure, calls := errors.New("no"), 0
	p := ordersParser(func(change.Block) error { calls++; return failure })
	err := feed(p, transactionEvents(1, insertEvents(1, make([]byte, blockSize)))...)
	if !errors.Is(err, failure) || !errors.Is(p.out.flush(), failure) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

// TestRandomHistories holds the parser against a plain model of transactions,
// with flushes at random moments and rows of sizes around every limit.
func TestRandomHistories(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 14))
	note := func(id uint64) []byte {
		size := []int{0, 9, 300, minSpace - 60, chunkSize / 3, chunkSize + 1}[id%6]
		return bytes.Repeat([]byte{byte(id)}, size)
	}
	want, got := make(map[int64][]uint64), make(map[int64][]uint64)
	pieces := 0
	p := ordersParser(func(block change.Block) error {
		for _, txn := range block.Transactions {
			ids := got[txn.GTID.Number]
			if txn.Offset != len(ids) {
				t.Fatalf("%s: a piece starts at %d after %d changes", txn.GTID, txn.Offset, len(ids))
			}
			for _, c := range txn.Changes {
				id := must(strconv.ParseUint(string(c.After.Value(0)), 10, 64))
				if ids = append(ids, id); !bytes.Equal(c.After.Value(7), note(id)) {
					t.Fatalf("%s: row %d was overwritten", txn.GTID, id)
				}
			}
			if got[txn.GTID.Number] = ids; txn.More {
				pieces++
			}
		}
		return nil
	})
	defer p.close()
	send := func(events ...[]byte) {
		for _, event := range events {
			if err := feed(p, event); err != nil {
				t.Fatal(err)
			}
			if random.IntN(8) == 0 {
				_ = p.out.flush()
			}
		}
	}

	var number int64
	open := func(sql string) { number++; send(gtidEvent(uint64(number)), queryEvent(sql)) }
	undecided := make(map[string][]uint64)
	for round := range 400 {
		xid := fmt.Sprint(random.IntN(4))
		if ids, ok := undecided[xid]; ok {
			if delete(undecided, xid); random.IntN(3) == 0 {
				open("XA ROLLBACK " + xid)
				ids = nil
			} else {
				open("XA COMMIT " + xid)
			}
			want[number] = ids
		}
		var ids []uint64
		insert := func(n int) {
			for range n {
				ids = append(ids, random.Uint64())
				send(insertEvents(ids[len(ids)-1], note(ids[len(ids)-1]))...)
			}
		}
		size := random.IntN(4)
		large := round%25 == 24
		if large {
			size = 200 + random.IntN(500)
		}
		switch kind := round % 4; kind {
		case 0, 1:
			open("XA START " + xid)
			insert(size)
			send(queryEvent("XA END "+xid), prepareEvent(byte(kind)))
			if kind == 0 {
				undecided[xid], ids = ids, nil
			}
		default:
			open("BEGIN")
			insert(size)
			switch {
			case large:
				send(xidEvent())
			case kind == 2:
				send(queryEvent("SAVEPOINT `s`"))
				insert(random.IntN(3))
				send(queryEvent("ROLLBACK TO `s`"))
				ids = ids[:size]
				insert(1)
				send(queryEvent("COMMIT"))
			default:
				send(queryEvent("ROLLBACK"))
				ids = nil
			}
		}
		want[number] = ids
	}
	_ = p.out.flush()
	for n := range number {
		if ids, ok := got[n+1]; !ok || !slices.Equal(ids, want[n+1]) {
			t.Fatalf("transaction %d (delivered: %t) has %d rows, want %d", n+1, ok, len(ids), len(want[n+1]))
		}
	}
	if pieces < 8 {
		t.Errorf("only %d pieces were cut", pieces)
	}
}

// orderLives are transactions of one row: an insert to every three updates.
func orderLives(orders int) (events [][]byte) {
	note := []byte("leave it with the neighbour")
	for i := range uint64(4 * orders) {
		id, step := 1_000_000_000+i/4, byte(i%4)
		statement := insertEvents(id, note)
		if step > 0 {
			statement = orderEvents(replication.UPDATE_ROWS_EVENTv2, orderImage(id, step, note), orderImage(id, step+1, note))
		}
		for _, event := range transactionEvents(i+1, statement) {
			events = append(events, withChecksum(event))
		}
	}
	return events
}

func parseAll(t testing.TB, p *parser, events [][]byte) {
	for _, event := range events {
		if err := p.event(event); err != nil {
			t.Fatal(err)
		}
	}
}

func discard(change.Block) error { return nil }

func TestSteadyStreamDoesNotAllocate(t *testing.T) {
	p, events := ordersParser(discard), orderLives(5000)
	// The race detector makes the pool of chunks forget some.
	if n := testing.AllocsPerRun(3, func() { parseAll(t, p, events) }); n > 20 {
		t.Errorf("%v allocations for %d events", n, len(events))
	}
}

func BenchmarkOneRowTransactions(b *testing.B) {
	const orders = 400 // about as much as one read brings
	p, events := ordersParser(discard), orderLives(orders)
	b.ReportAllocs()
	for b.Loop() {
		parseAll(b, p, events)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*4*orders), "ns/transaction")
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// FuzzEvents gives the parser events with right lengths and checksums, but any contents.
func FuzzEvents(f *testing.F) {
	insert := insertEvents(1, []byte("note"))
	document := orderImage(1, 1, []byte{4, 1})
	edit := orderEvents(replication.PARTIAL_UPDATE_ROWS_EVENT, document, []byte{1, 1}, orderImage(1, 1, []byte("\x00\x01$\x02\x04\x02")))
	edit[0] = ordersMap(mysql.MYSQL_TYPE_JSON)
	for _, events := range [][][]byte{
		transactionEvents(1, insert),
		transactionEvents(1, edit),
		transactionEvents(1, orderEvents(replication.UPDATE_ROWS_EVENTv2, document, document)),
		{gtidEvent(1), payloadEvent(transactionEvents(1, insert)[1:]...)},
		{gtidEvent(1), queryEvent("XA START x"), insert[0], insert[1], prepareEvent(0), gtidEvent(2), queryEvent("XA COMMIT x")},
		{gtidEvent(1), queryEvent("BEGIN"), queryEvent("SAVEPOINT a"), insert[0], insert[1], queryEvent("ROLLBACK TO a"), queryEvent("ROLLBACK")},
		{formatEvent(), bare(replication.ROTATE_EVENT, []byte("12345678file")), gtidEvent(1), queryEvent("DROP TABLE t")},
		{bare(replication.GTID_TAGGED_LOG_EVENT, []byte("\x02\x78\x00\x00\x00\x02"), make([]byte, 16), []byte("\x04\x04\x06\x02t\x08\x00\x0a\x00\x0c\x02"))},
	} {
		var input []byte
		for _, event := range events {
			input = append(append(input, event[typeAt], byte(len(event)-headerSize)), event[headerSize:]...)
		}
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		p := ordersParser(func(block change.Block) error {
			for _, txn := range block.Transactions {
				for _, c := range txn.Changes {
					for _, row := range []change.Row{c.Before, c.After} {
						if row != nil && len(row.Values(nil)) != len(c.Table.Columns) {
							t.Fatalf("row %q does not fit %+v", row, c.Table)
						}
					}
				}
			}
			return nil
		})
		defer p.close()
		before := allocated()
		for c := (cursor{rest: input}); len(c.rest) > 0; {
			if err := feed(p, bare(replication.EventType(c.fixed(1)), c.counted())); err != nil {
				break
			}
		}
		_ = p.out.flush()
		if spent := allocated() - before; spent > 2*largestWindow {
			t.Fatalf("%d bytes of input took %d of memory", len(input), spent)
		}
	})
}
