package main

import (
	"cmp"
	"context"
	"log"
	"runtime"
	"slices"
	"syscall"
	"time"

	"syncer/internal/testbed"
)

// A job is what gets timed. It returns what the program under test has used, if there is one.
type job func(context.Context) (testbed.Usage, error)

// A sample is one timed run.
type sample struct {
	elapsed             time.Duration
	own, source, target testbed.Usage
}

// A result is the runs of one contender.
type result struct {
	name    string
	units   int64 // rows or transactions in one run
	samples []sample
}

// median returns the middle run, or the slower of two, with the highest peak of any run.
func (r result) median() sample {
	byElapsed := func(a, b sample) int { return cmp.Compare(a.elapsed, b.elapsed) }
	middle := slices.SortedFunc(slices.Values(r.samples), byElapsed)[len(r.samples)/2]
	for _, s := range r.samples {
		middle.own.PeakRSS = max(middle.own.PeakRSS, s.own.PeakRSS)
	}
	return middle
}

func (r result) perSecond() float64 { return float64(r.units) / r.median().elapsed.Seconds() }

// A duel is the runs of the floor and of syncer on one piece of work.
type duel struct {
	floor, syncer result
	// fenced is the floor through the fence's triggers, where syncer has to pass them.
	fenced result
}

func newDuel(units int64) *duel {
	return &duel{floor: result{name: "floor", units: units}, syncer: result{name: "syncer", units: units}}
}

func (d *duel) add(name string, floor, syncer sample) {
	log.Printf("%s: the floor took %.2f s, and syncer %.2f s", name, floor.elapsed.Seconds(), syncer.elapsed.Seconds())
	d.floor.samples, d.syncer.samples = append(d.floor.samples, floor), append(d.syncer.samples, syncer)
}

func (d *duel) both() []result { return []result{d.floor, d.syncer} }

func (r *rig) timed(ctx context.Context, run job) (s sample, err error) {
	runtime.GC()
	syscall.Sync() // Or the run's first flush would pay for writing out the restored files.
	sourceSince, targetSince := meter(r.source.PID()), meter(r.target.PID())
	start := time.Now()
	s.own, err = run(ctx)
	s.elapsed = time.Since(start)
	s.source, s.target = sourceSince(), targetSince()
	return s, err
}

// meter returns a function that gives a process's CPU time from now on. It gives zero where there is no /proc.
func meter(pid int) func() testbed.Usage {
	before, _ := testbed.UsageOf(pid)
	return func() testbed.Usage {
		after, _ := testbed.UsageOf(pid)
		after.CPU -= before.CPU
		return after
	}
}
