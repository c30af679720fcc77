// Bench times the real syncer program against the least time that the target
// server needs for the same rows, and checks the rows after every run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type settings struct {
	workloads  []string
	rows       int64
	repeats    int
	replica    int64
	latencyFor time.Duration
	syncer     string
	peer       string
	peerArgs   string
	cache      string
	profiles   string
	verbose    bool
}

const latencyWorkload = "latency"

func main() {
	log.SetFlags(log.Ltime)
	s, err := parseFlags(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, s, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) (settings, error) {
	var s settings
	known := []string{}
	for _, w := range workloads {
		known = append(known, w.name)
	}
	known = append(known, verifyWorkload, publishWorkload.name, searchWorkload.name, latencyWorkload, sellerWorkload)
	for _, w := range switchWorkloads {
		known = append(known, w.name)
	}

	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	chosen := flags.String("workloads", strings.Join(known, ","), "what to measure")
	flags.Int64Var(&s.rows, "rows", 1_000_000, "orders to copy, and transactions in a backlog")
	flags.IntVar(&s.repeats, "repeats", 3, "runs of each measurement; the median is reported")
	flags.Int64Var(&s.replica, "replica", 20_000, "transactions in the backlog of MySQL's own replica; 0 leaves it out")
	flags.DurationVar(&s.latencyFor, "latency-for", 15*time.Second, "how long to measure latency")
	flags.StringVar(&s.syncer, "syncer", "", "`program` to measure, in place of one built from this tree")
	flags.StringVar(&s.peer, "peer", "", "another `program` to measure; it must copy shop.orders unsharded, or resume, and exit once caught up")
	flags.StringVar(&s.peerArgs, "peer-args", "{source} {target} {dir}", "the peer's arguments: {source} and {target} are DSNs, {source-port} and {target-port} ports, {dir} is for its state")
	flags.StringVar(&s.cache, "cache", "", "`directory` that keeps the loaded source and its backlogs for the next run (3 GB)")
	flags.StringVar(&s.profiles, "profiles", "", "`directory` for a CPU profile of syncer in each workload")
	flags.BoolVar(&s.verbose, "v", false, "show what syncer and the peer print")
	if err := flags.Parse(args); err != nil {
		return s, err
	}

	s.workloads = strings.Split(*chosen, ",")
	for _, name := range s.workloads {
		if !slices.Contains(known, name) {
			return s, fmt.Errorf("there is no workload %q: choose among %s", name, strings.Join(known, ", "))
		}
	}
	if flags.NArg() > 0 {
		return s, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if s.rows < 1 || s.repeats < 1 || s.latencyFor <= 0 {
		return s, errors.New("-rows, -repeats and -latency-for must be above zero")
	}
	return s, nil
}

func run(ctx context.Context, s settings, out io.Writer) error {
	r := &rig{settings: s}
	defer r.close()
	if err := r.open(ctx); err != nil {
		return err
	}
	printHeading(out, r)
	for _, w := range workloads {
		if !slices.Contains(s.workloads, w.name) {
			continue
		}
		results, err := r.measureWorkload(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printWorkload(out, w, results)
	}
	if slices.Contains(s.workloads, verifyWorkload) {
		results, err := r.measureVerify(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", verifyWorkload, err)
		}
		printWorkload(out, workload{name: verifyWorkload, goal: verifyGoal}, results)
	}
	if slices.Contains(s.workloads, publishWorkload.name) {
		results, err := r.measurePublish(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", publishWorkload.name, err)
		}
		printWorkload(out, publishWorkload, results)
	}
	if slices.Contains(s.workloads, searchWorkload.name) {
		results, err := r.measureSearch(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", searchWorkload.name, err)
		}
		printWorkload(out, searchWorkload, results)
	}
	if slices.Contains(s.workloads, latencyWorkload) {
		result, err := r.measureLatency(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", latencyWorkload, err)
		}
		printLatency(out, latencyWorkload, 50, result)
	}
	if slices.Contains(s.workloads, sellerWorkload) {
		result, err := r.measureSellerLatency(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", sellerWorkload, err)
		}
		printLatency(out, sellerWorkload, 250, result)
	}
	for _, w := range switchWorkloads {
		if !slices.Contains(s.workloads, w.name) {
			continue
		}
		result, err := r.measureSwitch(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printSwitch(out, w, result)
	}
	return nil
}
