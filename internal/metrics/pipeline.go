package metrics

import (
	"slices"
	"time"

	"syncer/internal/node"
)

func (s samples) pipeline(status node.Status) {
	for _, state := range node.States() {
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

// skewFloor is the mean of writes to a shard below which skew is noise.
const skewFloor = 1000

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

func (s samples) verification(v node.Verification) {
	s.gauge("differences", "Confirmed differences that are not mended.", float64(v.Remaining))
	s.gauge("differences_frozen", "Differences that repairs have given up on.", float64(v.Frozen))
	s.gauge("differences_unacknowledged", "Differences found since a person last acknowledged them.", float64(v.Unacknowledged))
	s.gauge("repair_suspended", "1 while differences over a threshold await acknowledgement.", truth(v.Suspended != ""))
	s.gauge("clean_passes", "Full passes in a row that found no difference.", float64(v.CleanPasses))
	s.gauge("caught_up", "1 once the pipeline has been level, without new differences, for cutover.steady_for.", truth(v.CaughtUp))
}

func (s samples) cutover(status node.Status) {
	c := status.Cutover
	s.gauge("reverse", "1 while the pipeline runs from its file's target to its source.", truth(status.Direction == "reverse"))
	s.gauge("armed", "1 while the tables are to be fenced.", truth(c.Armed))
	s.gauge("cutover_failing", "1 while a fence, a trigger or a hook is not as it should be.", truth(c.Error != ""))
	s.known("switch_pause_seconds", "How long both sides were closed in this member's last switch.", c.PauseSeconds)
	s.counter("dual_writes_total", "Rows that the application has written on the passive side.", c.DualWrites)
	s.counter("stray_writes_total", "Rows that anyone else has written there.", c.Strays)
	if c.Refused != nil {
		s.counter("refused_writes_total", "Writes that the fence has refused.", *c.Refused)
	}
}

func (s samples) reads(r node.Reads) {
	s.gauge("reads_percent", "The share of keys that applications read from the passive target.", float64(r.Percent))
	s.gauge("reads_compared", "Shadow reads at the present share.", float64(r.Compared))
	s.gauge("reads_different", "Shadow reads at the present share that the target failed or answered otherwise.", float64(r.Different))
	s.counter("failed_dual_writes_total", "Dual writes that applications could not make.", r.FailedDualWrites)
}
