package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A trio is three members that move orders to shards under live writes. The
// table beat goes to every target database, and shows when changes flow.
type trio struct {
	from, to shardSet
	app      application
	members  []*member
	links    *links
	beats    int
}

type member struct {
	*syncertest.Node
	id, raft, advertised string
	flags                []string
}

func (m *member) start(t *testing.T) { m.Start(t, m.flags...) }

func (m *member) wipe(t *testing.T) {
	if err := os.RemoveAll(m.DataDir()); err != nil {
		t.Fatal(err)
	}
}

const trioFile = `
stores:
  old: %s
  new: %s
pipelines:
  move: {from: old, to: new, tables: [%s], copy: {rows_per_second: %d}}
`

func (c *trio) file(t *testing.T, tables string, copyRate int) string {
	return syncertest.File(t, trioFile, c.from.store(), c.to.store("beat: {route: broadcast}", "extra: {route: broadcast}"), tables, copyRate)
}

// newTrio loads the source and starts the application, but no member.
func newTrio(t *testing.T, rows int64, copyRate int, seed uint64) *trio {
	c := &trio{from: spread(t, 1, 0), to: spread(t, 4, 1, 1), links: &links{open: map[net.Conn][2]string{}}}
	books := c.from.load(t, rows, seed)
	source := c.from.databases[0]
	asRoot(t, source.Server, fmt.Sprintf("CREATE TABLE `%s`.beat (id INT PRIMARY KEY, n INT); CREATE TABLE `%[1]s`.extra SELECT 7 AS id;"+
		"ALTER TABLE `%[1]s`.extra ADD PRIMARY KEY (id)", source.Name))
	c.app = startApplication(t, books, 200)
	file := c.file(t, "beat, orders", copyRate)
	var peers []string
	for _, id := range []string{"a", "b", "c"} {
		m := &member{Node: syncertest.NewNode(t, file), id: id, raft: freeAddr(t)}
		m.advertised = c.links.front(t, id, m.raft)
		c.members, peers = append(c.members, m), append(peers, id+"="+m.advertised)
	}
	for _, m := range c.members {
		m.flags = []string{"--node", m.id, "--raft", m.raft, "--peers", strings.Join(peers, ",")}
	}
	return c
}

// startTrio returns once the copy is done and all three vote.
func startTrio(t *testing.T) *trio {
	c := newTrio(t, 2000, 0, 1)
	c.startAll(t)
	c.whole(t).Wait(t, "move")
	return c
}

