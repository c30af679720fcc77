//go:build soak && linux

package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"syncer/internal/testbed/mysqltest"
)

// A mishap strikes a deployment. What it returns is called a moment later, and undoes it.
type mishap func(t *testing.T, d *deployment) (mend func())

// storeMishaps leave the veteran its term.
var storeMishaps = map[string]mishap{
	"cut connections": func(_ *testing.T, d *deployment) func() {
		proxy := d.anyHost().proxy
		proxy.Cut()
		return proxy.Cut
	},
	"refuse connections": func(_ *testing.T, d *deployment) func() {
		proxy := d.anyHost().proxy
		proxy.Refuse()
		return proxy.Restore
	},
	"stall connections": func(_ *testing.T, d *deployment) func() {
		proxy := d.anyHost().proxy
		proxy.Stall()
		return proxy.Restore
	},
	"silence connections": func(_ *testing.T, d *deployment) func() {
		proxy := d.anyHost().proxy
		proxy.Blackhole()
		return proxy.Restore // The connections that were open stay dead.
	},
	"lose commit replies": func(t *testing.T, d *deployment) func() {
		passive := d.hosts[0]
		if d.side == oldSide {
			passive = d.hosts[1+d.random.IntN(2)]
		}
		passive.proxy.DropCommitReply() // A switch may come first, and leave this for later.
		lost := d.hosts[3].proxy.DropCommitReply()
		return func() {
			d.applyDrop(t) // While a pipeline holds that statement, by-seller has nothing to commit.
			select {
			case <-lost:
			case <-time.After(mysqltest.Patience):
				t.Fatal("by-seller commits nothing")
			}
		}
	},
	"crash MySQL": func(t *testing.T, d *deployment) func() {
		server := d.anyHost().Server
		server.Kill()
		return func() { restartServer(t, server) }
	},
	"restart MySQL": func(t *testing.T, d *deployment) func() {
		restartServer(t, d.anyHost().Server)
		return func() {}
	},
	"restart brokers": func(_ *testing.T, d *deployment) func() {
		kafka := d.fanout.kafka
		kafka.Down()
		kafka.ShufflePartitionLeaders()
		return kafka.Up
	},
	"lose search": func(_ *testing.T, d *deployment) func() {
		d.search.Down()
		return d.search.Restore
	},
	"kill follower":   func(t *testing.T, d *deployment) func() { return kill(t, d.anyRecruit()) },
	"freeze follower": func(_ *testing.T, d *deployment) func() { return freeze(d.anyRecruit()) },
	"wipe follower": func(t *testing.T, d *deployment) func() {
		follower := d.anyRecruit()
		mend := kill(t, follower)
		follower.wipe(t)
		return mend
	},
}

// leaderMishaps strike whoever leads. Only freezing and isolation are for the veteran too.
var leaderMishaps = map[string]mishap{
	"kill leader": func(t *testing.T, d *deployment) func() {
		leader := d.whole(t)
		if leader == d.veteran { // It has won an election that nobody planned.
			leader = d.anyRecruit()
			d.passLead(t, leader)
		}
		return kill(t, leader)
	},
	"freeze leader": func(t *testing.T, d *deployment) func() { return d.untilSucceeded(t, freeze) },
	"isolate leader": func(t *testing.T, d *deployment) func() {
		return d.untilSucceeded(t, func(leader *member) func() {
			d.links.isolate(leader.id)
			return d.links.heal
		})
	},
}

func (d *deployment) anyHost() host { return d.hosts[d.random.IntN(len(d.hosts))] }

func (d *deployment) anyRecruit() *member { return d.others(d.veteran)[d.random.IntN(2)] }

func kill(t *testing.T, m *member) (mend func()) {
	m.Kill()
	return func() { m.start(t) }
}

func freeze(m *member) (mend func()) {
	m.Signal(syscall.SIGSTOP)
	return func() { m.Signal(syscall.SIGCONT) }
}

// untilSucceeded strikes the leader, and returns once another leads.
func (d *deployment) untilSucceeded(t *testing.T, strike func(*member) (mend func())) func() {
	leader := d.whole(t)
	mend := strike(leader)
	agree(t, d.others(leader)...)
	return mend
}

