package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// switchSteps are the steps of a switch in order. It is in the log as committed from "hand" on.
var switchSteps = []string{"elect", "claim", "begin", "close", "drain", "commit", "hand", "open", "announce", "rest", "end"}

// A tripwire freezes the node that is about to take a step of a switch.
type tripwire string

func newTripwire(t *testing.T) tripwire { return tripwire(filepath.Join(t.TempDir(), "step")) }

// spring orders a switch, and returns once the node is frozen before the step. The function waits for the verb to end.
func (w tripwire) spring(t *testing.T, n *syncertest.Node, side int, step string) (wait func()) {
	t.Helper()
	if err := os.WriteFile(string(w), []byte(step), 0o600); err != nil {
		t.Fatal(err)
	}
	verb := n.Command(t.Context(), "switch", "move", "--to", sideNames[side])
	if err := verb.Start(); err != nil {
		t.Fatal(err)
	}
	mysqltest.Eventually(t, "the node to freeze before "+step, func() error {
		stat, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(n.PID()), "stat"))
		if err == nil && !strings.Contains(string(stat), ") T ") {
			err = errors.New("it is running")
		}
		return err
	})
	return func() { _ = verb.Wait() } // Its outcome is whatever the fault has made it.
}

// failLeaderAt kills or freezes the leader of three before each step, while the shop writes.
func failLeaderAt(t *testing.T, kills, freezes []string) {
	c, wire := newCrossing(t, spread(t, 1, 0), spread(t, 4, 1, 1), eagerly), newTripwire(t)
	cluster := newMemberSet(t, c.file, "--freeze-at", string(wire))
	cluster.startAll(t)
	c.node = cluster.whole(t).Node
	c.node.Wait(t, "move")
	c.openShop(t)
	for i, step := range slices.Concat(kills, freezes) {
		leader := cluster.whole(t)
		c.node = leader.Node
		from := c.writer(t)
		wait := wire.spring(t, leader.Node, 1-from, step)
		if i < len(kills) {
			leader.Kill()
		}
		c.node = agree(t, cluster.others(leader)...).Node
		side := c.writer(t)
		if committed := slices.Index(switchSteps, step) >= slices.Index(switchSteps, "hand"); committed != (side != from) {
			t.Errorf("after a fault before %s, writes have gone from %s to %s", step, sideNames[from], sideNames[side])
		}
		c.awaitSales(t, side)
		if i < len(kills) {
			leader.start(t)
		} else {
			// The old leader wakes to find that the side it was about to open or close has changed again.
			side = 1 - side
			c.switchTo(t, side)
			leader.Signal(syscall.SIGCONT)
		}
		wait()
		if c.node = cluster.whole(t).Node; c.writer(t) != side {
			t.Fatalf("the leader that failed before %s has turned the pipeline on its return", step)
		}
	}
	c.wantEverything(t)
}

func TestLeaderFailsDuringASwitch(t *testing.T) {
	failLeaderAt(t, []string{"drain", "hand", "rest"}, []string{"close", "open"})
}

func TestShardServerIsLostDuringASwitch(t *testing.T) {
	server, wire := mysqltest.Own(t, testbed.Options{Durable: true}), newTripwire(t)
	to := spread(t, 4, 1)
	to.databases = append(to.databases, mysqltest.AbsentDB(t, server))
	c := newCrossing(t, spread(t, 1, 0), to, eagerly).start(t, "--freeze-at", string(wire))
	c.openShop(t)
	for _, fault := range []struct {
		step string
		side int
	}{{"drain", oldSide}, {"open", newSide}} {
		wait := wire.spring(t, c.node, newSide, fault.step)
		server.Kill()
		c.node.Signal(syscall.SIGCONT)
		wait()
		// What can be reached takes writes without waiting for the lost server.
		if isFenced(t, c.sides[fault.side].tables()[0]) || !isFenced(t, c.sides[1-fault.side].tables()[0]) {
			t.Fatalf("with a server lost before %s, %s is not the one that is open", fault.step, sideNames[fault.side])
		}
		restartServer(t, server)
		c.node.Wait(t, "move")
		if side := c.writer(t); side != fault.side {
			t.Fatalf("with a server lost before %s, writes went to %s", fault.step, sideNames[side])
		}
		c.awaitSales(t, fault.side)
	}

	// So it does when the data directory is lost with the server, although no flow can start.
	wait := wire.spring(t, c.node, oldSide, "drain")
	server.Kill()
	c.node.Kill()
	wait()
	c.node = syncertest.Start(t, c.file)
	awaitCrossing(t, c.node, "the fences to be read", func(s crossingStatus) bool {
		return s.WritesTo == "new" && !isFenced(t, c.sides[newSide].tables()[0])
	})
	restartServer(t, server)
	c.wantEverything(t)
}

func TestDirectionOutlivesTheDataDirectory(t *testing.T) {
	wire := newTripwire(t)
	c := newCrossing(t, spread(t, 1, 0), spread(t, 4, 1, 1), eagerly).start(t)
	c.openShop(t)
	c.node.Stop(t)
	stale := c.node

	c.start(t, "--freeze-at", string(wire))
	wait := wire.spring(t, c.node, newSide, "open")
	c.node.Kill()
	wait()
	if c.start(t).writer(t) != newSide {
		t.Fatal("a node with an empty directory has not finished a switch that was handed over")
	}
	c.awaitSales(t, newSide)

	stale.Start(t)
	awaitCrossing(t, stale, "the second cluster to stand back", func(s crossingStatus) bool {
		return s.WritesTo == "new" && strings.Contains(s.Error, "another syncer cluster")
	})
	if strings.Contains(c.node.Log(), "another syncer cluster") {
		t.Error("the first cluster has lost its lanes")
	}
	c.node.Kill()
	if c.node = stale; c.writer(t) != newSide {
		t.Fatal("a node with a stale directory has turned the pipeline")
	}
	c.switchTo(t, oldSide)
	c.wantEverything(t)
}
