// Package metrics reports a node to Prometheus. docs/monitoring.md lists the series.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"syncer/internal/node"
)

// Collector implements prometheus.Collector.
type Collector struct{ Node *node.Node }

// Describe sends nothing: which series exist depends on the node's role.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect reports the node's own counters and view of the cluster. Only the
// leader adds the pipelines' gauges, so that each has one series in a cluster.
func (c Collector) Collect(out chan<- prometheus.Metric) {
	n, all := c.Node, samples{out: out}
	cluster := n.Members()
	all.gauge("leader", "1 if this member runs the pipelines.", truth(n.Leading()))
	all.gauge("ready", "1 if this member has passed its checks and knows a leader.", truth(n.Ready() == nil))
	all.counter("leader_terms_total", "Times that this member began to run the pipelines.", n.Terms())
	for _, m := range cluster.Nodes {
		member := all.with("member", m.ID)
		member.gauge("member_up", "1 if the member answers this one and has a vote.", truth(m.Reachable && m.Voter))
		member.gauge("member_file_differs", "1 if the member's pipeline file is not the one in force.", truth(m.Reachable && m.File != cluster.File))
	}
	for _, p := range n.Snapshots() {
		s := all.with("pipeline", p.Status.Name)
		s.counter("transactions_total", "Transactions read from the sources.", p.Totals.Transactions)
		s.counter("changes_total", "Row changes to the pipeline's tables read from the sources.", p.Totals.Changes)
		s.counter("copied_rows_total", "Rows read by the copy.", p.Totals.Copied)
		s.counter("commits_total", "Transactions committed in the target.", p.Totals.Commits)
		s.counter("repairs_total", "Keys read again from the origin.", p.Totals.Repairs)
		const errorsHelp = "Faults that ended an attempt: retried (transient) or not (stop)."
		s.with("kind", "transient").counter("errors_total", errorsHelp, p.Totals.Retries)
		s.with("kind", "stop").counter("errors_total", errorsHelp, p.Totals.Stops)
		if n.Leading() {
			s.pipeline(p.Status)
			s.reads(p.Reads)
		}
	}
}
