package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
	"syncer/reads"
)

func newReadsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reads PIPELINE [next | auto | PERCENT | off | brake FILE | release FILE]",
		Short: "Show or move the share of reads that goes to the target",
		Long: "Show or move the share of reads that applications built on shardkit send to the target.\n\n" +
			"  next          take the next step of the ladder, if its gates are open\n" +
			"  auto          take each step as soon as its gates open\n" +
			"  PERCENT       go to that share; only a rise has gates\n" +
			"  off           go back to 0% and end shadow reads\n" +
			"  brake FILE    the same without the cluster, through the source's first database\n" +
			"  release FILE  lift the brake",
		Args: cobra.RangeArgs(1, 3),
	}
	flags := cmd.Flags()
	allow := flags.StringSlice("allow", nil, "shard `keys` that move at any share above zero; replaces the list")
	shadow := flags.Float64("shadow", 0, "`percentage` of the reads that is compared on both sides")
	skip := flags.StringSlice("skip-gate", nil, "overrule a `gate`: "+strings.Join(reads.Skippable(), ", "))
	return remote(cmd, func(cmd *cobra.Command, client *api.Client, args []string) error {
		name, words := args[0], args[1:]
		if len(words) == 2 && (words[0] == "brake" || words[0] == "release") {
			return workBrake(cmd, words[1], name, words[0] == "brake")
		}
		order, err := parseReadsOrder(words)
		if order.SkipGates = *skip; flags.Changed("allow") {
			order.Allow = new(append([]string{}, *allow...))
		}
		if flags.Changed("shadow") {
			order.ShadowPercent = shadow
		}
		if err := errors.Join(err, order.Check()); err != nil {
			return exitWith(exitUsage, err)
		}
		var described node.Reads
		if len(words) == 0 && order.Allow == nil && order.ShadowPercent == nil {
			described, err = client.Reads(cmd.Context(), name)
		} else if described, err = client.MoveReads(cmd.Context(), name, order); err != nil && statusOf(err) == exitUnreachable {
			err = fmt.Errorf("%w\nwithout the cluster, `syncer reads %s brake FILE` takes all reads back", err, name)
		}
		if err != nil {
			return err
		}
		return report(cmd, described, func(w io.Writer) { printReads(w, described) })
	})
}

func parseReadsOrder(words []string) (order reads.Order, err error) {
	switch word := strings.Join(words, " "); word {
	case "":
	case "next":
		order.Next = true
	case "auto":
		order.Auto = true
	case "off":
		order.Percent = new(0)
	default:
		percent, err := strconv.Atoi(strings.TrimSuffix(word, "%"))
		if err != nil {
			return order, fmt.Errorf("%q is not next, auto, a whole percentage, off, brake FILE or release FILE", word)
		}
		order.Percent = &percent
	}
	return order, nil
}

func printReads(w io.Writer, d node.Reads) {
	if d.WritesTo == d.Target {
		fmt.Fprintf(w, "%s: %s takes the writes and all reads\n", d.Pipeline, d.Target)
		return
	}
	table := newColumns(w)
	line := func(shown bool, label, format string, args ...any) {
		if shown {
			fmt.Fprintf(table, "  %s\t%s\n", label, fmt.Sprintf(format, args...))
		}
	}
	fmt.Fprintf(w, "%s: %d%% of reads go to %s\n", d.Pipeline, d.Percent, d.Target)
	line(d.Active(), "for", "%s; %d reads served", time.Since(d.Since).Round(time.Second), d.Served)
	line(d.Reason != "", "because", "%s", d.Reason)
	line(d.Auto, "auto", "each step is taken when its gates open")
	line(len(d.Allow) > 0, "allowed", "%s", strings.Join(d.Allow, ", "))
	line(len(d.Withheld) > 0, "withheld", "databases %s take no reads just now", strings.Join(d.Withheld, ", "))
	line(d.Active(), "shadow", "%g%%; %d of %d differ", d.ShadowPercent, d.Different, d.Compared)
	line(d.Compared > 0, "p99", "%.2f ms on %s, %.2f ms on %s", d.SourceP99*1000, d.WritesTo, d.TargetP99*1000, d.Target)
	line(d.FailedDualWrites > 0, "dual writes", "%d failed", d.FailedDualWrites)
	if len(d.Gates) > 0 {
		fmt.Fprintln(table, "The gates of the next step:")
	}
	for _, gate := range d.Gates {
		line(true, string(gate.Verdict), "%s: %s", gate.Name, gate.Reason)
		for _, problem := range gate.Problems {
			line(true, "", "  fix: %s", problem.Fix)
		}
	}
	table.Flush()
}
