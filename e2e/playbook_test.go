package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	service "syncer/examples/orders"
	"syncer/examples/orders/customers"
	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
	"syncer/shardkit"
)

// regulars is how many buyers have orders from before the service.
const regulars = 200

// A playbook is the example's own file and schema, with two instances of its service.
// The first follows the cluster. The second cannot reach it, and has only the fences.
type playbook struct {
	old       *mysqltest.DB
	shards    [2]*mysqltest.DB
	kafka     *kafkatest.Cluster
	node      *syncertest.Node
	kits      [2]*shardkit.Kit
	services  [2]*service.Service
	addresses []string
	crowd     *customers.Crowd
}

func newPlaybook(t *testing.T, readSettings string) *playbook {
	p := &playbook{old: mysqltest.NewDB(t, mysqltest.Shared(t, 0)), kafka: kafkatest.Own(t),
		shards: [2]*mysqltest.DB{mysqltest.AbsentDB(t, mysqltest.Shared(t, 1)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))}}
	p.old.Exec(t, service.Schema, fmt.Sprintf("INSERT INTO orders WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 1000)"+
		" SELECT i, i %% %d, 100, 1, i, 'an old address', '2024-01-01', '2024-01-01' FROM n", regulars))
	example, err := os.ReadFile("../examples/orders/pipelines.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.NewReplacer("${OLD_DSN}", p.old.DSN, "${SHARD0_DSN}", p.shards[0].DSN, "${SHARD1_DSN}", p.shards[1].DSN, "${KAFKA}", p.kafka.Brokers[0],
		"dual_write: true", "dual_write: true\n    cutover: {steady_for: 0s, max_pause: 20s}\n    reads: "+readSettings).Replace(string(example))
	p.node = syncertest.NewNode(t, syncertest.File(t, "%s", text))

	log, idsDB := slog.New(slog.NewTextHandler(t.Output(), nil)), mysqltest.NewDB(t, mysqltest.Shared(t, 0))
	for i, servers := range [][]string{{p.node.URL()}, nil} {
		p.kits[i], err = shardkit.Open(t.Context(), shardkit.Options{File: p.node.File, Pipeline: "reshard", Servers: servers,
			Patience: mysqltest.Patience, DualWriteInline: i == 1, Log: log.With("instance", i)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.kits[i].Close)
		if p.services[i], err = service.New(t.Context(), p.kits[i], idsDB.DB); err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(p.services[i].Handler(log))
		t.Cleanup(func() { server.Close(); _ = p.services[i].Close(context.Background()) })
		p.addresses = append(p.addresses, server.URL)
	}
	return p
}

func (p *playbook) run(t *testing.T, code int, verb string, args ...string) syncertest.Result {
	t.Helper()
	return p.node.Run(t, append([]string{verb, "reshard"}, args...)...).Want(t, code)
}

func (p *playbook) sell(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	defer cancel()
	if err := p.crowd.Await(ctx, 15); err != nil {
		t.Fatal(err)
	}
}

type readsJSON struct {
	Percent, Served, Compared, Different int
	Reason                               string
	Withheld                             []string
	Failed                               int `json:"failed_dual_writes"`
}

func (p *playbook) awaitReads(t *testing.T, what string, accept func(readsJSON) bool) (state readsJSON) {
	t.Helper()
	mysqltest.Eventually(t, what, func() (err error) {
		if state, err = getJSON[readsJSON](t.Context(), p.node.URL()+"/v1/pipelines/reshard/reads"); err == nil && !accept(state) {
			err = fmt.Errorf("%+v", state)
		}
		return err
	})
	return state
}

func (p *playbook) status(t *testing.T) (status crossingStatus) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.run(t, 0, "status", "--json").Stdout), &status); err != nil {
		t.Fatal(err)
	}
	return status
}

