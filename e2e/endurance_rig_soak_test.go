//go:build soak && linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"syncer/internal/orders"
	"syncer/internal/testbed"
	"syncer/internal/testbed/kafkatest"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/searchtest"
)

// A deployment is the whole topology on three members and four MySQL servers:
//
//	old ⇄ new → events → sellers
//	                   → search
type deployment struct {
	memberSet
	crossing *crossing
	fanout   *fanout
	search   *searchtest.Proxy
	cluster  searchtest.Cluster // behind search
	hosts    []host             // of old, of new's two databases, and of sellers

	// veteran is never killed, and gets the lead back after every fault, so that a leak adds up in it.
	veteran *member
	random  *rand.Rand
	side    int // that takes writes
	schema  int // how many schemaSteps have been taken
	// traveller is the last id that travel has used.
	traveller int64
}

// A host is a server with one database. Only syncer goes through its proxy, and only syncer has the account of that name.
type host struct {
	*mysqltest.DB
	proxy *testbed.Proxy
}

// deploymentPipelines are in an order in which each comes after those that feed it.
var deploymentPipelines = []string{"move", "publish", "by-seller", "search"}

// watchful has the routine passes run often. They repair nothing, which would hide a wrong row.
const watchful = "verify: {recent_every: 20s, recent_within: 30s, sample_every: 30s, repair: false}"

func newHost(t *testing.T) host {
	server := mysqltest.Own(t, testbed.Options{})
	h := host{mysqltest.AbsentDB(t, server), mysqltest.Proxy(t, server)}
	asRoot(t, server, "CREATE USER syncer; GRANT ALL ON *.* TO syncer")
	h.DSN = fmt.Sprintf("syncer@tcp(%s)/%s", h.proxy.Addr(), h.Name)
	return h
}

// startDeployment returns once everything is copied.
func startDeployment(t *testing.T, seed uint64) *deployment {
	d := &deployment{random: rand.New(rand.NewPCG(seed, 0)), cluster: searchtest.Shared(t), traveller: 5_000_000_000}
	for range 4 {
		d.hosts = append(d.hosts, newHost(t))
	}
	old := shardSet{databases: []*mysqltest.DB{d.hosts[0].DB}, shards: 1}
	shards := shardSet{databases: []*mysqltest.DB{d.hosts[1].DB, d.hosts[2].DB}, shards: 4}
	old.load(t, 2000, seed)
	d.search, d.crossing = d.cluster.Proxy(t, false), &crossing{sides: [2]shardSet{old, shards}}
	sellers := d.hosts[3]
	second := mysqltest.AbsentDB(t, sellers.Server)
	second.DSN = strings.TrimSuffix(sellers.DSN, sellers.Name) + second.Name
	d.fanout = &fanout{origin: shards, kafka: kafkatest.Own(t), sellers: [2]*mysqltest.DB{sellers.DB, second},
		table: "drop: [address]", settings: watchful,
		stores: "old: " + old.store() + "\n  search: " + d.search.Store(),
		pipelines: "move: {from: old, to: new, tables: [orders], cutover: {steady_for: 0s, clean_verifies: 0}, " + watchful + "}" +
			"\n  search: {from: events, to: search, tables: [orders], " + watchful + "}"}
	d.memberSet = newMemberSet(t, d.fanout.file(t))
	d.veteran = d.members[0]
	d.veteran.Env = []string{"GOGC=100"} // With the default, garbage would fill the memory limit and hide a leak.
	d.crossing.node, d.fanout.node = d.veteran.Node, d.veteran.Node
	d.startAll(t)
	d.passLead(t, d.veteran)
	d.catchUp(t)
	d.veteran.Run(t, "arm", "move").Want(t, 0)
	return d
}

// passLead returns once all three vote and the member leads.
func (d *deployment) passLead(t *testing.T, to *member) {
	t.Helper()
	mysqltest.Eventually(t, to.id+" to lead", func() error {
		if d.whole(t) == to {
			return nil
		}
		return fmt.Errorf("after a handover with %s", to.Run(t, "cluster", "handover", to.id))
	})
}

