package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"syncer/internal/testbed"
)

// A report prints each measurement as it ends.
type report struct {
	out io.Writer
	// shapes holds each line of the table of shapes.
	shapes map[string]*duel
}

func (p *report) printf(format string, args ...any) { fmt.Fprintf(p.out, format, args...) }

func (p *report) heading(version string, s settings) {
	p.printf("MySQL %s, %d cores, -rows %d, -size %d. Each line is the median of up to %d runs.\n", version, runtime.NumCPU(), s.rows, s.size, s.repeats)
	p.printf("Processes show CPU seconds and peak RSS. The rows were checked after every run.\n")
}

func (p *report) failure(name string) { p.printf("%s FAILED\n", name) }

// race takes the floor's result first.
func (p *report) race(name, unit string, goal float64, results []result) {
	p.printf("\n%s (goal: at most %g× the floor)\n", name, goal)
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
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
			p.printf("  The %s had a backlog of only %d transactions, unsharded; its multiple compares rates.\n", r.name, r.units)
		}
	}
}

func describe(u testbed.Usage) string {
	if u == (testbed.Usage{}) {
		return "-"
	}
	return fmt.Sprintf("%.2f s %d MB", u.CPU.Seconds(), u.PeakRSS>>20)
}

func (p *report) latency(name string, goal time.Duration, r latencyResult) {
	p.printf("\n%s (goal: p99 under %d ms at %d transactions/s)\n", name, goal.Milliseconds(), latencyRate)
	p.printf("  %.0f transactions/s; %d inserts timed from being sent to being seen by a SELECT every %s\n", r.perSecond, len(r.delays), pollEvery)
	if r.perSecond < 0.95*latencyRate {
		p.printf("  The source fell short of the rate, so these figures do not test the goal.\n")
	}
	if len(r.delays) == 0 {
		return
	}
	slices.Sort(r.delays)
	percentile := func(n int) float64 { return float64(r.delays[(len(r.delays)*n+99)/100-1]) / float64(time.Millisecond) }
	p.printf("  p50 %.1f ms, p99 %.1f ms, max %.1f ms\n", percentile(50), percentile(99), percentile(100))
	p.printf("  program %s, source %s, target %s\n", describe(r.own), describe(r.source), describe(r.target))
}

func (p *report) switches(w switchWorkload, r switchResult) {
	p.printf("\n%s (goal: a pause under %s with %d tables in %d databases)\n", w.name, w.goal, w.to.shards, w.to.databases)
	p.printf("  arming took %.1f s; %d switches, there and back in turn; none of %d acknowledged writes lost or repeated\n",
		r.arming.Seconds(), len(r.pauses), r.writes)
	all := make([]int64, len(r.pauses))
	for i, pause := range r.pauses {
		all[i] = pause.Milliseconds()
	}
	sorted := slices.Sorted(slices.Values(all))
	p.printf("  slowest write of a switch: median %d ms, max %d ms, all %v\n", sorted[len(all)/2], sorted[len(all)-1], all)
}

// shape prints one line of the table of shapes, whose columns have fixed widths so that no line waits for the next.
func (p *report) shape(s shape, phase string, d *duel) {
	if p.shapes == nil {
		p.shapes = map[string]*duel{}
		p.printf("\nshapes (goal: at most %g× the floor)\n", shapeGoal)
		p.printf("  %-29s %7s %8s %8s %7s  %10s %6s %6s %7s\n", "", "rows", "floor s", "syncer s", "× floor", "CPU syncer", "source", "target", "peak MB")
	}
	p.shapes[s.name+" "+phase] = d
	floor, own := d.floor.median(), d.syncer.median()
	p.printf("  %-21s %-7s %7d %8.2f %8.2f %7.2f  %10.2f %6.2f %6.2f %7d", s.name, phase, d.floor.units, floor.elapsed.Seconds(), own.elapsed.Seconds(),
		own.elapsed.Seconds()/floor.elapsed.Seconds(), own.own.CPU.Seconds(), own.source.CPU.Seconds(), own.target.CPU.Seconds(), own.own.PeakRSS>>20)
	if len(d.fenced.samples) > 0 {
		fenced := d.fenced.median().elapsed.Seconds()
		p.printf("  %.2f× the floor through the same triggers, %.2f s", own.elapsed.Seconds()/fenced, fenced)
	}
	if other, measured := p.shapes[s.versus+" "+phase]; measured {
		p.printf("  %.2f of the throughput of %s (goal: 0.5; the floor's own: %.2f)",
			d.syncer.perSecond()/other.syncer.perSecond(), s.versus, d.floor.perSecond()/other.floor.perSecond())
	}
	p.printf("\n")
}

func (p *report) startupHeading() {
	p.printf("\n%s (milliseconds, with nothing to do; `version` is the floor of every command)\n", startupWorkload)
	p.printf("  %-11s %8s %11s %13s %8s %8s %18s\n", "", "version", "run --once", "to streaming", "check", "status", "GET /v1/pipelines")
}

func (p *report) startup(name string, t startupTimes) {
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	p.printf("  %-11s %8.1f %11.1f %13.1f %8.1f %8.1f %18.1f\n", name, ms(t.bare), ms(t.once), ms(t.streaming), ms(t.check), ms(t.status), ms(t.list))
}

func (p *report) idle(single, leader, follower float64) {
	p.printf("\n%s (goal: under 1%% of a core)\n", idleWorkload)
	p.printf("  single node %.1f%%; of three members, the leader %.1f%% and a follower %.1f%%\n", 100*single, 100*leader, 100*follower)
}
