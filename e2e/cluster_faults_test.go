package e2e

import (
	"maps"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"syncer/internal/testbed/mysqltest"
)

// A clusterFault takes the lead from a leader. It returns when that happened, and
// what brings the cluster back to three members.
type clusterFault func(t *testing.T, c *trio, leader *member) (struck time.Time, mend func())

var clusterFaults = map[string]clusterFault{
	"kill": func(t *testing.T, _ *trio, leader *member) (time.Time, func()) {
		struck := time.Now()
		leader.Kill()
		return struck, func() { leader.start(t) }
	},
	"freeze": freezeInTransaction,
	"cut off": func(_ *testing.T, c *trio, leader *member) (time.Time, func()) {
		c.links.isolate(leader.id)
		return time.Now(), c.links.heal
	},
	"terminate": func(t *testing.T, _ *trio, leader *member) (time.Time, func()) {
		struck := time.Now()
		leader.Stop(t)
		return struck, func() { leader.start(t) }
	},
	"restart all": func(t *testing.T, c *trio, _ *member) (time.Time, func()) {
		struck := time.Now()
		for _, m := range c.members {
			m.Kill()
		}
		c.startAll(t)
		return struck, func() {}
	},
	"wipe": func(t *testing.T, _ *trio, leader *member) (time.Time, func()) {
		struck := time.Now()
		leader.Kill()
		leader.wipe(t)
		leader.start(t)
		return struck, func() {}
	},
}

// freezeInTransaction stops the leader while a transaction of its own has
// updated the lane's row and waits for locks of ours. Those are kept until a
// successor has claimed that row, which it can only by ending the transaction.
func freezeInTransaction(t *testing.T, c *trio, leader *member) (time.Time, func()) {
	epoch, shard := c.awaitEpoch(t, 0), c.to.tables()[0]
	blocker, err := shard.Server.Admin().BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = blocker.Rollback() }()
	mysqltest.Eventually(t, "the locks", func() error {
		// A deadlock's victim loses its transaction, and would hold no lock without a new one.
		_, err := blocker.ExecContext(t.Context(), "BEGIN; DO (SELECT COUNT(address) FROM "+shard.String()+" FORCE INDEX (PRIMARY) FOR UPDATE)")
		return err
	})
	c.awaitInTarget(t, "SELECT COUNT(*) FROM performance_schema.data_locks WHERE lock_status='WAITING' AND object_schema IN ('%s', '%s')", 1)
	leader.Signal(syscall.SIGSTOP)
	struck := time.Now()
	c.awaitEpoch(t, epoch)
	return struck, func() { leader.Signal(syscall.SIGCONT) }
}

// strike returns how long it took until a change flowed under a new epoch.
func (c *trio) strike(t *testing.T, fault clusterFault) (victim *member, outage time.Duration, mend func()) {
	t.Helper()
	c.awaitFlow(t)
	victim = c.whole(t)
	epoch := c.awaitEpoch(t, 0)
	struck, mend := fault(t, c, victim)
	c.awaitEpoch(t, epoch)
	c.awaitFlow(t)
	return victim, time.Since(struck), mend
}

// runFaults strikes a new cluster that often, for the first half during the
// copy, and adds the outages to those of their kind.
func runFaults(t *testing.T, seed uint64, count int, outages map[string][]time.Duration) {
	random := rand.New(rand.NewPCG(seed, 0))
	c := newTrio(t, 20_000, 200, seed)
	c.startAll(t)
	var deck []string
	for i := range count {
		if i == count/2 {
			c.whole(t).Run(t, "rate", "move", "unlimited").Want(t, 0)
		}
		if len(deck) == 0 {
			deck = slices.Sorted(maps.Keys(clusterFaults))
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		kind := deck[0]
		deck = deck[1:]
		time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		victim, outage, mend := c.strike(t, clusterFaults[kind])
		t.Logf("%s %s: %s", kind, victim.id, outage.Round(time.Millisecond))
		outages[kind] = append(outages[kind], outage)
		mend()
	}
	c.wantEveryRow(t, c.whole(t))
}

func logOutages(t *testing.T, outages map[string][]time.Duration) {
	var all []time.Duration
	summarise := func(kind string, times []time.Duration) {
		slices.Sort(times)
		t.Logf("%-12s %3d faults; changes flowed again after: median %s, worst %s", kind, len(times),
			times[len(times)/2].Round(time.Millisecond), slices.Max(times).Round(time.Millisecond))
	}
	for _, kind := range slices.Sorted(maps.Keys(outages)) {
		summarise(kind, outages[kind])
		all = append(all, outages[kind]...)
	}
	if len(all) > 0 {
		summarise("all", all)
	}
}

func TestClusterSurvivesRandomFaults(t *testing.T) {
	outages := map[string][]time.Duration{}
	runFaults(t, crashSeed(t), 2*len(clusterFaults), outages)
	logOutages(t, outages)
}

// With the pipeline paused, any write to the target would be the old leader's.
func TestDeposedLeaderWritesNothing(t *testing.T) {
	c := startTrio(t)
	for _, kind := range []string{"freeze", "cut off"} {
		old, _, mend := c.strike(t, clusterFaults[kind])
		successor := agree(t, c.others(old)...)
		successor.Run(t, "pause", "move").Want(t, 0)
		c.awaitHangUp(t)
		before := c.targetDigest(t)
		c.app.awaitKeyChanges(t)
		if kind == "cut off" {
			if status := old.AwaitState(t, "move", "retrying"); status.Lag != nil {
				t.Errorf("a member that is cut off claims a lag of %v", *status.Lag)
			}
		}
		mend()
		c.whole(t)
		c.app.awaitKeyChanges(t)
		if after := c.targetDigest(t); after != before {
			t.Fatalf("%s: the target went from %s to %s while paused", kind, before, after)
		}
		old.AwaitState(t, "move", "paused")
		old.Run(t, "resume", "move").Want(t, 0)
	}
	c.wantEveryRow(t, c.members[0])
}

func TestSaturatingCopyCausesNoElection(t *testing.T) {
	c := newTrio(t, 200_000, 1, 1)
	c.startAll(t)
	leader := c.whole(t)
	leader.AwaitState(t, "move", "copying")
	terms := func() (sum float64) {
		for _, m := range c.members {
			sum += metric(t, m.Node, "syncer_leader_terms_total")
		}
		return sum
	}
	before := terms()
	leader.Run(t, "rate", "move", "unlimited").Want(t, 0)
	leader.Wait(t, "move")
	if after := terms(); after != before {
		t.Errorf("%v elections during the copy", after-before)
	}
	c.wantEveryRow(t, leader)
}
