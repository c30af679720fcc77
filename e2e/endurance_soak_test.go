//go:build soak && linux

package e2e

import (
	"cmp"
	"os"
	"testing"
	"time"
)

// TestSoakWholeTopology runs for SYNCER_SOAK, or 30 minutes. After every few mishaps the writers
// stop and all stores are compared, before later writes can hide a wrong row.
func TestSoakWholeTopology(t *testing.T) {
	const mishapsPerRound = 6
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SYNCER_SOAK"), "30m"))
	if err != nil {
		t.Fatalf("SYNCER_SOAK: %v", err)
	}
	d, growth := startDeployment(t, crashSeed(t)), gauges{}
	all, withinATerm := newDeck(storeMishaps, leaderMishaps, leaderMishaps), newDeck(storeMishaps)
	works := &deck{cards: []string{"switch", "schema change", "steady load"}}
	var mishaps, writes int64
	began := time.Now()
	for round := 1; time.Since(began) < length; round++ {
		// The end of a term frees much, so the middle third of the run is a single one.
		cards := all
		if 3*time.Since(began)/length == 1 {
			cards = withinATerm
		}
		d.crossing.openShopAt(t, d.side, 10*time.Millisecond)
		stopTravel := d.travel(t)
		for range mishapsPerRound {
			name, work := d.deal(cards), d.deal(works)
			t.Logf("%s round %d, writes to %s: %s during %s", time.Now().Format("15:04:05.000"), round, sideNames[d.side], name, work)
			d.suffer(t, name, work)
			mishaps++
		}
		stopTravel()
		d.wantEveryRow(t)
		writes += d.crossing.shop.Written(oldSide) + d.crossing.shop.Written(newSide)

		// This keeps the table small, and frees the ids for the next shop.
		d.onWriter(t, "DELETE FROM %s WHERE id > 5000000000")
		for _, h := range d.hosts {
			h.proxy.Reap()
		}
		growth.read(t, d)
	}
	m := d.atRest(t)
	t.Logf("%d mishaps, %d schema changes and %d acknowledged writes in %s; the veteran led %v terms and retried %v faults", mishaps, d.schema, writes,
		time.Since(began).Round(time.Second), m.sum(t, "syncer_leader_terms_total"), m.sum(t, "syncer_errors_total"))
	growth.wantNoGrowth(t)
}
