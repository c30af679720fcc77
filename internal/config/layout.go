package config

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"syncer/internal/suggest"
	"syncer/route"
)

func (s *storeEntry) readLayout(e entry) {
	var f fields
	spec := route.Spec{Table: e.key, Databases: len(s.MySQL)}
	ok := e.clean(func() {
		f = e.fields("key", "route", "hash", "shards", "name", "placement", "gene", "slots", "map", "boundaries",
			"from", "to", "every", "time_zone", "points", "weights", "seed", "vindex", "ranges", "shard", "database", "table")
		for key, setting := range map[string]*string{
			"key": &spec.Key, "route": &spec.Route, "hash": &spec.Hash, "name": &spec.Name, "vindex": &spec.Vindex,
			"from": &spec.From, "to": &spec.To, "every": &spec.Every,
			"shard": &spec.ShardExpr, "database": &spec.DatabaseExpr, "table": &spec.TableExpr,
		} {
			*setting = f.get(key).text()
		}
		spec.Shards, spec.Placement = f.get("shards").integer(0, 1), s.readPlacement(f.get("placement"))
		spec.Slots, spec.SlotMap = f.get("slots").integer(0, 1), readSlotMap(f.get("map"))
		spec.Boundaries, spec.Ranges = f.get("boundaries").filled().texts(), f.get("ranges").filled().texts()
		spec.Points, spec.Seed = f.get("points").integer(0, 1), f.get("seed").integer(0, 0)
		for _, weight := range f.get("weights").filled().list() {
			spec.Weights = append(spec.Weights, weight.integer(1, 1))
		}
		spec.Gene, spec.TimeZone = readGene(f.get("gene")), f.get("time_zone").zone()
	})
	if ok && len(s.MySQL) > 0 {
		s.addLayout(spec, e.node, f.get)
	}
}

// readPlacement reads the name of a rule, or a map from databases to shards.
func (s *storeEntry) readPlacement(n node) route.Placement {
	if !n.is(yaml.MappingNode) {
		return route.Placement{Rule: n.text()}
	}
	names := make([]string, len(s.MySQL))
	for i, db := range s.MySQL {
		names[i] = db.Name
	}
	var runs []route.Run
	for _, e := range n.filled().entries() {
		database := slices.Index(names, e.key)
		if database < 0 && len(names) > 0 {
			e.problem("the store has no database of this name", suggest.Fix(e.key, names))
		}
		runs = append(runs, readRuns(e.node, "shard", database)...)
	}
	return route.Placement{Map: runs}
}

// readSlotMap reads a map from shards to slots.
func readSlotMap(n node) []route.Run {
	var runs []route.Run
	for _, e := range n.filled().entries() {
		shard, err := strconv.ParseUint(e.key, 10, 16)
		if err != nil {
			e.problem("this is not the number of a shard", "list the slots of each shard, as in map: {0: 0-511, 1: 512-1023}")
		}
		runs = append(runs, readRuns(e.node, "slot", int(shard))...)
	}
	return runs
}

func readRuns(n node, noun string, to int) []route.Run {
	var runs []route.Run
	for _, item := range n.list() {
		runs = append(runs, item.parse(route.Run{}, "a "+noun+" or a range of them, such as 7 or 0-511", func(text string) (route.Run, bool) {
			from, through, isRange := strings.Cut(strings.ReplaceAll(text, " ", ""), "-")
			if !isRange {
				through = from
			}
			first, errFirst := strconv.Atoi(from)
			last, errLast := strconv.Atoi(through)
			return route.Run{First: first, Last: last, To: to}, errFirst == nil && errLast == nil
		}))
	}
	return runs
}

// readGene reads a column's name, or a map that says more.
func readGene(n node) route.Gene {
	if !n.is(yaml.MappingNode) {
		return route.Gene{Column: n.text()}
	}
	f := n.fields("column", "bits", "from")
	return route.Gene{
		Column: f.need("column", "name the column of ids").text(),
		Bits:   f.get("bits").integer(0, 1),
		From: f.get("from").parse(0, "the least id that carries a gene", func(text string) (uint64, bool) {
			id, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 10, 64)
			return id, err == nil
		}),
	}
}
