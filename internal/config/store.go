package config

import (
	"fmt"
	"slices"

	"syncer/internal/suggest"
	"syncer/route"
)

// storeEntry is a store together with what it takes to report on it.
type storeEntry struct {
	*Store
	places  map[string]node // where each table's layout is written, or else where a pipeline first lists the table
	written []string        // the tables that have a layout entry
	moved   map[string]bool // the tables that some pipeline lists
}

func newStoreEntry(name string) *storeEntry {
	store := &Store{Name: name, layouts: map[string]*route.Layout{}}
	return &storeEntry{Store: store, places: map[string]node{}, moved: map[string]bool{}}
}

func readStore(name string, n node) *storeEntry {
	s := newStoreEntry(name)
	if n.has("elasticsearch") {
		s.readSearch(n)
		return s
	}
	if n.has("kafka") {
		s.readKafka(n)
		return s
	}
	f := n.fields("mysql", "layout")
	s.MySQL = readDatabases(f.need("mysql", `add mysql: ["user:password@tcp(host:3306)/database"]`).filled())
	for _, e := range f.get("layout").entries() {
		s.written = append(s.written, e.key)
		s.readLayout(e)
	}
	return s
}

// addLayout reports each problem of the spec at the setting it is about.
func (s *storeEntry) addLayout(spec route.Spec, at node, setting func(key string) node) {
	if at.report.tables > maxTables {
		return // This was reported when it happened.
	}
	layout, problems := route.New(spec)
	for _, p := range problems {
		setting(p.Where).problem(p.What, p.Fix)
	}
	if layout != nil {
		s.layouts[spec.Table], s.places[spec.Table] = layout, at
		if at.report.tables += len(layout.Shards()); at.report.tables > maxTables {
			at.problem(fmt.Sprintf("the layouts so far make more than %d tables", maxTables), "use fewer shards, or split the file")
		}
	}
}

// use notes that a pipeline lists a table, and gives the table a layout if it may go without an entry.
func (s *storeEntry) use(table string, at node) {
	known := s.moved[table] || slices.Contains(s.written, table)
	s.moved[table] = true
	switch {
	case known:
	case s.Search != nil:
		s.addIndex(table, s.Search.common, at)
	case s.Kafka != nil:
		s.addTopic(table, "", at)
	case len(s.MySQL) == 0:
	case len(s.MySQL) == 1:
		s.addLayout(route.Spec{Table: table, Databases: 1}, at, func(string) node { return at })
	default:
		fix := fmt.Sprintf("add one to stores.%s.layout, such as %s: {key: id, route: mod}", s.Name, table)
		if nearest := suggest.Nearest(table, s.written); nearest != "" {
			fix += fmt.Sprintf("; or is %q meant to be the same table?", nearest)
		}
		at.problem(fmt.Sprintf("store %s has %d databases and no layout entry for %s", s.Name, len(s.MySQL), table), fix)
	}
}

// checkTables runs once every pipeline has been read.
func (s *storeEntry) checkTables() {
	var unsharded []string
	owners := map[route.Shard]string{}
	for _, table := range s.Tables() {
		if !slices.Contains(s.written, table) {
			unsharded = append(unsharded, table)
		}
		for _, shard := range s.Layout(table).Shards() {
			if other, taken := owners[shard]; taken {
				place := shard.Table + " in store " + s.Name
				if len(s.MySQL) > 0 {
					place = fmt.Sprintf("the table %s in database %s of store %s", shard.Table, s.MySQL[shard.Database].Name, s.Name)
				}
				s.places[table].problem(fmt.Sprintf("%s and %s would share %s", other, table, place),
					"give their layouts different names, or put {table} in the name")
				break
			}
			owners[shard] = table
		}
	}
	// A misspelt entry would leave the table it was meant for unsharded, without a word.
	for _, table := range s.Tables() {
		if s.moved[table] {
			continue
		}
		if meant := suggest.Nearest(table, unsharded); meant != "" {
			s.places[table].problem(fmt.Sprintf("no pipeline moves %s, while %s has no layout entry", table, meant),
				fmt.Sprintf("did you mean %q? If not, add %s: {} to keep that table whole", meant, meant))
		}
	}
}
