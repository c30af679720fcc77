package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"syncer/internal/testbed"
)

func printHeading(out io.Writer, r *rig) {
	fmt.Fprintf(out, "MySQL %s, %d cores, %d orders onto 4 shards in 2 databases. Each line is the median of up to %d runs.\n",
		r.source.Version(), runtime.NumCPU(), r.rows, r.repeats)
	fmt.Fprintln(out, "Processes show CPU seconds and peak RSS. The rows were checked after every run.")
}

func byElapsed(a, b sample) int { return cmp.Compare(a.elapsed, b.elapsed) }

// median returns the middle run, or the slower of two, with the highest peak of any run.
func (r result) median() sample {
	middle := slices.SortedFunc(slices.Values(r.samples), byElapsed)[len(r.samples)/2]
	for _, s := range r.samples {
		middle.own.PeakRSS = max(middle.own.PeakRSS, s.own.PeakRSS)
	}
	return middle
}

func (r result) perSecond() float64 { return float64(r.units) / r.median().elapsed.Seconds() }

func printWorkload(out io.Writer, w workload, results []result) {
	unit := "transactions"
	if w.isCopy() {
		unit = "rows"
	}
	fmt.Fprintf(out, "\n%s (goal: at most %.1f× the floor)\n", w.name, w.goal)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\t\tseconds\t× floor\t%s/s\tprogram\tsource\ttarget\tall runs\n", unit)
	floor := results[0]
	for _, r := range results {
		s := r.median()
		runs := make([]string, len(r.samples))
		for i, run := range r.samples {
			runs[i] = fmt.Sprintf("%.2f", run.elapsed.Seconds())
		}
		fmt.Fprintf(table, "\t%s\t%.2f\t%.2f\t%.0f\t%s\t%s\t%s\t%s\n", r.name, s.elapsed.Seconds(), floor.perSecond()/r.perSecond(),
			r.perSecond(), describe(s.own), describe(s.source), describe(s.target), strings.Join(runs, " "))
	}
	_ = table.Flush()
	for _, r := range results {
		if r.units != floor.units {
			fmt.Fprintf(out, "  The %s had a backlog of only %d transactions, unsharded; its multiple compares rates.\n", r.name, r.units)
		}
	}
}

func describe(u testbed.Usage) string {
	if u == (testbed.Usage{}) {
		return "-"
	}
	return fmt.Sprintf("%.2f s %d MB", u.CPU.Seconds(), u.PeakRSS>>20)
}

func printLatency(out io.Writer, name string, goalMillis int, r latencyResult) {
	fmt.Fprintf(out, "\n%s (goal: p99 under %d ms at %d transactions/s)\n", name, goalMillis, latencyRate)
	fmt.Fprintf(out, "  %.0f transactions/s; %d inserts timed from being sent to being seen by a SELECT every %s\n", r.perSecond, len(r.delays), pollEvery)
	if r.perSecond < 0.95*latencyRate {
		fmt.Fprintln(out, "  The source fell short of the rate, so these figures do not test the goal.")
	}
	if len(r.delays) == 0 {
		return
	}
	slices.Sort(r.delays)
	percentile := func(p int) float64 { return float64(r.delays[(len(r.delays)*p+99)/100-1]) / float64(time.Millisecond) }
	fmt.Fprintf(out, "  p50 %.1f ms, p99 %.1f ms, max %.1f ms\n", percentile(50), percentile(99), percentile(100))
	fmt.Fprintf(out, "  program %s, source %s, target %s\n", describe(r.own), describe(r.source), describe(r.target))
}
