package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/engine"
	"syncer/internal/node"
	"syncer/internal/wake"
)

func newStatusCommand() *cobra.Command {
	var watch bool
	cmd := remote(&cobra.Command{
		Use:   "status [PIPELINE]",
		Short: "Show state, progress and lag; for one pipeline also tables and positions",
		Args:  cobra.MaximumNArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if watch {
			return watchStatus(cmd, client, args)
		}
		shown, err := showStatus(cmd, client, args, "")
		if err == nil && slices.ContainsFunc(shown, func(s node.Status) bool { return s.State == node.Stopped }) {
			return exitWith(exitNo, nil)
		}
		return err
	})
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "show it again every second, until interrupted")
	return cmd
}

// watchStatus outlasts a node that is restarting.
func watchStatus(cmd *cobra.Command, client *api.Client, args []string) error {
	for {
		heading := time.Now().Format(time.TimeOnly) + "\n"
		if isTerminal(cmd.OutOrStdout()) {
			heading = "\x1b[H\x1b[2J" + heading
		}
		if _, err := showStatus(cmd, client, args, heading); err != nil && cmd.Context().Err() == nil {
			if statusOf(err) != exitUnreachable {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%ssyncer: %v\n", heading, err)
		}
		if !wake.After(cmd.Context(), time.Second) {
			return nil
		}
	}
}

func showStatus(cmd *cobra.Command, client *api.Client, args []string, heading string) ([]node.Status, error) {
	if len(args) == 0 {
		all, err := client.Pipelines(cmd.Context())
		if err != nil {
			return nil, err
		}
		return all.Pipelines, report(cmd, all, func(w io.Writer) {
			fmt.Fprint(w, heading)
			printSummary(w, all.Pipelines...)
		})
	}
	status, err := client.Pipeline(cmd.Context(), args[0])
	if err != nil {
		return nil, err
	}
	return []node.Status{status}, report(cmd, status, func(w io.Writer) {
		fmt.Fprint(w, heading)
		printSummary(w, status)
		printDetail(w, status)
		fmt.Fprintln(w)
		printVerification(w, status.Name, status.Verification)
		printCutover(w, status)
	})
}

func newColumns(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

func printSummary(w io.Writer, statuses ...node.Status) {
	table := newColumns(w)
	fmt.Fprintln(table, "PIPELINE\tSTATE\tFLOW\tLAG\tCOPY")
	for _, s := range statuses {
		fmt.Fprintf(table, "%s\t%s\t%s → %s\t%s\t%s\n", s.Name, s.State, s.From, s.To, describeLag(s.LagSeconds), describeCopy(s.Copy))
	}
	table.Flush()
	for _, s := range statuses {
		if s.Error != "" {
			fmt.Fprintf(w, "\n%s: %s\n", s.Name, s.Error)
		} else if s.Activity != "" {
			fmt.Fprintf(w, "\n%s: %s\n", s.Name, s.Activity)
		}
		if s.DeadLetters > 0 {
			fmt.Fprintf(w, "\n%s: %d rows are set aside; see `syncer dead-letters %[1]s`\n", s.Name, s.DeadLetters)
		}
	}
}

func printDetail(w io.Writer, s node.Status) {
	table := newColumns(w)
	if len(s.Copy.Tables) > 0 {
		fmt.Fprintln(table, "\nTABLE\tSTAGE\tROWS COPIED")
	}
	for _, t := range s.Copy.Tables {
		fmt.Fprintf(table, "%s\t%s\t%s\n", t.Name, t.Stage, describeRows(t, s.Cutover.Switch > 0))
	}
	if len(s.Sources) > 0 {
		fmt.Fprintln(table, "\nSOURCE\tLAG\tBEHIND\tBINLOG LEFT\tAPPLIED")
	}
	for _, source := range s.Sources {
		behind, retention := "unknown", "-"
		if source.Behind != nil {
			behind = fmt.Sprint(*source.Behind)
		}
		if source.RetainedUntil != nil {
			retention = describeRetention(time.Until(*source.RetainedUntil))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", source.Name, describeLag(source.LagSeconds), behind, retention, source.Applied)
	}
	if len(s.Shards) > 0 {
		fmt.Fprintln(table, "\nSHARD\tLAG")
	}
	for _, shard := range s.Shards {
		fmt.Fprintf(table, "%s\t%s\n", shard.Name, describeLag(shard.LagSeconds))
	}
	table.Flush()
}

// describeRows allows for a flow that a switch began: its target had every row from the start.
func describeRows(t engine.TableStatus, switched bool) string {
	switch {
	case t.Stage == engine.Copied && t.Rows == 0 && switched:
		return "none needed: both sides were equal at the switch"
	case t.Estimate > t.Rows:
		return fmt.Sprintf("%d of about %d", t.Rows, t.Estimate)
	}
	return fmt.Sprint(t.Rows)
}

func describeRetention(left time.Duration) string {
	const day = 24 * time.Hour
	if left = max(0, left).Round(time.Second); left >= 2*day {
		return fmt.Sprintf("%d days", left/day)
	}
	return left.String()
}

func describeLag(seconds *float64) string {
	if seconds == nil {
		return "unknown"
	}
	return time.Duration(*seconds * float64(time.Second)).Round(time.Millisecond).String()
}

func describeCopy(c engine.CopyStatus) string {
	switch {
	case len(c.Tables) == 0:
		return "-"
	case !slices.ContainsFunc(c.Tables, func(t engine.TableStatus) bool { return t.Stage != engine.Copied }):
		return "done"
	case !slices.ContainsFunc(c.Tables, func(t engine.TableStatus) bool { return t.Stage != engine.Copied && t.Stage != engine.Indexing }):
		return fmt.Sprintf("%d rows, building indexes", c.Rows)
	}
	text := fmt.Sprintf("%d of about %d rows", c.Rows, max(c.Rows, c.Estimate))
	if c.SecondsLeft != nil {
		text += fmt.Sprintf(", %.0f a second, %s left", c.RowsPerSecond, time.Duration(*c.SecondsLeft)*time.Second)
	}
	return text
}
