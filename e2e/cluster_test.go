package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestOneNodeGrowsToThreeWithoutCopyingAgain(t *testing.T) {
	c := newTrio(t, 2000, 0, 1)
	a, b, third := c.members[0], c.members[1], c.members[2]
	a.Start(t)
	a.Wait(t, "move")
	a.Run(t, "rate", "move", "1234").Want(t, 0)
	a.Stop(t)

	// b comes in because the leader's flags name it, and c because it is added.
	a.flags = []string{"--node", "a", "--raft", a.raft, "--peers", fmt.Sprintf("a=%s,b=%s", a.advertised, b.advertised)}
	a.start(t)
	b.start(t)
	agree(t, a, b)
	wantMentions(t, b.Run(t, "cluster", "add", "c="+third.advertised).Want(t, 1).Stderr, "does not answer", "start it first")
	third.start(t)
	awaitLog(t, third.Node, "syncer cluster add c="+third.advertised)
	wantMentions(t, b.Run(t, "cluster", "add", "c="+third.advertised).Want(t, 0).Stdout, third.advertised)

	c.whole(t)
	wantMentions(t, b.Run(t, "cluster", "handover", "c", "--json").Want(t, 0).Stdout, `"leader":"c"`)
	b.Run(t, "cluster", "handover", "a").Want(t, 0)
	b.Run(t, "cluster", "remove", "a").Want(t, 0)
	c.wantEveryRow(t, agree(t, b, third))
	for _, m := range c.members {
		if copied := metric(t, m.Node, "syncer_copied_rows_total"); copied != 0 {
			t.Errorf("%s copied %v rows again", m.id, copied)
		}
	}
	wantMentions(t, b.Run(t, "status", "move", "--json").Want(t, 0).Stdout, `"copy_rate":1234`)
	wantMentions(t, b.Run(t, "audit").Want(t, 0).Stdout, "rate move 1234", "cluster add c", "cluster handover c", "cluster remove a", "via b")
}

func TestWaitFollowsTheLeadAndSigtermHandsOver(t *testing.T) {
	c := newTrio(t, 2000, 1, 1)
	c.startAll(t)
	leader := c.whole(t)
	follower := c.others(leader)[0]
	follower.AwaitState(t, "move", "copying")
	wait := follower.Command(t.Context(), "wait", "move")
	if err := wait.Start(); err != nil {
		t.Fatal(err)
	}
	wantMentions(t, follower.Run(t, "wait", "move", "--timeout", "300ms").Want(t, 1).Stderr, "has not caught up")

	// A frozen leader accepts a forwarded request and never answers.
	leader.Signal(syscall.SIGSTOP)
	follower.Run(t, "rate", "move", "2").Want(t, 0)
	leader.Signal(syscall.SIGCONT)
	if leader = c.whole(t); leader == follower {
		follower.Run(t, "cluster", "handover").Want(t, 0)
		leader = c.whole(t)
	}

	leader.Stop(t)
	wantMentions(t, leader.Log(), "handing over")
	follower.Run(t, "rate", "move", "unlimited").Want(t, 0)
	if err := wait.Wait(); err != nil {
		t.Fatalf("wait did not outlast the changes of leader: %v", err)
	}
	c.wantEveryRow(t, follower)
}

func TestStopSurvivesAChangeOfLeader(t *testing.T) {
	c := startTrio(t)
	c.awaitFlow(t)
	source := c.from.databases[0]
	asRoot(t, source.Server, "TRUNCATE "+source.Table("beat").String())
	leader := c.whole(t)
	stopped := leader.AwaitState(t, "move", "stopped")
	leader.Kill()
	successor := agree(t, c.others(leader)...)
	if after := successor.AwaitState(t, "move", "stopped"); after.Error != stopped.Error || metric(t, successor.Node, "syncer_errors_total") != 0 {
		t.Errorf("the successor tried again, and says: %s", after.Error)
	}
	leader.start(t)
	c.whole(t)
	leader.Run(t, "ddl", "move", "skip").Want(t, 0)
	c.wantEveryRow(t, leader)
}