// schemaSteps end where they began. The column note is there between the first and the last.
var schemaSteps = []string{
	"ALTER TABLE %s ADD note VARCHAR(20) AFTER id",
	"ALTER TABLE %s MODIFY note VARCHAR(40), ADD KEY by_status (status)",
	"ALTER TABLE %s DROP KEY by_status",
	"ALTER TABLE %s DROP note",
}

// alter takes the next of schemaSteps on the side that takes writes. What it returns
// decides, as an operator would, wherever a pipeline holds the statement.
func (d *deployment) alter(t *testing.T) (settle func()) {
	d.onWriter(t, schemaSteps[d.schema%len(schemaSteps)])
	if d.schema++; d.schema%len(schemaSteps) > 0 {
		d.onWriter(t, fmt.Sprintf("UPDATE %%s SET note = CONCAT(id, '/%d') WHERE id < 500", d.schema))
		return func() {}
	}
	return func() { d.applyDrop(t) }
}

// applyDrop returns once every pipeline has caught up, and applies the DROP for any that holds it.
func (d *deployment) applyDrop(t *testing.T) {
	for _, pipeline := range deploymentPipelines {
		mysqltest.Eventually(t, pipeline+" to drop the column", func() error {
			if status, err := d.veteran.Status(t.Context(), pipeline); err == nil && status.State == "stopped" {
				wantMentions(t, status.Error, "drops column note")
				return fmt.Errorf("after ddl apply with %s", d.veteran.Run(t, "ddl", pipeline, "apply"))
			}
			if result := d.veteran.Run(t, "wait", pipeline, "--timeout", "5s"); result.Code != 0 {
				return fmt.Errorf("wait ended with %s", result)
			}
			return nil
		})
	}
}

// turn orders a switch, which a mishap may thwart. What it returns sees it through.
func (d *deployment) turn(t *testing.T) (settle func()) {
	d.veteran.Wait(t, "move")
	to := 1 - d.side
	args := []string{"switch", "move", "--to", sideNames[to]}
	ctx, cancel := context.WithTimeout(t.Context(), mysqltest.Patience)
	first := d.veteran.Command(ctx, args...)
	t.Cleanup(cancel)
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	return func() {
		if _ = first.Wait(); ctx.Err() != nil {
			t.Fatal("syncer switch has not ended")
		}
		mysqltest.Eventually(t, "the switch", func() error {
			if result := d.veteran.Run(t, args...); result.Code != 0 {
				return fmt.Errorf("switch ended with %s", result)
			}
			return nil
		})
		d.side = to
		d.crossing.awaitSales(t, to)
	}
}

// A deck deals each of its cards once, in a random order, before it deals any again.
type deck struct{ cards, left []string }

func newDeck(sets ...map[string]mishap) *deck {
	var cards []string
	for _, set := range sets {
		cards = append(cards, slices.Sorted(maps.Keys(set))...)
	}
	return &deck{cards: cards}
}

func (d *deployment) deal(from *deck) (card string) {
	if len(from.left) == 0 {
		from.left = slices.Clone(from.cards)
		d.random.Shuffle(len(from.left), func(i, j int) { from.left[i], from.left[j] = from.left[j], from.left[i] })
	}
	card, from.left = from.left[0], from.left[1:]
	return card
}

func (d *deployment) dawdle(most time.Duration) {
	time.Sleep(time.Duration(d.random.Int64N(int64(most))))
}

// suffer has a mishap strike during some work: a switch, a schema change, or neither.
func (d *deployment) suffer(t *testing.T, name, work string) {
	strike, onLeader := leaderMishaps[name]
	if !onLeader {
		strike = storeMishaps[name]
	} else if name == "kill leader" || d.random.IntN(2) == 0 {
		d.passLead(t, d.anyRecruit())
	}
	settle := func() {}
	switch work {
	case "switch":
		settle = d.turn(t)
	case "schema change":
		settle = d.alter(t)
	}
	d.dawdle(300 * time.Millisecond)
	mend := strike(t, d)
	d.dawdle(2 * time.Second)
	mend()
	d.passLead(t, d.veteran)
	settle()
	if d.random.IntN(2) == 0 { // Otherwise the next mishap strikes during the recovery.
		d.catchUp(t)
	}
}
