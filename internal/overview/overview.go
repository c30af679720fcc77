// Package overview makes what the console shows of a node: the stores and
// pipelines, the steps of each migration, and the sizes of the shards.
package overview

import (
	"slices"
	"time"

	"syncer/cutover"
	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/node"
)

// latestActions is how much of the audit record an Overview has.
const latestActions = 6

// Overview is all that the console shows at a glance. Making one asks no store
// anything and holds up no verb, so it may be polled.
type Overview struct {
	// Member made it, at the time Now of its clock. Totals compare only between overviews of one member.
	Member    string             `json:"member"`
	Now       time.Time          `json:"now"`
	Cluster   node.ClusterStatus `json:"cluster"`
	Stores    []StoreOutline     `json:"stores"` // in the order in which the pipelines name them
	Pipelines []Standing         `json:"pipelines"`
	Actions   []election.Action  `json:"actions"`
	Skippable []string           `json:"skippable_gates"` // of a switch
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
	Status     node.Status `json:"status"`
	Switchable bool        `json:"switchable"`
	Playbook   Playbook    `json:"playbook"`
	Reads      *node.Reads `json:"reads,omitempty"` // nil unless they can be moved
	// Changes and Copied count the rows that this member has read since it started.
	Changes int64 `json:"changes_total"`
	Copied  int64 `json:"copied_rows_total"`
}

// Of describes a node's cluster, stores and pipelines.
func Of(n *node.Node) Overview {
	actions := n.Audit()
	o := Overview{Member: n.Cluster.ID(), Now: time.Now().UTC(), Cluster: n.Members(), Skippable: cutover.Skippable(),
		Actions: actions[max(0, len(actions)-latestActions):]}
	var stores []*config.Store
	written, left := map[string]bool{}, map[string]bool{}
	for _, s := range n.Snapshots() {
		p := s.Pipeline
		o.Pipelines = append(o.Pipelines, standing(s))
		for _, store := range p.Stores() {
			if !slices.Contains(stores, store) {
				stores = append(stores, store)
			}
		}
		if len(p.From.MySQL) > 0 && !s.Fed {
			written[s.Status.WritesTo] = true
		}
		// A store that writes have left may still be where an earlier, finished pipeline put them.
		if s.Status.WritesTo == p.To.Name && s.Chained {
			left[p.From.Name] = true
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

func standing(of node.Snapshot) Standing {
	s := Standing{Status: of.Status, Switchable: of.Pipeline.Switchable(), Changes: of.Totals.Changes, Copied: of.Totals.Copied}
	if of.ReadsMovable {
		s.Reads = &of.Reads
	}
	s.Playbook = migration{pipeline: of.Pipeline, status: of.Status, gates: of.Gates, reads: s.Reads, warnings: of.Warnings}.playbook()
	return s
}
