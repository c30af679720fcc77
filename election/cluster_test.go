package election

import (
	"crypto/tls"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"syncer/internal/credentials"
)

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("want an error with %q, got %v", phrase, err)
	}
}

func (m *testMember) awaitObstacle(t *testing.T, phrase string) {
	t.Helper()
	eventually(t, m.config.ID+" to say "+phrase, func() bool { return strings.Contains(m.Obstacle(), phrase) })
}

func TestLoneMemberKeepsItsStateThroughSnapshotsAndANewName(t *testing.T) {
	t.Parallel()
	m := newMembers(t, "a")[0]
	named := m.config
	m.config.ID, m.config.Listen, m.config.Peers = "local", "", nil
	start(t, m)
	claim(t, 100, m)
	if err := m.raft.Load().Snapshot().Error(); err != nil {
		t.Fatal(err)
	}
	claim(t, 0, m)
	_, err := Open(t.Context(), m.config)
	wantError(t, err, "another syncer is using it")
	stop(t, m)

	m.config = named
	start(t, m)
	if epoch := claim(t, 0, m); epoch != 103 || m.Members()[0].Address != named.Listen {
		t.Errorf("epoch %d, members %+v", epoch, m.Members())
	}
}

// Applications ask followers where to write. Left to Raft, those hear of a commit only after its CommitTimeout.
func TestAChangeIsFollowedByOneEmptyEntry(t *testing.T) {
	t.Parallel()
	members := startMembers(t, "a", "b", "c")
	epoch := claim(t, 100, members...)
	for _, m := range members {
		eventually(t, m.config.ID+" to hold an entry after the claim", func() bool {
			var last raft.Log
			return m.State().Epoch == epoch && m.storage.bolt.GetLog(m.raft.Load().LastIndex(), &last) == nil && last.Type == raft.LogBarrier
		})
	}
	eventually(t, "the log to rest", func() bool {
		r := members[0].raft.Load()
		last := r.LastIndex()
		time.Sleep(4 * beat)
		return r.LastIndex() == last
	})
}

func TestNoClusterIsFoundedWhileAPeerIsSilent(t *testing.T) {
	t.Parallel()
	members := newMembers(t, "a", "b", "c")
	start(t, members[:2]...)
	members[0].awaitObstacle(t, "no answer from c")
	start(t, members[2])
	awaitLeader(t, members...)
}

// Only the leader and one follower hold the claim. If that follower, having
// lost it, helped the other to win, the claim would be given out twice.
func TestMemberThatForgotAnEntryElectsNobody(t *testing.T) {
	for _, kind := range []string{"wiped", "restored"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			members := startMembers(t, "a", "b", "c")
			leader := awaitLeader(t, members...)
			forgetful, behind := without(members, leader)[0], without(members, leader)[1]
			old := t.TempDir()
			if kind == "restored" {
				stop(t, forgetful)
				old = forgetful.config.Dir
				forgetful.replaceDir(t, old)
				start(t, forgetful)
				for range 3 {
					claim(t, 0, members...)
				}
				held := leader.raft.Load().CommitIndex()
				eventually(t, "the peer to note it", func() bool { return behind.storage.whoAmI().Held[forgetful.config.ID] >= held })
			}
			stop(t, behind)
			claimed := claim(t, 100, leader, forgetful)
			stop(t, forgetful, leader)

			forgetful.replaceDir(t, old)
			start(t, behind, forgetful)
			forgetful.awaitObstacle(t, "leader")
			time.Sleep(3 * silence)
			if behind.Leader().ID != "" {
				t.Fatalf("%s was elected", behind.Leader().ID)
			}
			start(t, leader)
			awaitLeader(t, members...)
			stop(t, leader)
			if epoch := claim(t, 0, behind, forgetful); epoch <= claimed {
				t.Errorf("epoch %d after %d", epoch, claimed)
			}
		})
	}
}

func TestWipedFounderCatchesUpFromASnapshotAtANewAddress(t *testing.T) {
	t.Parallel()
	members := startMembers(t, "a", "b", "c")
	founder, rest := members[0], members[1:]
	stop(t, founder)
	claimed := claim(t, 100, rest...)
	r := awaitLeader(t, rest...).raft.Load()
	config := r.ReloadableConfig()
	config.TrailingLogs = 0
	if err := errors.Join(r.ReloadConfig(config), r.Snapshot().Error()); err != nil {
		t.Fatal(err)
	}
	founder.config.Dir, founder.config.Listen = t.TempDir(), "127.0.0.1:0"
	start(t, founder)
	awaitLeader(t, members...)
	if epoch := founder.State().Epoch; epoch != claimed {
		t.Errorf("epoch %d, want %d", epoch, claimed)
	}
}

