package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/searchtest"
	"syncer/internal/testbed/syncertest"
)

// searchFile describes the pipeline "search", with more of its settings after the tables.
func searchFile(t *testing.T, from, to, tablesAndMore string) string {
	return syncertest.File(t, "stores:\n  shop: %s\n  search: %s\npipelines:\n  search: {from: shop, to: search, tables: %s}\n", from, to, tablesAndMore)
}

// wantIndexed waits for the pipeline, and compares what searches then see with the origin.
func wantIndexed(t *testing.T, node *syncertest.Node, comparison testbed.IndexComparison) {
	t.Helper()
	node.Wait(t, "search")
	if rows, err := comparison.Check(t.Context()); err != nil || rows == 0 {
		t.Fatalf("%d rows: %v", rows, err)
	}
}

func indexedOrders(from shardSet, c searchtest.Cluster) testbed.IndexComparison {
	return orders.Indexed(from.tables(), c.SearchClient, c.Index("orders"))
}

// onlyIndex returns the one index that a table has.
func onlyIndex(t *testing.T, c searchtest.Cluster, table string) string {
	t.Helper()
	names, err := c.Indexes(t.Context(), c.Index(table)+"*")
	if err != nil || len(names) != 1 {
		t.Fatalf("the indexes are %v: %v", names, err)
	}
	return names[0]
}

func TestSearchOutlastsKillsOutagesAndMovingRows(t *testing.T) {
	for _, from := range []string{"new", "events"} {
		t.Run("from "+from, func(t *testing.T) {
			t.Parallel()
			seed, cluster := crashSeed(t), searchtest.Shared(t)
			random, proxy := rand.New(rand.NewPCG(seed, 0)), cluster.Proxy(t, false)
			f := newFanout(t, spread(t, 2, 0, 1), kafkatest.Any(t))
			f.stores, f.pipelines = "search: "+proxy.Store(), "search: {from: "+from+", to: search, tables: [orders], copy: {rows_per_second: 2000}}"
			app := startApplication(t, f.origin.load(t, 3000, seed), 100)
			stopTravel := f.travel(t, seed)
			node := syncertest.NewNode(t, f.file(t))
			for kill := range 4 {
				node.Start(t)
				node.Await(t, "search", "rows to flow", func(s testbed.PipelineStatus) bool {
					return s.State == "streaming" || s.State == "copying" && kill < 2
				})
				time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
				node.Kill()
			}

			node.Start(t)
			node.Wait(t, "search")
			proxy.Down()
			if lag := node.AwaitState(t, "search", "retrying").Lag; lag != nil && *lag == 0 {
				t.Error("there is no lag during an outage")
			}
			app.awaitKeyChanges(t)
			stopTravel()
			proxy.Restore()
			node.Wait(t, "search")
			node.Run(t, "verify", "search").Want(t, 0)
			app.stop(t)
			wantIndexed(t, node, indexedOrders(f.origin, cluster))
			onlyIndex(t, cluster, "orders")
		})
	}
}

func TestSearchIgnoresWhatAThawedLeaderHadInFlight(t *testing.T) {
	t.Parallel()
	c, cluster := newTrio(t, 500, 0, 1), searchtest.Shared(t)
	proxy := cluster.Proxy(t, false)
	for _, m := range c.members {
		m.File = searchFile(t, c.from.store(), proxy.Store(), "[orders]")
	}
	c.startAll(t)
	old := c.whole(t)
	c.app.stop(t)
	old.Wait(t, "search")

	// The leader freezes with every order in a request, which arrives after its successor's.
	var first sync.Once
	caught, release, landed := make(chan struct{}), make(chan struct{}), make(chan struct{})
	letGo := sync.OnceFunc(func() { close(release) })
	t.Cleanup(letGo)
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		var held bool
		if strings.HasSuffix(r.URL.Path, "/_bulk") {
			first.Do(func() { held = true })
		}
		if held {
			// A leader that froze in mid-request would never send the rest.
			body, err := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); err != nil {
				t.Error(err)
			}
			close(caught)
			<-release
			defer close(landed)
		}
		cluster.ServeHTTP(w, r)
	})
	origin := c.from.databases[0]
	origin.Exec(t, "UPDATE orders SET address = 'stale'")
	<-caught
	old.Signal(syscall.SIGSTOP)
	origin.Exec(t, "UPDATE orders SET address = 'fresh'", "DELETE FROM orders WHERE id % 2 = 0")
	wantIndexed(t, agree(t, c.others(old)...).Node, indexedOrders(c.from, cluster))
	letGo()
	<-landed
	old.Signal(syscall.SIGCONT)
	wantIndexed(t, c.whole(t).Node, indexedOrders(c.from, cluster))
}

func TestSearchFollowsACutoverAndARollback(t *testing.T) {
	t.Parallel()
	c, cluster := newCrossing(t, spread(t, 1, 0), spread(t, 4, 1, 1), eagerly), searchtest.Shared(t)
	f := newFanout(t, c.sides[newSide], kafkatest.Any(t))
	f.stores = "old: " + c.sides[oldSide].store() + "\n  search: " + cluster.Store()
	f.pipelines = "move: {from: old, to: new, tables: [orders], " + eagerly + "}\n  search: {from: events, to: search, tables: [orders]}"
	f.start(t)
	c.node = f.node
	c.openShop(t)
	c.switchTo(t, newSide)
	c.switchTo(t, oldSide)
	c.wantEverything(t)
	wantIndexed(t, c.node, indexedOrders(c.sides[oldSide], cluster))
}

