package node

import (
	"slices"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/config"
)

// latestActions is how much of the audit record an Overview has.
const latestActions = 6

// Overview is all that the console shows at a glance. Making one asks no store
// anything and holds up no verb, so it may be polled.
type Overview struct {
	// Member made it, at the time Now of its clock. Totals compare only between overviews of one member.
	Member    string            `json:"member"`
	Now       time.Time         `json:"now"`
	Cluster   ClusterStatus     `json:"cluster"`
	Stores    []StoreOutline    `json:"stores"` // in the order in which the pipelines name them
	Pipelines []Standing        `json:"pipelines"`
	Actions   []election.Action `json:"actions"`
	Skippable []string          `json:"skippable_gates"` // of a switch
}

// StoreOutline describes a store without its addresses.
type StoreOutline struct {
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Databases int    `json:"databases"`
	// Parts counts the tables, topics or indexes that its layouts make.
	Parts int `json:"parts"`
	// TakesWrites says that some table is written here by the application, and by no pipeline.
	TakesWrites bool `json:"takes_writes"`
}

// Standing is a pipeline's status with its place in the migration.
type Standing struct {
	Status     Status   `json:"status"`
	Switchable bool     `json:"switchable"`
	Playbook   Playbook `json:"playbook"`
	Reads      *Reads   `json:"reads,omitempty"` // nil unless they can be moved
	// Changes and Copied count the rows that this member has read since it started.
	Changes int64 `json:"changes_total"`
	Copied  int64 `json:"copied_rows_total"`
}

// Overview describes the cluster, the stores and the pipelines.
func (n *Node) Overview() Overview {
	actions := n.Audit()
	o := Overview{Member: n.Cluster.ID(), Now: time.Now().UTC(), Cluster: n.Members(), Skippable: cutover.Skippable(),
		Actions: append([]election.Action{}, actions[max(0, len(actions)-latestActions):]...)}
	var stores []*config.Store
	written, left := map[string]bool{}, map[string]bool{}
	for _, r := range n.runners {
		standing := r.standing(o.Now)
		o.Pipelines = append(o.Pipelines, standing)
		for _, store := range []*config.Store{r.pipeline.From, r.pipeline.To} {
			if !slices.Contains(stores, store) {
				stores = append(stores, store)
			}
		}
		if len(r.pipeline.From.MySQL) > 0 && len(r.feeders()) == 0 {
			written[standing.Status.WritesTo] = true
		}
		// A store that writes have left may still be where an earlier, finished pipeline put them.
		if standing.Status.WritesTo == r.pipeline.To.Name && len(r.upstream) > 0 {
			left[r.pipeline.From.Name] = true
		}
	}
	for _, store := range stores {
		o.Stores = append(o.Stores, outline(store, written[store.Name] && !left[store.Name]))
	}
	return o
}

func outline(store *config.Store, takesWrites bool) StoreOutline {
	o := StoreOutline{Name: store.Name, Kind: "elasticsearch", Databases: len(store.MySQL), TakesWrites: takesWrites}
	switch {
	case len(store.MySQL) > 0:
		o.Kind = "mysql"
	case store.Kafka != nil:
		o.Kind = "kafka"
	}
	for _, table := range store.Tables() {
		o.Parts += len(store.Layout(table).Shards())
	}
	return o
}

func (r *runner) standing(now time.Time) Standing {
	c, status := r.record().Cutover, r.status()
	s := Standing{Status: status, Switchable: r.pipeline.Switchable(), Changes: r.counters.Changes.Load(), Copied: r.counters.Copied.Load()}
	if r.refuseReads() == nil {
		s.Reads = new(r.describeReads())
	}
	found := cutover.Findings{}
	found.AddProgress(r.progress(status, c))
	gates, _ := found.Judge(c.Writer.Other(), nil)
	s.Playbook = migration{pipeline: r.pipeline, status: status, gates: gates, reads: s.Reads, warnings: r.farewell(c, now).Warnings}.playbook()
	return s
}
