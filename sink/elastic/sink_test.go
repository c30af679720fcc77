package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/internal/searchspec"
	"syncer/internal/testbed"
	"syncer/internal/testbed/searchtest"
	"syncer/route"
	"syncer/sink"
	"syncer/sink/ledger"
	"syncer/sink/sinktest"
)

// rig is an index for the table of the contract, behind a proxy.
type rig struct {
	searchtest.Cluster
	proxy  *searchtest.Proxy
	shards []route.Shard
}

func newRig(t *testing.T) rig {
	c := searchtest.Shared(t)
	return rig{c, c.Proxy(t, false), []route.Shard{{Table: c.Index("items")}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refused is a note that is too long for a keyword.
var refused = strings.Repeat("secret", 6000)

func (r rig) open(t *testing.T, nodes ...string) *Sink {
	store := searchspec.Store{StateIndex: r.Index("state"),
		Indexes: map[string]searchspec.Index{"items": {Alias: r.Index("items"), Properties: searchspec.Object{"note": []byte(`{"type":"keyword"}`)}}}}
	for _, node := range append(nodes, r.proxy.URL) {
		address, err := url.Parse(node)
		must(t, err)
		store.Cluster.URLs = append(store.Cluster.URLs, address)
	}
	s, err := Open(Config{Pipeline: "search", Store: store, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// begin claims an epoch, and starts a copy in it.
func (r rig) begin(t *testing.T, epoch uint64, nodes ...string) *Sink {
	s := r.open(t, nodes...)
	must(t, s.Claim(t.Context(), sink.Owner{Identity: "test", Epoch: epoch}))
	must(t, s.Create(t.Context(), r.shards, sinktest.Items, 0))
	return s
}

func (r rig) rows(t *testing.T) map[int]string {
	r.Must(t, "POST", "/"+r.Index("items")+"/_refresh", "", nil)
	rows := map[int]string{}
	must(t, r.Each(t.Context(), r.Index("items"), func(hit testbed.Hit) error {
		var item struct {
			ID   int
			Note string
		}
		if err := json.Unmarshal(hit.Source, &item); err != nil || strconv.Itoa(item.ID) != hit.ID {
			return fmt.Errorf("document %s is %s", hit.ID, hit.Source)
		}
		rows[item.ID] = item.Note
		return nil
	}))
	return rows
}

func (r rig) want(t *testing.T, rows string) {
	t.Helper()
	if got := fmt.Sprint(r.rows(t)); got != "map["+rows+"]" {
		t.Fatalf("searches see %.200s, want %s", got, rows)
	}
}

// write gives the items from first on those notes, of which an empty one deletes. It returns the rejections.
func write(ctx context.Context, s *Sink, sequence uint64, first int, notes ...string) (rejected []string, err error) {
	b := new(sink.Batch)
	for i, note := range notes {
		key := change.NewRow(change.Value(strconv.Itoa(first + i)))
		var row change.Row
		if note != "" {
			row = slices.Clone(key).Append(change.Value(note))
		}
		b.Group(sink.Destination{Table: sinktest.Shape}).Put(key, row)
	}
	err = s.Write(ctx, ledger.Stamp{Epoch: s.owner.Epoch, Sequence: sequence}, b, func(r ledger.Rejection) error {
		rejected = append(rejected, r.Table.DescribeKey(r.Key)+": "+r.Reason)
		return nil
	})
	return rejected, err
}

func mustWrite(t *testing.T, s *Sink, sequence uint64, first int, notes ...string) {
	t.Helper()
	if rejected, err := write(t.Context(), s, sequence, first, notes...); err != nil || rejected != nil {
		t.Fatal(rejected, err)
	}
}

// resuming does after a claim what the engine does.
type resuming struct {
	*Sink
	shards []route.Shard
	begun  *uint64
}

func (r resuming) Claim(ctx context.Context, owner sink.Owner) error {
	err := r.Sink.Claim(ctx, owner)
	if err == nil {
		_, err = r.Resume(ctx, r.shards, *r.begun)
	}
	return err
}

func TestContract(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Store {
		r, books, begun := newRig(t), new(sinktest.Books), new(uint64)
		var last *Sink
		return sinktest.Store{
			Lane: func(t *testing.T) sink.Lane {
				last = r.open(t)
				lane := ledger.NewLane(ledger.Config{Pipeline: "search", Writer: resuming{last, r.shards, begun}, Books: books, Log: last.cfg.Log})
				t.Cleanup(lane.Close)
				return lane
			},
			Create: func(t *testing.T) {
				*begun = last.owner.Epoch
				must(t, last.Create(t.Context(), r.shards, sinktest.Items, 0))
			},
			Rows: r.rows, Refused: refused, Mirror: func() sink.Mirror { return last },
		}
	})
}

// onBulk intercepts the bulk requests, and gives handle their lines.
func (r rig) onBulk(handle func(w http.ResponseWriter, lines []string, pass func(lines []string) (items []json.RawMessage))) {
	r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, cluster http.Handler) {
		if !strings.HasSuffix(request.URL.Path, "/_bulk") {
			cluster.ServeHTTP(w, request)
			return
		}
		text, _ := io.ReadAll(request.Body)
		handle(w, slices.Collect(strings.Lines(string(text))), func(lines []string) []json.RawMessage {
			text, answer := strings.Join(lines, ""), httptest.NewRecorder()
			request.Body, request.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
			request.Header.Del("Accept-Encoding")
			cluster.ServeHTTP(answer, request)
			var reply struct{ Items []json.RawMessage }
			_ = json.Unmarshal(answer.Body.Bytes(), &reply)
			return reply.Items
		})
	})
}

func answer(w io.Writer, items []json.RawMessage) {
	_ = json.NewEncoder(w).Encode(map[string][]json.RawMessage{"items": items})
}

func TestOnlyWhatWasPushedBackIsSentAgain(t *testing.T) {
	r := newRig(t)
	s := r.begin(t, 1)
	var mu sync.Mutex
	var sizes []int
	r.onBulk(func(w http.ResponseWriter, lines []string, pass func([]string) []json.RawMessage) {
		mu.Lock()
		defer mu.Unlock()
		if sizes = append(sizes, len(lines)/2); len(sizes) == 1 {
			searchtest.Refuse(w, http.StatusTooManyRequests, "circuit_breaking_exception")
			return
		}
		full := json.RawMessage(`{"index":{"status":429,"error":{"type":"rejected_execution_exception"}}}`)
		answer(w, append(pass(lines[:2]), slices.Repeat([]json.RawMessage{full}, len(lines)/2-1)...))
	})
	mustWrite(t, s, 1, 1, "a", "b", "c")
	if r.want(t, "1:a 2:b 3:c"); !slices.Equal(sizes, []int{3, 3, 2, 1}) {
		t.Errorf("the requests had %v documents", sizes)
	}
}

func TestAnAnswerThatLeavesOutItemsIsNoSuccess(t *testing.T) {
	r := newRig(t)
	s := r.begin(t, 1)
	r.onBulk(func(w http.ResponseWriter, lines []string, pass func([]string) []json.RawMessage) {
		answer(w, pass(lines[:2]))
	})
	if _, err := write(t.Context(), s, 1, 1, "a", "b"); err == nil || !strings.Contains(err.Error(), "1 of 2") {
		t.Fatal(err)
	}
}

func TestRefusedRowsAreNamedWithoutTheirValuesAndSpareTheRest(t *testing.T) {
	r := newRig(t)
	s := r.begin(t, 1)
	r.onBulk(func(w http.ResponseWriter, lines []string, pass func([]string) []json.RawMessage) {
		if len(strings.Join(lines, "")) > 50_000 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		answer(w, pass(lines))
	})
	rejected, err := write(t.Context(), s, 1, 1, "a", refused, "secret\xff", refused+refused, "e")
	must(t, err)
	slices.Sort(rejected)
	for i, want := range []string{"id=2: the index refuses its document with illegal_argument_exception, at column note", "id=3: column note", "id=4: its document is larger"} {
		if len(rejected) != 3 || !strings.HasPrefix(rejected[i], want) || strings.Contains(rejected[i], "secret") {
			t.Fatalf("rejected %.200q, want %q", rejected, want)
		}
	}
	r.want(t, "1:a 5:e")

	r.proxy.Restore()
	r.Must(t, "PUT", "/"+r.Index("items")+"/_settings", `{"index.blocks.write": true}`, nil)
	if rejected, err = write(t.Context(), s, 2, 1, "b"); rejected != nil || err == nil || fault.IsTransient(err) || !strings.Contains(err.Error(), "block") {
		t.Errorf("a blocked index is no fault of a row: %q, %v", rejected, err)
	}
}

func TestEditsByHandDoNotOutrankTheOrigin(t *testing.T) {
	r := newRig(t)
	s := r.begin(t, 1)
	mustWrite(t, s, 1, 1, "a", "b")
	for range 5 {
		r.Must(t, "PUT", "/"+r.Index("items")+"/_doc/1", `{"id": 1, "note": "edited"}`, nil)
	}
	mustWrite(t, s, 2, 1, "c", "d")
	mustWrite(t, s, 3, 2, "e")
	r.want(t, "1:c 2:e")

	r.Must(t, "PUT", "/"+r.Index("items")+"/_doc/1?version_type=external&version=4000000000000000000", `{"id": 1}`, nil)
	if rejected, err := write(t.Context(), s, 4, 1, "f"); err != nil || len(rejected) != 1 {
		t.Errorf("a write that cannot land must be told of: %q, %v", rejected, err)
	}
}

func TestSearchesSeeTheOldIndexKeptUpUntilTheNewIsWhole(t *testing.T) {
	r := newRig(t)
	first := r.begin(t, 1)
	mustWrite(t, first, 1, 1, "a", "b", "lost")
	must(t, first.BuildIndexes(t.Context(), r.shards, nil))
	abandoned, s := r.begin(t, 2), r.begin(t, 3)
	mustWrite(t, s, 1, 1, "new", "")
	r.want(t, "1:new 3:lost")

	must(t, s.BuildIndexes(t.Context(), r.shards, nil))
	for _, old := range []*Sink{first, abandoned} {
		_, err := write(t.Context(), old, 9, 2, "revived")
		for _, err := range []error{err, old.BuildIndexes(t.Context(), r.shards, nil), old.Create(t.Context(), r.shards, sinktest.Items, 0)} {
			if !fault.IsTransient(err) {
				t.Errorf("epoch %d: %v", old.owner.Epoch, err)
			}
		}
	}
	r.want(t, "1:new")
	if names, err := r.Indexes(t.Context(), r.Index("items*")); err != nil || len(names) != 1 {
		t.Errorf("the indexes are %v: %v", names, err)
	}
}

func TestWritesToADeletedIndexFail(t *testing.T) {
	r := newRig(t)
	s := r.begin(t, 1)
	must(t, r.Drop(t.Context(), r.Index("items")))
	for _, note := range []string{"a", "", "b"} {
		if _, err := write(t.Context(), s, 1, 1, note); !errors.Is(err, errNoIndex) {
			t.Errorf("writing %q: %v", note, err)
		}
	}
	if exists, err := s.Resume(t.Context(), r.shards, 1); exists || err != nil {
		t.Errorf("resumed: %t, %v", exists, err)
	}
	r.begin(t, 2)
	if names, err := r.Indexes(t.Context(), r.Index("items*")); err != nil || len(names) != 1 {
		t.Errorf("the indexes are %v: %v", names, err)
	}
}

func TestSomeoneElsesIndexIsLeftAlone(t *testing.T) {
	for name, definition := range map[string]string{"items": "{}", "theirs": `{"aliases": {"PREFIXitems": {}}}`} {
		r := newRig(t)
		r.Must(t, "PUT", "/"+r.Index(name), strings.ReplaceAll(definition, "PREFIX", r.Prefix), nil)
		if _, err := r.open(t).Existing(t.Context()); err == nil || !strings.Contains(err.Error(), "syncer did not make") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestANodeThatDiesIsPassedOver(t *testing.T) {
	r := newRig(t)
	other := r.Proxy(t, false)
	s := r.begin(t, 1, other.URL)
	var lost atomic.Bool
	other.Intercept(func(_ http.ResponseWriter, request *http.Request, cluster http.Handler) {
		cluster.ServeHTTP(httptest.NewRecorder(), request) // The write is made, and its answer lost.
		lost.Store(true)
		panic(http.ErrAbortHandler)
	})
	for sequence := range uint64(3) {
		mustWrite(t, s, sequence+1, int(sequence), "a")
	}
	if r.want(t, "0:a 1:a 2:a"); !lost.Load() {
		t.Error("the other node was never asked")
	}
}

func TestAWalkThatLosesItsScrollMissesNoKey(t *testing.T) {
	const items = 2*pageSize + 100
	r := newRig(t)
	s := r.begin(t, 1)
	mustWrite(t, s, 1, 0, slices.Repeat([]string{"a"}, items)...)
	var expired atomic.Bool
	r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, cluster http.Handler) {
		if strings.HasSuffix(request.URL.Path, "/scroll") && !expired.Swap(true) {
			searchtest.Refuse(w, http.StatusNotFound, "search_context_missing_exception")
			return
		}
		cluster.ServeHTTP(w, request)
	})
	seen := map[string]bool{}
	var after change.Row
	for more := true; more; {
		var keys []change.Row
		var err error
		keys, more, err = s.Keys(t.Context(), sinktest.Shape, after, 700)
		must(t, err)
		for _, key := range keys {
			seen[string(key)], after = true, bytes.Clone(key)
		}
	}
	if len(seen) != items || !expired.Load() {
		t.Errorf("%d of %d keys", len(seen), items)
	}

	r.Must(t, "PUT", "/"+r.Index("items")+"/_doc/1%20OR%201", "{}", nil)
	if _, _, err := s.Keys(t.Context(), sinktest.Shape, nil, 2*items); err == nil || !strings.Contains(err.Error(), `"1 OR 1"`) {
		t.Errorf("a foreign document: %v", err)
	}
}