func TestSearchIsVerifiedRepairedAndRebuilt(t *testing.T) {
	t.Parallel()
	from, cluster := spread(t, 1, 0), searchtest.Shared(t)
	from.load(t, 600, 1)
	origin, alias, equal := from.databases[0], "/"+cluster.Index("orders"), indexedOrders(from, cluster)
	node := syncertest.Start(t, searchFile(t, from.store(), cluster.Store(), "[orders]"))
	wantIndexed(t, node, equal)
	node.Run(t, "verify", "search").Want(t, 0)

	cluster.Must(t, "DELETE", alias+"/_doc/7", "", nil)
	cluster.Must(t, "PUT", alias+"/_doc/9000", `{"id": 9000}`, nil)
	for range 3 {
		cluster.Must(t, "POST", alias+"/_update/8", `{"doc": {"amount": "1000.01"}, "detect_noop": false}`, nil)
	}
	wantMentions(t, node.Run(t, "verify", "search").Want(t, 1).Stdout, "id=7", "id=8", "amount", "id=9000")
	node.Run(t, "verify", "search", "--repair").Want(t, 0)
	wantIndexed(t, node, equal)

	// While a new index is built, searches see the old one, whole and up to date.
	before := onlyIndex(t, cluster, "orders")
	node.Run(t, "rate", "search", "1").Want(t, 0)
	node.Run(t, "recopy", "search").Want(t, 0)
	node.AwaitState(t, "search", "copying")
	origin.Exec(t, "UPDATE orders SET status = 9 WHERE id > 590", "DELETE FROM orders WHERE id = 1")
	node.Kill()
	node.Start(t)
	mysqltest.Eventually(t, "the old index to follow", func() error { _, err := equal.Check(t.Context()); return err })
	if live, _ := cluster.Indexes(t.Context(), cluster.Index("orders")); fmt.Sprint(live) != "["+before+"]" {
		t.Errorf("during the copy the alias leads to %v", live)
	}
	node.Run(t, "rate", "search", "unlimited").Want(t, 0)

	for _, loss := range []func(){
		func() {},
		func() { cluster.Must(t, "DELETE", "/"+before, "", nil) },
		func() { node.Kill(); _ = os.RemoveAll(node.DataDir()) },
		func() {
			node.Kill()
			_ = os.RemoveAll(node.DataDir())
			cluster.Must(t, "DELETE", "/"+cluster.Index("state"), "", nil)
		},
	} {
		loss()
		origin.Exec(t, "DELETE FROM orders ORDER BY id LIMIT 1", "UPDATE orders SET status = status + 1 WHERE id > 590")
		select {
		case <-node.Done():
			node.Start(t)
		default:
		}
		wantIndexed(t, node, equal)
		now := onlyIndex(t, cluster, "orders")
		if now == before {
			t.Fatalf("the index is still %s", now)
		}
		before = now
	}
}

func TestSearchOverTLSWithAPasswordOrAnAPIKey(t *testing.T) {
	t.Parallel()
	from, cluster := spread(t, 1, 0), searchtest.Shared(t)
	from.load(t, 10, 1)
	proxy := cluster.Proxy(t, true)
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		user, password, _ := r.BasicAuth()
		if user+" "+password != "app right:pass" && !strings.EqualFold(r.Header.Get("Authorization"), "ApiKey a2V5") {
			searchtest.Refuse(w, http.StatusUnauthorized, "security_exception")
			return
		}
		cluster.ServeHTTP(w, r)
	})
	trusting := fmt.Sprintf("tls: {ca: %q}, ", proxy.CA)
	file := func(settings string) string { return searchFile(t, from.store(), proxy.Store(settings), "[orders]") }
	for settings, want := range map[string]string{
		"api_key: a2V5": "tls: {ca: FILE}",
		trusting + "user: app, password: hunter2": "the right user and password",
		trusting + "api_key: hunter2":             "401",
	} {
		result := syncertest.Run(t, "check", file(settings)).Want(t, 1)
		if wantMentions(t, result.Stdout, want); strings.Contains(result.String(), "hunter2") {
			t.Errorf("the secret shows: %s", result)
		}
	}
	for _, settings := range []string{`user: app, password: "right:pass"`, "api_key: a2V5"} {
		from.databases[0].Exec(t, "UPDATE orders SET status = status + 1")
		syncertest.NewNode(t, file(trusting+settings)).Once(t).Want(t, 0)
		if _, err := indexedOrders(from, cluster).Check(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFanOutDemoShowsAListAndASearch(t *testing.T) {
	cluster := searchtest.Shared(t)
	t.Setenv("SYNCER_TEST_ELASTICSEARCH", cluster.URL) // It need not start a second one.
	wantMentions(t, syncertest.Run(t, "demo", "--fan-out", "--rows", "500").Want(t, 0).Stdout,
		"order 7000000001: buyer 41, status 0, 250.00", "order 7000000001: seller 9002", "on their seller's shard and in the search index")
}