func (p *playbook) switchTo(t *testing.T, store string) {
	t.Helper()
	p.crowd.Requests()
	p.run(t, 0, "switch", "--to", store)
	p.sell(t)
	_, slowest := p.crowd.Requests()
	t.Logf("switch to %s: the slowest request took %s", store, slowest)
	mysqltest.Eventually(t, "both instances to follow", func() error {
		if a, b := p.kits[0].Status(), p.kits[1].Status(); a != b || a != (shardkit.Status{WritesTo: store}) {
			return fmt.Errorf("%+v and %+v", a, b)
		}
		return nil
	})
}

func (p *playbook) tables(name string) (tables []testbed.Table) {
	for shard := range 4 {
		tables = append(tables, p.shards[shard/2].Table(fmt.Sprintf("%s_%d", name, shard)))
	}
	return tables
}

func TestExampleServiceRunsThroughThePlaybook(t *testing.T) {
	p := newPlaybook(t, "{ladder: {1: 0s, 10: 0s, 50: 0s, 100: 1h}, shadow_percent: 50, min_comparisons: 10, max_slower_percent: 100000000}")
	ctx, stopConsuming := context.WithCancel(t.Context())
	var consumer sync.WaitGroup
	defer consumer.Wait()
	defer stopConsuming()
	consumer.Go(func() { p.services[0].Consume(ctx, p.kafka.Brokers, "shop.outbox", slog.New(slog.DiscardHandler)) })
	p.crowd = customers.Start(t.Context(), customers.Options{Servers: p.addresses, Customers: 3, Pause: 20 * time.Millisecond, Regulars: regulars})
	defer func() { _ = p.crowd.Stop() }()

	p.sell(t) // The dual writes fail, since there are no shards yet.
	p.node.Start(t)
	p.node.Wait(t, "reshard")
	p.awaitReads(t, "failed dual writes to be reported", func(r readsJSON) bool { return r.Failed > 0 })
	wantMentions(t, p.run(t, 1, "reads", "next").Stderr, "gate verified")
	p.run(t, 0, "arm")
	p.sell(t)
	p.run(t, 0, "verify")
	p.run(t, 0, "verify")
	armed := p.status(t).Cutover // Until all triggers were there, dual writes looked like any other.

	p.run(t, 0, "reads", "auto", "--allow", "7")
	p.awaitReads(t, "the top of the ladder", func(r readsJSON) bool { return r.Percent == 100 && r.Served > 0 && r.Compared > 0 })
	if now := p.status(t).Cutover; now.DualWrites <= armed.DualWrites || now.Strays > armed.Strays {
		t.Errorf("want dual writes and no others on the passive side: %+v, then %+v", armed, now)
	}

	p.switchTo(t, "new")
	wantMentions(t, p.run(t, 1, "reads", "off").Stderr, "syncer switch reshard --to old")
	p.switchTo(t, "old")
	p.run(t, 0, "verify")
	p.run(t, 0, "verify")
	p.switchTo(t, "new")
	p.run(t, 0, "finish", "--yes")
	p.sell(t)
	if err := p.crowd.Stop(); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(p.node.Log(), "Deadlock found") {
		t.Error("a deadlock with a dual write has ended the flow")
	}
	requests, _ := p.crowd.Requests()
	t.Logf("%d requests and %d orders", requests, len(p.crowd.Paid()))

	var tables []customers.Table
	for _, table := range p.tables("orders") {
		tables = append(tables, customers.Table{DB: table.Server.Admin(), Name: table.String()})
	}
	if err := p.crowd.Audit(t.Context(), tables); err != nil {
		t.Error(err)
	}
	if old, err := p.services[1].Get(t.Context(), 999); err != nil || old.Amount != "999.00" {
		t.Errorf("an order without a gene: %+v, %v", old, err)
	}
	p.wantSales(t)

	first := p.crowd.Paid()[0]
	again := fmt.Sprintf(`{"after": {"id": %d, "kind": "paid", "payload": "{\"seller_id\": %d, \"amount\": \"1.00\"}"}}`, first.ID, first.Seller)
	if err := p.services[1].Count(t.Context(), []byte(again)); err != nil {
		t.Error(err)
	}
	p.wantSales(t)
}