func (d *deployment) catchUp(t *testing.T) {
	t.Helper()
	for _, pipeline := range deploymentPipelines {
		d.veteran.Wait(t, pipeline)
	}
}

// travel moves a few orders between buyers and sellers, and so between the shards of
// both stores, until stop is called. Each order ends after some moves, and a new one sets out.
func (d *deployment) travel(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	random, side := rand.New(rand.NewPCG(d.random.Uint64(), 0)), d.side
	// write bears repeating. It begins with an insert, which a closed fence refuses whatever the table holds.
	write := func(id int64, buyer int, then string) {
		for ; t.Context().Err() == nil; side = 1 - side {
			tables := d.crossing.sides[side].tables()
			table := tables[buyer%len(tables)]
			statements := fmt.Sprintf("INSERT INTO %s (id, user_id, seller_id, status, amount, address, created_at, updated_at)"+
				" VALUES (%d, %d, %d, 0, 1, 'on the road', NOW(3), NOW(3)) ON DUPLICATE KEY UPDATE seller_id = %[4]d", table, id, buyer, random.IntN(8))
			if then != "" {
				statements += "; " + fmt.Sprintf(then, table, id)
			}
			if commit(t.Context(), table.Server, statements) == nil {
				return
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
	var traveller sync.WaitGroup
	traveller.Go(func() {
		for ctx.Err() == nil {
			d.traveller++
			for moves := random.IntN(6); moves >= 0; moves-- {
				buyer := random.IntN(1000)
				write(d.traveller, buyer, "")
				time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
				write(d.traveller, buyer, "")
				if moves > 0 || random.IntN(2) == 0 {
					write(d.traveller, buyer, "DELETE FROM %s WHERE id = %d")
				}
			}
		}
	})
	stop = func() { cancel(); traveller.Wait() }
	t.Cleanup(stop)
	return stop
}

func commit(ctx context.Context, server *testbed.MySQL, statements string) error {
	tx, err := server.Admin().BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, statements); err != nil {
		return err
	}
	return tx.Commit()
}

// onWriter runs a statement, in which %s is the table, on every shard of the side that takes writes.
func (d *deployment) onWriter(t *testing.T, format string) {
	t.Helper()
	for _, table := range d.crossing.sides[d.side].tables() {
		asRoot(t, table.Server, fmt.Sprintf(format, table))
	}
}

// wantEveryRow closes the shop, finds all that it was promised on both sides, and compares every store.
func (d *deployment) wantEveryRow(t *testing.T) {
	t.Helper()
	d.crossing.wantEverything(t)
	columns, documents := []string{"created_at", "updated_at"}, indexedOrders(d.fanout.origin, d.cluster)
	if d.schema%len(schemaSteps) > 0 {
		columns, documents.Document = append(columns, "note"), "JSON_SET("+orders.Document+", '$.note', note)"
	}
	d.fanout.wantEqual(t, columns...)
	wantIndexed(t, d.veteran.Node, documents)
	m := d.atRest(t)
	if strays := m.sum(t, "syncer_stray_writes_total"); strays > 0 {
		t.Fatalf("%v writes got past a fence", strays)
	}
	if found := m.sum(t, "syncer_differences_unacknowledged"); found > 0 {
		t.Fatalf("verification has found %v differences", found)
	}
	if t.Failed() {
		t.FailNow()
	}
}

// atRest returns the veteran's metrics from a moment at which it leads and has caught up.
// A busy machine can cost it the lead at any time.
func (d *deployment) atRest(t *testing.T) (m metrics) {
	t.Helper()
	mysqltest.Eventually(t, "the veteran to keep the lead", func() error {
		d.passLead(t, d.veteran)
		d.catchUp(t)
		if m = scrape(t, d.veteran.Node); m.sum(t, "syncer_leader ") == 0 {
			return errors.New("it has lost it")
		}
		return nil
	})
	return m
}
