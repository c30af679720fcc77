package config

import (
	"fmt"
	"strings"
	"time"

	"syncer/internal/suggest"
)

// The defaults of the copy and cutover settings.
const (
	defaultMaxThreadsRunning = 40
	defaultMaxReplicaLag     = 10 * time.Second
	defaultSteadyFor         = 5 * time.Minute
	defaultCleanVerifies     = 2
	defaultMaxPause          = 3 * time.Second
)

func readPipeline(name string, n node, stores map[string]*storeEntry, links *links) *Pipeline {
	f := n.fields("from", "to", "tables", "dual_write", "copy", "cutover")
	from := findStore(f.need("from", "name the store to read"), stores)
	to := findStore(f.need("to", "name the store to write"), stores)
	p := &Pipeline{
		Name: name, From: from.Store, To: to.Store,
		DualWrite: f.get("dual_write").boolean(),
		Copy:      readCopy(f.get("copy"), from.Store),
		Cutover:   readCutover(f.get("cutover")),
	}
	links.connect(p, f.get("to"))

	lines := map[string]int{}
	for _, item := range f.need("tables", "list the tables to move, as in tables: [orders]").filled().list() {
		table := readTable(item)
		if table.Name == "" {
			continue
		}
		if line, listed := lines[table.Name]; listed {
			item.problem(fmt.Sprintf("%s is already listed on line %d", table.Name, line), "remove one of the two")
			continue
		}
		lines[table.Name] = item.line
		from.use(table.Name, item)
		to.use(table.Name, item)
		links.write(p, table.Name, item)
		p.Tables = append(p.Tables, table)
	}
	return p
}

// findStore stands in a nameless store without databases for one it cannot find.
func findStore(n node, stores map[string]*storeEntry) *storeEntry {
	name := n.text()
	if s, ok := stores[name]; ok {
		return s
	}
	if name != "" && len(stores) > 0 {
		n.problem(fmt.Sprintf("there is no store %.64q", n.yaml.Value), suggest.Fix(name, sortedKeys(stores)))
	}
	return newStoreEntry("")
}

func readCopy(n node, from *Store) CopyPolicy {
	f := n.fields("from_replica", "rows_per_second", "hours", "time_zone", "max_threads_running", "max_replica_lag")
	policy := CopyPolicy{
		FromReplica:       f.get("from_replica").boolean(),
		RowsPerSecond:     f.get("rows_per_second").integer(0, 0),
		Hours:             readHours(f),
		MaxThreadsRunning: f.get("max_threads_running").integer(defaultMaxThreadsRunning, 0),
		MaxReplicaLag:     f.get("max_replica_lag").duration(defaultMaxReplicaLag, 0),
	}
	for _, db := range from.MySQL {
		if policy.FromReplica && len(db.Replicas) == 0 {
			f.get("from_replica").problem(fmt.Sprintf("database %s of store %s lists no replicas", db.Name, from.Name),
				`write its entry as {dsn: "…", replicas: ["…"]}, or remove from_replica`)
		}
	}
	return policy
}

func readCutover(n node) CutoverPolicy {
	f := n.fields("steady_for", "clean_verifies", "max_pause")
	return CutoverPolicy{
		SteadyFor:     f.get("steady_for").duration(defaultSteadyFor, 0),
		CleanVerifies: f.get("clean_verifies").integer(defaultCleanVerifies, 0),
		MaxPause:      f.get("max_pause").duration(defaultMaxPause, time.Millisecond),
	}
}

// links checks the pipelines against each other as they are read.
type links struct {
	next    map[string][]string // the stores that each store feeds; never has a cycle
	writers map[storeTable]string
}

type storeTable struct{ store, table string }

func newLinks() *links {
	return &links{next: map[string][]string{}, writers: map[storeTable]string{}}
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

func (l *links) write(p *Pipeline, table string, at node) {
	target := storeTable{p.To.Name, table}
	if other, taken := l.writers[target]; taken && target.store != "" {
		at.problem(fmt.Sprintf("pipeline %s already writes %s in store %s", other, table, target.store),
			"to merge several sources, list their databases in one store and use one pipeline")
		return
	}
	l.writers[target] = p.Name
}
