package node

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// skewFloor is the mean of writes to a shard below which skew is noise.
const skewFloor = 1000

// Describe sends nothing: which series exist depends on the node's role.
func (n *Node) Describe(chan<- *prometheus.Desc) {}

// Collect reports the node's own counters and view of the cluster. Only the
// leader adds the pipelines' gauges, so that each has one series in a cluster.
func (n *Node) Collect(out chan<- prometheus.Metric) {
	all := samples{out: out}
	cluster := n.Members()
	all.gauge("leader", "1 if this member runs the pipelines.", truth(n.Leading()))
	all.gauge("ready", "1 if this member has passed its checks and knows a leader.", truth(n.Ready() == nil))
	all.counter("leader_terms_total", "Times that this member began to run the pipelines.", n.terms.Load())
	for _, m := range cluster.Nodes {
		member := all.with("member", m.ID)
		member.gauge("member_up", "1 if the member answers this one and has a vote.", truth(m.Reachable && m.Voter))
		member.gauge("member_file_differs", "1 if the member's pipeline file is not the one in force.", truth(m.Reachable && m.File != cluster.File))
	}
	for _, r := range n.runners {
		s := all.with("pipeline", r.pipeline.Name)
		s.counter("transactions_total", "Transactions read from the sources.", r.counters.Transactions.Load())
		s.counter("changes_total", "Row changes to the pipeline's tables read from the sources.", r.counters.Changes.Load())
		s.counter("copied_rows_total", "Rows read by the copy.", r.counters.Copied.Load())
		s.counter("commits_total", "Transactions committed in the target.", r.counters.Commits.Load())
		s.counter("repairs_total", "Keys read again from the origin.", r.counters.Repairs.Load())
		const errorsHelp = "Faults that ended an attempt: retried (transient) or not (stop)."
		s.with("kind", "transient").counter("errors_total", errorsHelp, r.retries.Load())
		s.with("kind", "stop").counter("errors_total", errorsHelp, r.stops.Load())
		if n.Leading() {
			s.pipeline(r.status())
			s.reads(r.record().Reads)
		}
	}
}

func (s samples) pipeline(status Status) {
	for _, state := range States() {
		s.with("state", string(state)).gauge("pipeline_state", "1 for the state that the pipeline is in.", truth(state == status.State))
	}
	s.gauge("epoch", "The epoch of the latest attempt.", float64(status.Epoch))
	s.gauge("lag_known", "0 while the lag cannot be measured, and its series is absent.", truth(status.LagSeconds != nil))
	s.known("lag_seconds", "Age of the oldest committed change that is not in the target.", status.LagSeconds)
	s.gauge("dead_letters", "Rows that the target rejected and that are set aside.", float64(status.DeadLetters))
	s.verification(status.Verification)
	s.cutover(status)
	s.known("copy_seconds_left", "Estimated time until the rows are copied.", status.Copy.SecondsLeft)
	for _, source := range status.Sources {
		s := s.with("source", source.Name)
		s.known("source_lag_seconds", "The lag behind one source server.", source.LagSeconds)
		if source.Behind != nil {
			s.gauge("source_transactions_behind", "Transactions of a source server that are not applied.", float64(*source.Behind))
		}
		if source.RetainedUntil != nil {
			s.gauge("source_retention_seconds", "Time until the server may purge a change that is not applied.", time.Until(*source.RetainedUntil).Seconds())
		}
	}
	for _, shard := range status.Shards {
		s.with("shard", shard.Name).known("shard_lag_seconds", "The lag of one target database.", shard.LagSeconds)
	}
	for _, table := range status.Copy.Tables {
		s := s.with("table", table.Name)
		s.gauge("copy_rows", "Rows of the table that are copied.", float64(table.Rows))
		s.gauge("copy_rows_estimate", "Rows that the table is thought to have.", float64(table.Estimate))
		s.known("write_skew_ratio", "Rows sent to the table's busiest shard over the mean, in this attempt.", skew(table.Writes))
	}
}

func skew(writes []int64) *float64 {
	var total int64
	for _, n := range writes {
		total += n
	}
	if total == 0 || total < skewFloor*int64(len(writes)) {
		return nil
	}
	return new(float64(slices.Max(writes)) * float64(len(writes)) / float64(total))
}

// samples emits metrics that share labels.
type samples struct {
	out           chan<- prometheus.Metric
	names, values []string
}

func (s samples) with(name, value string) samples {
	return samples{s.out, append(slices.Clip(s.names), name), append(slices.Clip(s.values), value)}
}

func (s samples) emit(name, help string, kind prometheus.ValueType, value float64) {
	desc := prometheus.NewDesc("syncer_"+name, help, s.names, nil)
	metric, err := prometheus.NewConstMetric(desc, kind, value, s.values...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.out <- metric
}

func (s samples) gauge(name, help string, value float64) {
	s.emit(name, help, prometheus.GaugeValue, value)
}

func (s samples) known(name, help string, value *float64) {
	if value != nil {
		s.gauge(name, help, *value)
	}
}

func (s samples) counter(name, help string, value int64) {
	s.emit(name, help, prometheus.CounterValue, float64(value))
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
