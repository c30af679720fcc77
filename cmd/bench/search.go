package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"golang.org/x/sync/errgroup"

	"syncer/internal/elasticconn"
	"syncer/internal/orders"
	"syncer/internal/searchspec"
	"syncer/internal/testbed"
)

const (
	// searchWorkload is a backlog of new orders, from Kafka to a search index. None of them folds away.
	searchWorkload = "search"
	searchGoal     = 1.5
	// searchOrders bounds the backlog, which the brokers keep in this process's memory.
	searchOrders = 200_000
)

// searching is a node with one pipeline into Kafka, and a paused one out of it for each run.
type searching struct {
	*rig
	search *testbed.Search
	node   *node
	table  testbed.Table
	prefix string
	orders int64
}

// measureSearch times syncer against the bare client sending the very documents that
// syncer has written, made ready beforehand.
func measureSearch(ctx context.Context, r *rig) (err error) {
	s := &searching{rig: r, table: r.book.Table, prefix: fmt.Sprintf("syncer-bench-%d-", os.Getpid()), orders: min(r.rows, searchOrders)}
	s.table.Database = "market"
	if s.search, err = testbed.StartSearch(ctx, testbed.SearchOptions{Tuned: true}); err != nil {
		return err
	}
	defer s.search.Stop()
	defer func() { _ = s.search.Drop(context.WithoutCancel(ctx), s.prefix) }()
	kafka, err := testbed.StartKafka()
	if err != nil {
		return err
	}
	defer kafka.Close()
	if s.node, err = r.newNode(ctx, s.file(kafka)); err != nil {
		return err
	}
	defer s.node.Close()
	if err := s.prepare(ctx); err != nil {
		return err
	}

	results := newDuel(s.orders)
	for run := range 1 + r.repeats {
		floor, own, err := s.race(ctx, run)
		if err != nil {
			return err
		}
		if run > 0 { // The first only warms the server up.
			results.add(searchWorkload, floor, own)
		}
	}
	s.node.stop()
	r.report.race(searchWorkload, "rows", searchGoal, results.both())
	return nil
}

func searchPipeline(run int) string { return fmt.Sprintf("search%d", run) }

func (s *searching) runPrefix(run int) string { return fmt.Sprintf("%s%d-", s.prefix, run) }

func (s *searching) file(kafka *testbed.Kafka) string {
	stores := fmt.Sprintf("stores:\n  shop: {mysql: [%q]}\n  events: {kafka: [%s]}\n", s.source.DSN(s.table.Database), strings.Join(kafka.ListenAddrs(), ", "))
	pipelines := "pipelines:\n  publish: {from: shop, to: events, tables: [orders]}\n"
	for run := range 1 + s.repeats {
		stores += fmt.Sprintf("  %s: %s\n", searchPipeline(run), s.search.AsStore(s.runPrefix(run)))
		pipelines += fmt.Sprintf("  %s: {from: events, to: %[1]s, tables: [orders]}\n", searchPipeline(run))
	}
	return stores + pipelines
}

func (s *searching) prepare(ctx context.Context) error {
	if err := s.restoreSource(ctx, s.loadedSource()); err != nil {
		return err
	}
	s.sourceState = ""
	if err := (orders.Book{Table: s.table}).Load(ctx); err != nil {
		return err
	}
	s.node.Env = s.profileEnv(searchWorkload)
	err := s.node.start(ctx, "publish")
	for run := 0; run <= s.repeats && err == nil; run++ {
		if err = s.node.catchUp(ctx, searchPipeline(run)); err == nil {
			err = s.node.verb(ctx, "pause", searchPipeline(run))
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
	return s.node.verb(ctx, "wait", "publish")
}

// race runs both contenders until searches see every order, each into an empty index.
func (s *searching) race(ctx context.Context, run int) (floor, own sample, err error) {
	pipeline, index := searchPipeline(run), s.runPrefix(run)+"orders"
	own, err = s.trial(ctx, index, func(ctx context.Context) (testbed.Usage, error) {
		since := meter(s.node.PID())
		err := errors.Join(s.node.verb(ctx, "resume", pipeline), s.node.verb(ctx, "wait", pipeline))
		return since(), err
	})
	if err = errors.Join(err, s.node.verb(ctx, "pause", pipeline)); err != nil {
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

func (s *searching) trial(ctx context.Context, index string, run job) (sample, error) {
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
