package config

import (
	"strconv"
	"strings"
	"time"

	"syncer/reads"
)

func readReads(n node) reads.Policy {
	f := n.fields("ladder", "shadow_percent", "min_comparisons", "max_percent", "max_slower_percent", "exempt_for", "max_silence")
	p := reads.DefaultPolicy()
	if ladder := f.get("ladder"); ladder.given() {
		p.Ladder = readLadder(ladder.filled())
	}
	p.ShadowPercent = f.get("shadow_percent").percent(p.ShadowPercent, 0)
	p.MinComparisons = f.get("min_comparisons").integer(p.MinComparisons, 0)
	p.MaxPercent = f.get("max_percent").percent(p.MaxPercent, 0)
	p.MaxSlowerPercent = f.get("max_slower_percent").integer(p.MaxSlowerPercent, 0)
	p.ExemptFor = f.get("exempt_for").duration(p.ExemptFor, time.Millisecond)
	p.MaxSilence = f.get("max_silence").duration(p.MaxSilence, 0)
	return p
}

// readLadder reads a map from shares to the times that they must hold.
func readLadder(n node) (ladder []reads.Step) {
	const fix = "write rising whole percentages that end at 100, as in {1: 30m, 10: 1h, 100: 24h}"
	last := 0
	if sound := n.clean(func() {
		for _, e := range n.entries() {
			percent, err := strconv.Atoi(strings.TrimSuffix(e.key, "%"))
			if err != nil || percent <= last || percent > 100 {
				e.problem("this cannot be the next step", fix)
			}
			ladder, last = append(ladder, reads.Step{Percent: percent, Hold: e.duration(0, 0)}), percent
		}
	}); sound && last != 100 {
		n.problem("the ladder does not end at 100", fix)
	}
	return ladder
}
