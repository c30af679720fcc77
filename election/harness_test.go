package election

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"syncer/internal/testbed"
)

// A testMember is a member on a real port and disk, which can be started again.
type testMember struct {
	*Cluster
	config  Config
	leading atomic.Bool
	terms   atomic.Int64
	stop    func() error
	ended   chan struct{}
}

// newMembers prepares members that name each other as peers.
func newMembers(t *testing.T, ids ...string) (members []*testMember) {
	peers := map[string]string{}
	for _, id := range ids {
		address, err := testbed.FreeAddr(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		peers[id] = address
		log := slog.New(slog.NewTextHandler(t.Output(), nil)).With("node", id)
		members = append(members, &testMember{config: Config{ID: id, Dir: t.TempDir(), Listen: address, Peers: peers, File: "one", Log: log}})
	}
	return members
}

func startMembers(t *testing.T, ids ...string) []*testMember {
	members := newMembers(t, ids...)
	start(t, members...)
	awaitLeader(t, members...)
	return members
}

func start(t *testing.T, members ...*testMember) {
	t.Helper()
	for _, m := range members {
		cluster, err := Open(t.Context(), m.config)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(context.Background())
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer cluster.Close()
			err = cluster.Run(ctx, http.NotFoundHandler(), func(term context.Context) {
				m.terms.Add(1)
				m.leading.Store(true)
				<-term.Done()
				m.leading.Store(false)
			})
		}()
		stop := sync.OnceValue(func() error { cancel(); <-ended; return err })
		m.Cluster, m.ended, m.stop = cluster, ended, stop
		t.Cleanup(func() { _ = stop() })
	}
}

func stop(t *testing.T, members ...*testMember) {
	t.Helper()
	for _, m := range members {
		if err := m.stop(); err != nil {
			t.Fatal(err)
		}
	}
}

// replaceDir gives a stopped member a copy of another directory.
func (m *testMember) replaceDir(t *testing.T, from string) {
	m.config.Dir = t.TempDir()
	if err := os.CopyFS(m.config.Dir, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitLeader returns the one that leads, once all of them vote.
func awaitLeader(t *testing.T, members ...*testMember) (leader *testMember) {
	t.Helper()
	eventually(t, "a leader", func() bool {
		leader = nil
		for _, m := range members {
			if m.leading.Load() {
				leader = m
			}
		}
		if leader == nil {
			return false
		}
		r := leader.raft.Load()
		files := leader.votersFiles(t.Context(), r)
		for _, m := range members {
			if files[m.config.ID] == "" || m.Leader().ID != leader.config.ID {
				return false
			}
		}
		return true
	})
	return leader
}

// claim takes an epoch through whichever of the members leads.
func claim(t *testing.T, above uint64, members ...*testMember) (epoch uint64) {
	t.Helper()
	eventually(t, "a claim", func() bool {
		state, err := awaitLeader(t, members...).Apply(t.Context(), &Claim{Pipeline: "p", Above: above})
		if err == nil {
			epoch = state.Epoch
		}
		return err == nil
	})
	return epoch
}

func without(members []*testMember, out *testMember) (rest []*testMember) {
	for _, m := range members {
		if m != out {
			rest = append(rest, m)
		}
	}
	return rest
}
