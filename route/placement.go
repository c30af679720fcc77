package route

import (
	"fmt"
	"slices"
	"time"

	"syncer/internal/suggest"
)

// The rules that a Placement can name.
const (
	Blocks     = "blocks"      // equal consecutive runs of shards
	RoundRobin = "round_robin" // shard number modulo the count of databases
)

// Placement says which database holds each shard. The zero value is Blocks.
type Placement struct {
	Rule string
	Map  []Run // if not nil, it is used instead of a rule
}

// Run gives the shards First through Last to a database, or such slots to a shard.
type Run struct{ First, Last, To int }

// place gives every shard its database and its name. The rule may be nil.
func (s Spec) place(r *rule, problems *findings) []Shard {
	count := s.count()
	if count < 1 || count > MaxShards {
		problems.add("shards", fmt.Sprintf("%d shards is out of range", count), fmt.Sprintf("give a number from 1 to %d", MaxShards))
		return nil
	}
	var starts []time.Time
	if r != nil {
		starts = r.starts
	}
	homes := s.Placement.homes(count, s.Databases, problems)
	text := s.Name
	if text == "" {
		text = "{table}"
		if len(slices.Compact(slices.Sorted(slices.Values(homes)))) < len(homes) {
			text = "{table}_{shard}"
		}
	}
	name := parseTemplate(text, starts, problems)
	if homes == nil || name == nil {
		return nil
	}

	shards := make([]Shard, count)
	filled := make([]int, s.Databases)
	numbers := make(map[Shard]int, count)
	for number, home := range homes {
		shard := Shard{Database: home, Table: name.expand(s.Table, number, home, filled[home])}
		if !checkTableName(shard.Table, problems) {
			return nil
		}
		if other, taken := numbers[shard]; taken {
			problems.add("name", fmt.Sprintf("shards %d and %d are both named %q in one database", other, number, shard.Table),
				"put {shard} or {index} in the name")
			return nil
		}
		shards[number], numbers[shard] = shard, number
		filled[home]++
	}
	return shards
}

// homes returns the database of each shard, or nil after adding a problem.
func (p Placement) homes(shards, databases int, problems *findings) []int {
	if p.Map != nil {
		return dealing{"placement", "shard", shards, "database", databases}.deal(p.Map, problems)
	}
	var home func(shard int) int
	switch p.Rule {
	case Blocks, "":
		if shards%databases != 0 {
			problems.add("shards", fmt.Sprintf("%d shards do not fill %d databases in equal blocks", shards, databases),
				fmt.Sprintf("give a multiple of %d (shards counts the tables of all databases together), or another placement", databases))
			return nil
		}
		home = func(shard int) int { return shard / (shards / databases) }
	case RoundRobin:
		home = func(shard int) int { return shard % databases }
	default:
		problems.add("placement", fmt.Sprintf("unknown placement %q", p.Rule), suggest.Fix(p.Rule, []string{Blocks, RoundRobin}))
		return nil
	}
	homes := make([]int, shards)
	for shard := range homes {
		homes[shard] = home(shard)
	}
	return homes
}

// dealing is the giving of numbered items, each to one of some numbered holders.
type dealing struct {
	setting string
	item    string
	items   int
	holder  string
	holders int
}

// deal returns the holder of each item, or nil after adding a problem.
func (d dealing) deal(runs []Run, problems *findings) []int {
	const nowhere = -1
	refuse := func(format string, args ...any) []int {
		problems.add(d.setting, fmt.Sprintf(format, args...), fmt.Sprintf("list each of the %ss 0 to %d exactly once", d.item, d.items-1))
		return nil
	}
	holders := slices.Repeat([]int{nowhere}, d.items)
	for _, run := range runs {
		switch {
		case run.To < 0 || run.To >= d.holders:
			return refuse("there is no %s %d", d.holder, run.To)
		case run.First < 0 || run.First > run.Last:
			return refuse("%d-%d is not a range of %ss", run.First, run.Last, d.item)
		case run.Last >= d.items:
			return refuse("there is no %s %d", d.item, run.Last)
		}
		for item := run.First; item <= run.Last; item++ {
			if holders[item] != nowhere {
				return refuse("%s %d is placed twice", d.item, item)
			}
			holders[item] = run.To
		}
	}
	if item := slices.Index(holders, nowhere); item >= 0 {
		return refuse("%s %d is not placed", d.item, item)
	}
	return holders
}

func (p Placement) given() bool { return p.Rule != "" || p.Map != nil }
