package config

import (
	"fmt"
	"strings"
)

// links checks the pipelines against each other as they are read.
type links struct {
	next     map[string][]string // the stores that each store feeds; never has a cycle
	writers  map[storeTable]string
	physical map[physicalTable]*Pipeline // finds one table behind two stores
	readings []reading
}

type storeTable struct{ store, table string }

type physicalTable struct{ address, database, table string }

func newLinks() *links {
	return &links{next: map[string][]string{}, writers: map[storeTable]string{}, physical: map[physicalTable]*Pipeline{}}
}

func (l *links) connect(p *Pipeline, at node) {
	from, to := p.From.Name, p.To.Name
	if from == "" || to == "" {
		return
	}
	if from == to {
		at.problem(fmt.Sprintf("the pipeline reads and writes store %s", to), "describe the target as a store of its own")
	} else if back := l.path(to, from, map[string]bool{}); back != nil {
		at.problem("the pipelines form a cycle: "+from+" → "+strings.Join(back, " → "), "remove one of them: rows may flow only one way")
	} else {
		l.next[from] = append(l.next[from], to)
	}
}

// path returns the stores on a way from one store to another, or nil.
func (l *links) path(from, to string, seen map[string]bool) []string {
	if from == to {
		return []string{to}
	}
	if seen[from] {
		return nil
	}
	seen[from] = true
	for _, next := range l.next[from] {
		if rest := l.path(next, to, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

func (l *links) write(p *Pipeline, listed Table, at node) {
	table := listed.Name
	target := storeTable{p.To.Name, table}
	if other, taken := l.writers[target]; taken && target.store != "" {
		at.problem(fmt.Sprintf("pipeline %s already writes %s in store %s", other, table, target.store),
			"to merge several sources, list their databases in one store and use one pipeline")
		return
	}
	l.writers[target] = p.Name
	l.chain(p, listed, at)

	layout := p.To.Layout(table)
	if layout == nil || len(p.To.MySQL) == 0 {
		return
	}
	shared := p.sharing(p.To, listed)
	for i, shard := range layout.Shards() {
		if shared(i) {
			continue
		}
		place := p.To.physical(shard)
		if other := l.physical[place]; other != nil && other.To != p.To && place.database != "" {
			at.problem(fmt.Sprintf("pipeline %s already writes %s.%s on %s, through store %s", other.Name, place.database, place.table, place.address, other.To.Name),
				"give one of the two another database or table name")
			return
		}
		l.physical[place] = p
	}
}