func freeAddr(t *testing.T) string {
	address, err := testbed.FreeAddr(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func (c *trio) startAll(t *testing.T) {
	for _, m := range c.members {
		m.start(t)
	}
}

func (c *trio) others(than *member) (others []*member) {
	for _, m := range c.members {
		if m != than {
			others = append(others, m)
		}
	}
	return others
}

func httpGet(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return body, err
}

func getJSON[T any](ctx context.Context, url string) (value T, err error) {
	body, err := httpGet(ctx, url)
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}

type clusterView struct {
	Leader, File, Error string
	Nodes               []struct {
		ID, File         string
		Voter, Reachable bool
	}
}

// agree returns the leader once the given members are ready, name the same one
// among them, and see each other as the reachable voters.
func agree(t *testing.T, members ...*member) (leader *member) {
	t.Helper()
	mysqltest.Eventually(t, "the members to agree", func() error {
		leader = nil
		for _, m := range members {
			select {
			case <-m.Done():
				t.Fatalf("member %s ended: %s", m.id, m.Process.Wait())
			default:
			}
			if _, err := httpGet(t.Context(), m.URL()+"/readyz"); err != nil {
				return err
			}
			view, err := getJSON[clusterView](t.Context(), m.URL()+"/v1/cluster")
			if err != nil {
				return err
			}
			present := 0
			for _, n := range view.Nodes {
				for _, other := range members {
					if n.ID == other.id && n.Voter && n.Reachable {
						present++
					}
					if leader == nil && other.id == view.Leader {
						leader = other
					}
				}
			}
			if leader == nil || view.Leader != leader.id || present != len(members) {
				return fmt.Errorf("%s sees %+v", m.id, view)
			}
		}
		return nil
	})
	return leader
}

func (c *trio) whole(t *testing.T) *member {
	t.Helper()
	return agree(t, c.members...)
}

// inTarget selects one number on the target's server. %[1]s and %[2]s are the databases.
func (c *trio) inTarget(t *testing.T, query string) (n int64, err error) {
	query = fmt.Sprintf(query, c.to.databases[0].Name, c.to.databases[1].Name)
	return n, c.to.databases[0].Server.Admin().QueryRowContext(t.Context(), query).Scan(&n)
}

// awaitInTarget polls briskly, since its callers measure time.
func (c *trio) awaitInTarget(t *testing.T, query string, least int64) int64 {
	t.Helper()
	for deadline := time.Now().Add(mysqltest.Patience); ; time.Sleep(5 * time.Millisecond) {
		n, err := c.inTarget(t, query)
		if err == nil && n >= least {
			return n
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s gives %d, %v; want at least %d", query, n, err, least)
		}
	}
}

// awaitEpoch returns the epoch of the lanes once both have one above the given.
func (c *trio) awaitEpoch(t *testing.T, above int64) int64 {
	t.Helper()
	return c.awaitInTarget(t, "SELECT MIN(epoch) FROM _syncer.lanes WHERE db IN ('%s', '%s')", above+1)
}

// awaitFlow commits a change and waits for it in both target databases.
func (c *trio) awaitFlow(t *testing.T) {
	t.Helper()
	c.beats++
	source := c.from.databases[0]
	asRoot(t, source.Server, fmt.Sprintf("REPLACE INTO `%s`.beat VALUES (1, %d)", source.Name, c.beats))
	c.awaitInTarget(t, "SELECT LEAST(a.n, b.n) FROM `%s`.beat a, `%s`.beat b", int64(c.beats))
}

// awaitHangUp waits until the server is done with the present epoch's
// connections, and so with any commit that they had already sent.
func (c *trio) awaitHangUp(t *testing.T) {
	t.Helper()
	c.awaitInTarget(t, "SELECT COUNT(*)=0 FROM performance_schema.metadata_locks JOIN _syncer.lanes "+
		"ON object_name LIKE CONCAT('syncer.lane.%%.', epoch) WHERE db IN ('%s', '%s')", 1)
}

// targetDigest changes with every transaction in the target.
func (c *trio) targetDigest(t *testing.T) string {
	t.Helper()
	commits, err := c.inTarget(t, "SELECT SUM(commit_number) FROM _syncer.lanes WHERE db IN ('%s', '%s')")
	digest := fmt.Sprint(commits)
	for _, table := range c.to.tables() {
		var name, sum string
		err = errors.Join(err, table.Server.Admin().QueryRowContext(t.Context(), "CHECKSUM TABLE "+table.String()).Scan(&name, &sum))
		digest += " " + sum
	}
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

// wantEveryRow ends the application and compares.
func (c *trio) wantEveryRow(t *testing.T, through *member) {
	t.Helper()
	c.app.awaitKeyChanges(t)
	c.app.stop(t)
	through.Wait(t, "move")
	mysqltest.WantEqual(t, c.to.holds(c.from))
}

// metric adds up the samples of a node's series whose name and labels start with prefix.
func metric(t *testing.T, n *syncertest.Node, prefix string) (sum float64) {
	t.Helper()
	text, err := httpGet(t.Context(), n.URL()+"/metrics")
	if err != nil {
		t.Fatal(err)
	}
	found := false
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, prefix) {
			var value float64
			if _, err := fmt.Sscan(line[strings.LastIndex(line, " "):], &value); err != nil {
				t.Fatal(err)
			}
			sum, found = sum+value, true
		}
	}
	if !found {
		t.Fatalf("no metric %s in:\n%s", prefix, text)
	}
	return sum
}
