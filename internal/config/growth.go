package config

import (
	"slices"

	"syncer/route"
)

// Moving returns the indexes of those shards of a table, in one of the pipeline's
// stores, that the other store does not have too. No others are copied or fenced.
func (p *Pipeline) Moving(store *Store, table Table) []int {
	var moving []int
	shared := p.sharing(store, table)
	for i := range store.Layout(table.Name).Shards() {
		if !p.grows || !shared(i) {
			moving = append(moving, i)
		}
	}
	return moving
}

// Shards returns the shards that Moving lists.
func (p *Pipeline) Shards(store *Store, table Table) []route.Shard {
	var shards []route.Shard
	for _, i := range p.Moving(store, table) {
		shards = append(shards, store.Layout(table.Name).Shards()[i])
	}
	return shards
}

// Origins returns the shards that the pipeline reads a table from. Those of a broadcast
// table are copies of the first.
func (p *Pipeline) Origins(table Table) []route.Shard {
	if layout := p.From.Layout(table.Name); layout.Broadcast() {
		return layout.Shards()[:1]
	}
	return p.Shards(p.From, table)
}

// sharing returns a test of whether a shard is one table, with the same rows, in both stores.
func (p *Pipeline) sharing(store *Store, table Table) func(shard int) bool {
	other := p.From
	if store == p.From {
		other = p.To
	}
	mine, theirs := store.Layout(table.Name), other.Layout(table.Name)
	if theirs == nil || !p.Switchable() || table.Transform != nil || !mine.SplitsLike(theirs) {
		return func(int) bool { return false }
	}
	return func(shard int) bool {
		same := func(s route.Shard) bool { return other.physical(s) == store.physical(mine.Shards()[shard]) }
		if mine.Broadcast() {
			return slices.ContainsFunc(theirs.Shards(), same)
		}
		return same(theirs.Shards()[shard])
	}
}

func (s *Store) physical(shard route.Shard) physicalTable {
	endpoint := s.MySQL[shard.Database].Endpoint
	return physicalTable{endpoint.Addr(), endpoint.Database(), shard.Table}
}

// noteGrowth lets the stores share shards if any shard moves. If none does, the
// stores are one by mistake, which the check of the servers reports.
func (p *Pipeline) noteGrowth() {
	p.grows = true
	p.grows = slices.ContainsFunc(p.Tables, func(t Table) bool { return p.To.Layout(t.Name) != nil && len(p.Moving(p.To, t)) > 0 })
}
