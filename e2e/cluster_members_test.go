package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// A memberSet is the members a, b and c of a cluster, and the links between them.
type memberSet struct {
	members []*member
	links   *links
}

// newMemberSet starts no member. Each gets the flags besides those of the cluster.
func newMemberSet(t *testing.T, file string, flags ...string) memberSet {
	c := memberSet{links: &links{open: map[net.Conn][2]string{}}}
	var peers []string
	for _, id := range []string{"a", "b", "c"} {
		m := &member{Node: syncertest.NewNode(t, file), id: id, raft: freeAddr(t)}
		m.advertised = c.links.front(t, id, m.raft)
		c.members, peers = append(c.members, m), append(peers, id+"="+m.advertised)
	}
	for _, m := range c.members {
		m.flags = append([]string{"--node", m.id, "--raft", m.raft, "--peers", strings.Join(peers, ",")}, flags...)
	}
	return c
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

func freeAddr(t *testing.T) string {
	address, err := testbed.FreeAddr(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func (c memberSet) startAll(t *testing.T) {
	for _, m := range c.members {
		m.start(t)
	}
}

func (c memberSet) others(than *member) (others []*member) {
	for _, m := range c.members {
		if m != than {
			others = append(others, m)
		}
	}
	return others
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

func (c memberSet) whole(t *testing.T) *member {
	t.Helper()
	return agree(t, c.members...)
}
