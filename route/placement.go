package route

import (
	"fmt"
	"slices"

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

// Run puts the shards First through Last in one database.
type Run struct{ First, Last, Database int }

// place gives every shard its database and its name.
func (s Spec) place(problems *findings) []Shard {
	count := s.Shards
	if count == 0 {
		count = s.Databases
	}
	if count < 1 || count > MaxShards {
		problems.add("shards", fmt.Sprintf("%d shards is out of range", count), fmt.Sprintf("give a number from 1 to %d", MaxShards))
		return nil
	}
	homes := s.Placement.homes(count, s.Databases, problems)
	text := s.Name
	if text == "" {
		text = "{table}"
		if len(slices.Compact(slices.Sorted(slices.Values(homes)))) < len(homes) {
			text = "{table}_{shard}"
		}
	}
	name := parseTemplate(text, problems)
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
		return p.mappedHomes(shards, databases, problems)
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

func (p Placement) mappedHomes(shards, databases int, problems *findings) []int {
	const nowhere = -1
	refuse := func(format string, args ...any) []int {
		problems.add("placement", fmt.Sprintf(format, args...), fmt.Sprintf("list each of the shards 0 to %d exactly once", shards-1))
		return nil
	}
	homes := slices.Repeat([]int{nowhere}, shards)
	for _, run := range p.Map {
		switch {
		case run.Database < 0 || run.Database >= databases:
			return refuse("there is no database %d", run.Database)
		case run.First < 0 || run.First > run.Last:
			return refuse("%d-%d is not a range of shards", run.First, run.Last)
		case run.Last >= shards:
			return refuse("there is no shard %d", run.Last)
		}
		for shard := run.First; shard <= run.Last; shard++ {
			if homes[shard] != nowhere {
				return refuse("shard %d is placed twice", shard)
			}
			homes[shard] = run.Database
		}
	}
	if shard := slices.Index(homes, nowhere); shard >= 0 {
		return refuse("shard %d is not placed", shard)
	}
	return homes
}
