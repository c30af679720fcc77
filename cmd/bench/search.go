package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"golang.org/x/sync/errgroup"

	"syncer/internal/elasticconn"
	"syncer/internal/orders"
	"syncer/internal/searchspec"
	"syncer/internal/testbed"
)

// searchWorkload is a backlog of new orders, from Kafka to a search index. None of them folds away.
var searchWorkload = workload{name: "search", goal: 1.5}

// searchOrders bounds the backlog, which the brokers keep in this process's memory.
const searchOrders = 200_000

// searching is a node with one pipeline into Kafka, and a paused one out of it for each run.
type searching struct {
	*rig
	search *testbed.Search
	node   *testbed.Node
	table  testbed.Table
	prefix string
	orders int64
}

// measureSearch times syncer against the bare client sending the very documents that
// syncer has written, made ready beforehand. It returns the floor's result first.
func (r *rig) measureSearch(ctx context.Context) (results []result, err error) {
	s := &searching{rig: r, table: r.book.Table, prefix: fmt.Sprintf("syncer-bench-%d-", os.Getpid()), orders: min(r.rows, searchOrders)}
	s.table.Database = "market"
	if s.search, err = testbed.StartSearch(ctx, testbed.SearchOptions{Tuned: true}); err != nil {
		return nil, err
	}
	defer s.search.Stop()
	defer func() { _ = s.search.Drop(context.WithoutCancel(ctx), s.prefix) }()
	kafka, err := testbed.StartKafka()
	if err != nil {
		return nil, err
	}
	defer kafka.Close()
	if s.node, err = testbed.NewNode(ctx, r.syncer); err != nil {
		return nil, err
	}
	defer s.node.Close()
	if err := s.prepare(ctx, kafka); err != nil {
		return nil, fmt.Errorf("%w\nsyncer printed:\n%s", err, s.node.Log())
	}

	results = []result{{name: "floor", units: s.orders}, {name: "syncer", units: s.orders}}
	for run := range 1 + r.repeats {
		floor, own, err := s.race(ctx, run)
		if err != nil {
			return nil, err
		}
		log.Printf("%s: syncer took %.2f s, and the floor %.2f s", searchWorkload.name, own.elapsed.Seconds(), floor.elapsed.Seconds())
		if run > 0 { // The first only warms the server up.
			results[0].samples, results[1].samples = append(results[0].samples, floor), append(results[1].samples, own)
		}
	}
	s.node.Signal(syscall.SIGTERM) // A clean exit writes the profile.
	s.node.Wait()
	return results, nil
}

func searchPipeline(run int) string { return fmt.Sprintf("search%d", run) }

func (s *searching) runPrefix(run int) string { return fmt.Sprintf("%s%d-", s.prefix, run) }

func (s *searching) verb(ctx context.Context, args ...string) error {
	if printed, err := s.node.Command(ctx, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("syncer %s: %w: %s", strings.Join(args, " "), err, printed)
	}
	return nil
}

func (s *searching) prepare(ctx context.Context, kafka *testbed.Kafka) error {
	if err := s.restoreSource(ctx, s.loadedSource()); err != nil {
		return err
	}
	s.sourceState = ""
	if err := (orders.Book{Table: s.table}).Load(ctx); err != nil {
		return err
	}
	stores := fmt.Sprintf("stores:\n  shop: {mysql: [%q]}\n  events: {kafka: [%s]}\n", s.source.DSN(s.table.Database), strings.Join(kafka.ListenAddrs(), ", "))
	pipelines := "pipelines:\n  publish: {from: shop, to: events, tables: [orders]}\n"
	for run := range 1 + s.repeats {
		stores += fmt.Sprintf("  %s: %s\n", searchPipeline(run), s.search.AsStore(s.runPrefix(run)))
		pipelines += fmt.Sprintf("  %s: {from: events, to: %[1]s, tables: [orders]}\n", searchPipeline(run))
	}
	file := s.path("search.yaml")
	s.node.Env = s.profileEnv(searchWorkload.name)
	err := os.WriteFile(file, []byte(stores+pipelines), 0o600)
	if err == nil {
		err = s.node.Launch(file)
	}
	for run := 0; run <= s.repeats && err == nil; run++ {
		if err = s.node.CatchUp(ctx, searchPipeline(run)); err == nil {
			err = s.verb(ctx, "pause", searchPipeline(run))
		}
	}
	const perTransaction = 100
	for n := int64(0); n < s.orders && err == nil; n += perTransaction {
		_, err = s.source.Admin().ExecContext(ctx, fmt.Sprintf("INSERT INTO %s SELECT * FROM %s WHERE id > %d AND id <= %d",
			s.table, s.book.Table, n, min(n+perTransaction, s.orders)))
	}
	if err != nil {
		return err
	}
	return s.verb(ctx, "wait", "publish")
}

