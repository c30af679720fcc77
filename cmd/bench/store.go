package main

import (
	"fmt"
	"hash/crc32"
	"strings"

	"syncer/internal/testbed"
)

// A layout spreads a table's shards over databases in equal blocks. The zero layout leaves it in one piece.
type layout struct{ shards, databases int }

var (
	fourShards = layout{shards: 4, databases: 2}
	manyShards = layout{shards: 1024, databases: 16}
)

// A store is some tables of one kind, laid out on a server.
type store struct {
	layout
	server *testbed.MySQL
	name   string // begins the names of its databases
	table  table
	tables []string
}

func (s store) named(name string) store {
	s.name = name
	return s
}

func (s store) database(i int) string { return fmt.Sprintf("%s_%d", s.name, i) }

func (s store) shardsOf(name string) (shards []testbed.Table) {
	if s.shards == 0 {
		return []testbed.Table{{Server: s.server, Database: s.database(0), Name: name}}
	}
	for i := range s.shards {
		shards = append(shards, testbed.Table{Server: s.server, Database: s.database(i * s.databases / s.shards), Name: fmt.Sprintf("%s_%d", name, i)})
	}
	return shards
}

// route says where rows belong three times: for syncer, for the floor, and for the comparer.
func (s store) route() (yaml, sql string, place func(testbed.Row) int) {
	key := s.table.shardKey
	switch {
	case s.shards == 0:
		return "", "0", nil
	case s.table.hashed:
		return "route: hash, hash: crc32", fmt.Sprintf("CRC32(%s) %% %d", key, s.shards),
			func(r testbed.Row) int { return int(crc32.ChecksumIEEE([]byte(r.Text(key))) % uint32(s.shards)) }
	default:
		return "route: mod", fmt.Sprintf("%s %% %d", key, s.shards), testbed.Mod(key, s.shards)
	}
}

// moves returns the way of each table into this store, with no sources yet.
func (s store) moves() []move {
	_, sql, place := s.route()
	moves := make([]move, len(s.tables))
	for i, name := range s.tables {
		moves[i] = move{Shards: s.shardsOf(name), Place: place, table: s.table, place: sql}
	}
	return moves
}

// yaml returns the store's entry in a pipeline file.
func (s store) yaml(server way) string {
	var dsns, entries []string
	for i := range max(s.databases, 1) {
		dsns = append(dsns, fmt.Sprintf("%q", server.DSN(s.database(i))))
	}
	if route, _, _ := s.route(); route != "" {
		for _, name := range s.tables {
			entries = append(entries, fmt.Sprintf(`%s: {key: %s, %s, shards: %d, name: "%[1]s_{shard}"}`, name, s.table.shardKey, route, s.shards))
		}
	}
	return fmt.Sprintf("{mysql: [%s], layout: {%s}}", strings.Join(dsns, ", "), strings.Join(entries, ", "))
}
