package config

import (
	"regexp"
	"time"

	"syncer/verify"
)

func readVerify(n node, pipeline *Pipeline) verify.Policy {
	f := n.fields("recent_every", "recent_within", "sample_every", "sample_percent", "full_every",
		"repair", "strikes", "max_differences", "max_percent", "money", "max_lag", "max_behind")
	p := verify.DefaultPolicy()
	if pipeline.To.Kafka != nil { // Any pass reads the whole topic, and retention makes rows go missing by design.
		p.RecentEvery, p.SampleEvery, p.FullEvery = 0, 0, 0
	}
	p.RecentEvery = f.get("recent_every").duration(p.RecentEvery, 0)
	p.RecentWithin = f.get("recent_within").duration(p.RecentWithin, time.Second)
	p.SampleEvery = f.get("sample_every").duration(p.SampleEvery, 0)
	p.SamplePercent = f.get("sample_percent").percent(p.SamplePercent, 0.001)
	p.FullEvery = f.get("full_every").duration(p.FullEvery, 0)
	p.Repair = !f.get("repair").given() || f.get("repair").boolean()
	p.Strikes = f.get("strikes").integer(p.Strikes, 1)
	p.MaxDifferences = f.get("max_differences").integer(p.MaxDifferences, 0)
	p.MaxPercent = f.get("max_percent").percent(p.MaxPercent, 0)
	p.Money = readMoney(f.get("money"), pipeline)
	p.MaxLag = f.get("max_lag").duration(p.MaxLag, time.Millisecond)
	p.MaxBehind = f.get("max_behind").integer(p.MaxBehind, 0)
	return p
}

var amountForm = regexp.MustCompile(`^\d{1,65}(\.\d{1,30})?$`)

func readMoney(n node, p *Pipeline) map[string]map[string]string {
	money := map[string]map[string]string{}
	for _, table := range n.byTable(p) {
		money[table.key] = map[string]string{}
		for _, column := range table.entries() {
			money[table.key][column.key] = column.parse("", "the largest harmless difference in plain digits, such as 100 or 0.50",
				func(text string) (string, bool) { return text, amountForm.MatchString(text) })
		}
	}
	return money
}