// race runs both contenders until searches see every order, each into an empty index.
func (s *searching) race(ctx context.Context, run int) (floor, own sample, err error) {
	pipeline, index := searchPipeline(run), s.runPrefix(run)+"orders"
	own, err = s.trial(ctx, index, func(ctx context.Context) (testbed.Usage, error) {
		since := meter(s.node.PID())
		err := errors.Join(s.verb(ctx, "resume", pipeline), s.verb(ctx, "wait", pipeline))
		return since(), err
	})
	if err = errors.Join(err, s.verb(ctx, "pause", pipeline)); err != nil {
		return floor, own, err
	}
	bodies, mappings, err := s.readyMade(ctx, index)
	if err = errors.Join(err, s.search.Drop(ctx, index)); err == nil {
		err = s.search.Call(ctx, "PUT", "/"+index, fmt.Sprintf(`{"mappings": %s}`, mappings), nil)
	}
	if err != nil {
		return floor, own, err
	}
	floor, err = s.trial(ctx, index, func(ctx context.Context) (testbed.Usage, error) { return testbed.Usage{}, s.send(ctx, index, bodies) })
	return floor, own, errors.Join(err, s.search.Drop(ctx, index))
}

func (s *searching) trial(ctx context.Context, index string, run func(context.Context) (testbed.Usage, error)) (sample, error) {
	since := meter(s.search.PID())
	taken, err := s.timed(ctx, run)
	if taken.target = since(); err != nil {
		return taken, err
	}
	if _, err := orders.Indexed([]testbed.Table{s.table}, s.search.SearchClient, index).Check(ctx); err != nil {
		return taken, fmt.Errorf("the rows are wrong: %w", err)
	}
	return taken, nil
}

// readyMade returns an index's documents as bulk requests of the size that syncer sends, and its mappings.
func (s *searching) readyMade(ctx context.Context, index string) (bodies [][]byte, mappings json.RawMessage, err error) {
	var described map[string]struct{ Mappings json.RawMessage }
	if err := s.search.Call(ctx, "GET", "/"+index+"/_mapping", "", &described); err != nil {
		return nil, nil, err
	}
	for _, only := range described {
		mappings = only.Mappings
	}
	err = s.search.Each(ctx, index, func(hit testbed.Hit) error {
		if len(bodies) == 0 || len(bodies[len(bodies)-1]) >= 1<<20 {
			bodies = append(bodies, nil)
		}
		last := &bodies[len(bodies)-1]
		*last = fmt.Appendf(*last, `{"index":{"_id":%q,"version":1099511627777,"version_type":"external_gte"}}`+"\n%s\n", hit.ID, hit.Source)
		return nil
	})
	return bodies, mappings, err
}

// send has as many requests in flight as syncer, and looks at no item.
func (s *searching) send(ctx context.Context, index string, bodies [][]byte) error {
	address, err := url.Parse(s.search.URL)
	if err != nil {
		return err
	}
	client, err := elasticconn.Open(searchspec.Cluster{URLs: []*url.URL{address}})
	if err != nil {
		return err
	}
	defer client.Close()
	var sending errgroup.Group
	sending.SetLimit(4)
	for _, body := range bodies {
		sending.Go(func() error {
			return client.Do(ctx, esapi.BulkRequest{Index: index, Body: bytes.NewReader(body), FilterPath: []string{"errors"}}, nil)
		})
	}
	return errors.Join(sending.Wait(), client.Do(ctx, esapi.IndicesRefreshRequest{Index: []string{index}}, nil))
}