func TestFileChangesOnlyWithAMajority(t *testing.T) {
	c := startTrio(t)
	changed := c.file(t, "beat, orders, extra", 0)
	restartChanged := func(m *member) {
		m.Stop(t)
		m.File = changed
		m.start(t)
		c.whole(t)
	}
	first, second, third := c.members[0], c.members[1], c.members[2]
	restartChanged(first)
	awaitOutput(t, second.Node, "not the one in force", "cluster")
	wantMentions(t, second.Run(t, "cluster", "handover", first.id).Want(t, 1).Stderr, "other pipelines or routing")

	// Whichever of the two survivors is elected, the old file stays in force.
	victim, _, mend := c.strike(t, clusterFaults["kill"])
	if victim == first || metric(t, first.Node, "syncer_leader_terms_total") != 0 {
		t.Fatal("the member with the other file took over")
	}
	if _, err := c.inTarget(t, "SELECT COUNT(*) FROM `%s`.extra, `%s`.beat"); err == nil {
		t.Fatal("the added table was created under the old file")
	}
	mend()
	c.whole(t)

	restartChanged(second)
	restartChanged(third)
	c.wantEveryRow(t, first)
	mysqltest.WantEqual(t, testbed.Comparison{
		Sources: c.from.databases[0].Tables("extra"),
		Shards:  []testbed.Table{c.to.databases[0].Table("extra"), c.to.databases[1].Table("extra")},
	})
}

// The steps are those of "Lost quorum" in docs/cluster.md.
func TestRecoveryFromLostQuorum(t *testing.T) {
	c := startTrio(t)
	survivor := c.whole(t)
	survivor.Run(t, "rate", "move", "4321").Want(t, 0)
	lost := c.others(survivor)
	for _, m := range lost {
		m.Kill()
	}
	lost[0].wipe(t)
	lost[0].start(t)
	awaitOutput(t, lost[0].Node, "no leader to let this member in", "cluster")
	if status := survivor.AwaitState(t, "move", "retrying"); status.Lag != nil {
		t.Errorf("the lag is %v without a leader", *status.Lag)
	}

	wantMentions(t, syncertest.Run(t, "cluster", "recover", "--data", survivor.DataDir(), "--yes").Want(t, 1).Stderr, "another syncer is using it")
	survivor.Stop(t)
	wantMentions(t, syncertest.Run(t, "cluster", "recover", "--data", survivor.DataDir()).Want(t, 1).Stderr, "--yes")
	syncertest.Run(t, "cluster", "recover", "--data", survivor.DataDir(), "--yes").Want(t, 0)
	survivor.start(t)
	agree(t, survivor, lost[0])

	lost[1].start(t)
	if code := lost[1].AwaitExit(t); code != 1 {
		t.Errorf("a member of the old cluster exited with %d", code)
	}
	wantMentions(t, lost[1].Log(), "belongs to another cluster")
	lost[1].wipe(t)
	lost[1].start(t)
	c.wantEveryRow(t, c.whole(t))
	wantMentions(t, survivor.Run(t, "status", "move", "--json").Stdout, `"copy_rate":4321`)
}

func TestClusterWithCredentials(t *testing.T) {
	c := newTrio(t, 2000, 0, 1)
	dir := t.TempDir()
	syncertest.Run(t, "credentials", dir, "--operator", "alice").Want(t, 0)
	var peers []string
	for _, m := range c.members {
		peers = append(peers, m.id+"="+m.raft)
	}
	for _, m := range c.members {
		m.Start(t, "--node", m.id, "--raft", m.raft, "--peers", strings.Join(peers, ","), "--credentials", filepath.Join(dir, "member"))
	}
	asAlice := func(m *member, args ...string) syncertest.Result {
		server := strings.Replace(m.URL(), "http:", "https:", 1)
		return syncertest.Run(t, append(args, "--server", server, "--credentials", filepath.Join(dir, "operators", "alice"))...)
	}
	c.app.stop(t)
	for _, m := range c.members {
		awaitLog(t, m.Node, "listening")
	}
	for _, m := range c.members {
		asAlice(m, "wait", "move").Want(t, 0)
	}
	mysqltest.WantEqual(t, c.to.holds(c.from))
	wantMentions(t, c.members[0].Run(t, "pause", "move").Want(t, 2).Stderr, "HTTPS")
	asAlice(c.members[2], "pause", "move").Want(t, 0)
	wantMentions(t, asAlice(c.members[1], "audit").Want(t, 0).Stdout, "alice (certificate) from 127.0.0.1 via c")
}