// wantSales finds every payment in its seller's total, once.
func (p *playbook) wantSales(t *testing.T) {
	counts, cents := map[int64]int64{}, map[int64]int{}
	for _, o := range p.crowd.Paid() {
		amount, _ := strconv.Atoi(strings.Replace(o.Amount, ".", "", 1))
		counts[o.Seller]++
		cents[o.Seller] += amount
	}
	mysqltest.Eventually(t, "the sellers' totals", func() error {
		for seller, count := range counts {
			want := service.Sales{Orders: count, Amount: fmt.Sprintf("%d.%02d", cents[seller]/100, cents[seller]%100)}
			if got, err := p.services[1].SalesOf(t.Context(), seller); err != nil || got != want {
				return fmt.Errorf("seller %d has %+v, want %+v: %w", seller, got, want, err)
			}
		}
		return nil
	})
}

func TestReadsLeaveATargetThatIsBehindWrongOrBraked(t *testing.T) {
	p := newPlaybook(t, "{exempt_for: 1s, max_silence: 0s, min_comparisons: 1, max_slower_percent: 100000000}")
	p.node.Start(t)
	p.node.Wait(t, "reshard")
	// A change that the pipeline cannot see tells the sides apart.
	p.shards[1].Exec(t, "SET sql_log_bin = 0", "UPDATE orders_3 SET address = 'new'")
	awaitSide := func(what string, user int64, address string) {
		t.Helper()
		mysqltest.Eventually(t, what, func() error {
			if found, err := p.services[0].OfUser(t.Context(), user); err != nil || found[0].Address != address {
				return fmt.Errorf("%+v: %w", found, err)
			}
			return nil
		})
	}
	const source, target = "an old address", "new"
	leap := func(share string, flags ...string) {
		t.Helper()
		p.run(t, 0, "reads", append([]string{share, "--skip-gate", "verified,steady,ladder,hold,shadow", "--shadow", "0"}, flags...)...)
	}
	leap("1", "--allow", "7")
	awaitSide("the allowed buyer to move", 7, target)
	awaitSide("another to stay", 3, source)
	leap("100")
	awaitSide("all to move", 3, target)

	p.run(t, 0, "pause")
	awaitSide("a paused target to be left", 3, source)
	wantMentions(t, p.run(t, 0, "reads").Stdout, "take no reads")
	p.run(t, 0, "resume")
	awaitSide("the target to be read again", 3, target)

	p.run(t, 0, "reads", "--shadow", "100")
	state := p.awaitReads(t, "a step back", func(r readsJSON) bool {
		_, _ = p.services[0].OfUser(t.Context(), 3)
		return r.Percent < 100
	})
	wantMentions(t, state.Reason, "100% failed", "shadow reads differed")

	p.run(t, 0, "reads", "off")
	leap("100")
	awaitSide("all to move again", 3, target)
	p.node.Kill()
	wantMentions(t, p.run(t, 3, "reads", "off").Stderr, "brake FILE")
	awaitSide("the last answer to be kept", 3, target)
	p.run(t, 0, "reads", "brake", p.node.File)
	awaitSide("the brake to work", 3, source)
	p.node.Start(t)
	p.awaitReads(t, "the cluster to hear of the brake", func(r readsJSON) bool { return r.Percent == 0 && strings.Contains(r.Reason, "brake") })
	p.run(t, 0, "reads", "release", p.node.File)
	mysqltest.Eventually(t, "the brake to be lifted", func() error {
		if status := p.kits[0].Status(); status != (shardkit.Status{WritesTo: "old"}) {
			return fmt.Errorf("%+v", status)
		}
		return nil
	})
}