func TestRemovedMemberStaysOutUntilItIsAdded(t *testing.T) {
	t.Parallel()
	members := startMembers(t, "a", "b", "c")
	leader := awaitLeader(t, members...)
	gone, other := without(members, leader)[0], without(members, leader)[1]
	stop(t, gone)
	wantError(t, leader.Remove(t.Context(), Action{}, other.config.ID), "only 1 of 2 voters")
	_, err := leader.Successor(t.Context(), gone.config.ID)
	wantError(t, err, "unreachable")
	if err := awaitLeader(t, leader, other).Remove(t.Context(), Action{}, gone.config.ID); err != nil {
		t.Fatal(err)
	}

	gone.config.Dir = t.TempDir()
	start(t, gone)
	gone.awaitObstacle(t, "syncer cluster add")
	leader = awaitLeader(t, leader, other)
	wantError(t, leader.Add(t.Context(), Action{}, "z", gone.config.Listen), "the node there is")
	stranger := startMembers(t, "z")[0]
	wantError(t, leader.Add(t.Context(), Action{}, "z", stranger.config.Listen), "another cluster")
	if err := leader.Add(t.Context(), Action{}, gone.config.ID, gone.config.Listen); err != nil {
		t.Fatal(err)
	}
	awaitLeader(t, members...)
}

func TestElectedMemberWithAnotherFilePassesTheLeadOn(t *testing.T) {
	t.Parallel()
	members := startMembers(t, "a", "b", "c")
	odd := members[2]
	stop(t, odd)
	odd.config.File = "two"
	odd.terms.Store(0)
	start(t, odd)
	leader := awaitLeader(t, members...)
	term := leader.raft.Load().CurrentTerm()
	_ = leader.Handover(t.Context(), odd.config.ID) // The lead may be back before it looks.
	eventually(t, "the lead to come back", func() bool { return awaitLeader(t, members...).raft.Load().CurrentTerm() >= term+2 })
	if odd.terms.Load() != 0 || odd.State().File != "one" {
		t.Errorf("it led %d times, and file %s is in force", odd.terms.Load(), odd.State().File)
	}
}

func TestDirectoryOfAnotherMemberIsRefused(t *testing.T) {
	t.Parallel()
	members := startMembers(t, "a", "b")
	stop(t, members...)
	m := members[0]
	m.config.Dir = members[1].config.Dir
	start(t, m)
	<-m.ended
	wantError(t, m.stop(), "belongs to member b")
	m.config.Listen, m.config.Peers = "", nil
	start(t, m)
	<-m.ended
	wantError(t, m.stop(), "give --node, --raft and --peers")
}

func TestOnlyMembersCertificatesOpenThePeerPort(t *testing.T) {
	t.Parallel()
	load := func(dir, role string) *credentials.Credentials {
		_, issueErr := credentials.Issue(dir, []string{"ann"}, nil)
		loaded, err := credentials.Load(filepath.Join(dir, role))
		if err := errors.Join(issueErr, err); err != nil {
			t.Fatal(err)
		}
		return loaded
	}
	dir := t.TempDir()
	members := newMembers(t, "a", "b")
	for _, m := range members {
		m.config.TLS = load(dir, "member").PeerTLS()
	}
	start(t, members...)
	claim(t, 0, members...)

	foreign := load(dir, "member").ClientTLS()
	foreign.Certificates = load(t.TempDir(), "member").ClientTLS().Certificates
	for name, config := range map[string]*tls.Config{"no TLS": nil, "an operator": load(dir, "operators/ann").ClientTLS(), "another cluster": foreign} {
		caller, err := Open(t.Context(), Config{ID: "z", Dir: t.TempDir(), Listen: "127.0.0.1:0", TLS: config, Log: members[0].config.Log})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := caller.greet(t.Context(), "a", members[0].config.Listen); err == nil {
			t.Errorf("%s was answered", name)
		}
		caller.Close()
	}
}
