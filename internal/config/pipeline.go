package config

import (
	"fmt"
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
	f := n.fields("from", "to", "tables", "dual_write", "dead_letters", "copy", "verify", "reads", "cutover")
	from := findStore(f.need("from", "name the store to read"), stores)
	to := findStore(f.need("to", "name the store to write"), stores)
	p := &Pipeline{
		Name: name, From: from.Store, To: to.Store,
		DualWrite: f.get("dual_write").boolean(),
		Copy:      readCopy(f.get("copy"), from.Store),
	}
	if p.DeadLetters = f.get("dead_letters").boolean(); p.DeadLetters && len(to.MySQL) > 0 {
		f.get("dead_letters").problem("a MySQL target never passes over a row", "remove it")
	}
	if from.Search != nil {
		f.get("from").problem("an Elasticsearch store cannot be read", "name a MySQL or Kafka store")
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
		links.write(p, table, item)
		p.Tables = append(p.Tables, table)
	}
	p.noteGrowth()
	p.Cutover = readCutover(f.get("cutover"), p)
	p.Reads = readReads(f.get("reads"))
	p.Verify = readVerify(f.get("verify"), p)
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

// byTable reads a map whose keys are tables of a pipeline.
func (n node) byTable(p *Pipeline) []entry {
	entries := n.entries()
	for _, e := range entries {
		if p.index(e.key) < 0 {
			e.problem("the pipeline has no such table", suggest.Fix(e.key, p.TableNames()))
		}
	}
	return entries
}
