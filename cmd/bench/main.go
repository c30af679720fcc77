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
	"strings"
	"syscall"
	"time"
)

type settings struct {
	workloads  []workload
	rows       int64
	size       int64
	repeats    int
	replica    int64
	latencyFor time.Duration
	idleFor    time.Duration
	syncer     string
	peer       string
	peerArgs   string
	cache      string
	profiles   string
	verbose    bool
}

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
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	chosen := flags.String("workloads", goalsGroup, "what to measure, with commas between: "+strings.Join(choices(), ", "))
	flags.Int64Var(&s.rows, "rows", 1_000_000, "orders to copy, and transactions in a backlog")
	flags.Int64Var(&s.size, "size", 200_000, "narrow rows in a shape; wider ones are fewer")
	flags.IntVar(&s.repeats, "repeats", 3, "runs of each measurement; the median is reported")
	flags.Int64Var(&s.replica, "replica", 20_000, "transactions in the backlog of MySQL's own replica; 0 leaves it out")
	flags.DurationVar(&s.latencyFor, "latency-for", 15*time.Second, "how long to measure latency")
	flags.DurationVar(&s.idleFor, "idle-for", 10*time.Second, "how long to watch an idle node")
	flags.StringVar(&s.syncer, "syncer", "", "`program` to measure, in place of one built from this tree")
	flags.StringVar(&s.peer, "peer", "", "another `program` to measure; it must copy shop.orders unsharded, or resume, and exit once caught up")
	flags.StringVar(&s.peerArgs, "peer-args", "{source} {target} {dir}", "the peer's arguments: {source} and {target} are DSNs, {source-port} and {target-port} ports, {dir} is for its state")
	flags.StringVar(&s.cache, "cache", "", "`directory` that keeps the loaded source and its backlogs for the next run (3 GB)")
	flags.StringVar(&s.profiles, "profiles", "", "`directory` for a CPU profile of syncer in each workload")
	flags.BoolVar(&s.verbose, "v", false, "show what syncer and the peer print")
	if err := flags.Parse(args); err != nil {
		return s, err
	}

	if flags.NArg() > 0 {
		return s, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if s.rows < 1 || s.size < 1 || s.repeats < 1 || s.latencyFor <= 0 || s.idleFor <= 0 {
		return s, errors.New("-rows, -size, -repeats, -latency-for and -idle-for must be above zero")
	}
	var err error
	s.workloads, err = choose(strings.Split(*chosen, ","))
	return s, err
}

// run measures every chosen workload, also after one has failed.
func run(ctx context.Context, s settings, out io.Writer) error {
	r := &rig{settings: s, report: &report{out: out}}
	defer r.close()
	if err := r.open(ctx); err != nil {
		return err
	}
	r.report.heading(r.source.Version(), s)
	var failures []error
	for _, w := range s.workloads {
		if err := w.measure(ctx, r); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			log.Printf("%s failed: %v", w.name, err)
			r.report.failure(w.name)
			failures = append(failures, fmt.Errorf("%s: %w", w.name, err))
		}
	}
	return errors.Join(failures...)
}
