package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/engine"
	"syncer/internal/node"
	"syncer/verify"
)

func newDifferencesCommand() *cobra.Command {
	var acknowledge bool
	cmd := remote(&cobra.Command{
		Use:   "differences PIPELINE",
		Short: "List the latest passes and the differences that remain, or acknowledge them",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if acknowledge {
			status, err := client.Acknowledge(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return reportOrder(cmd, status, "acknowledged; no repair is suspended or frozen")
		}
		found, err := client.Findings(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		unmended := slices.ContainsFunc(found.Running, func(p verify.Report) bool { return p.Remaining() > 0 })
		v := found.Pipeline.Verification
		return answer(cmd, found, unmended || v.Remaining > 0 || v.Suspended != "", func(w io.Writer) { printFindings(w, found) })
	})
	cmd.Flags().BoolVar(&acknowledge, "acknowledge", false, "let automatic repair and switching go on, and thaw frozen rows")
	return cmd
}

func printFindings(w io.Writer, found node.Findings) {
	if passes := append(found.Finished, found.Running...); len(passes) > 0 {
		table := newColumns(w)
		fmt.Fprintln(table, "PASS\tMODE\tBEGAN\tROWS\tFOUND\tREPAIRED\tRESULT")
		for _, p := range passes {
			result := "finished"
			if p.Error != "" {
				result = "failed: " + p.Error
			} else if p.FinishedAt.IsZero() {
				if result = "under way"; found.Pipeline.State != node.State(engine.Streaming) {
					result += "; the pipeline is " + string(found.Pipeline.State)
				}
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%s\n", p.Slot, p.Mode, p.StartedAt.Format(time.RFC3339), p.Rows, p.Found, p.Repaired, result)
		}
		table.Flush()
		fmt.Fprintln(w)
	}
	for _, p := range found.Running {
		if len(p.Differences) > 0 {
			fmt.Fprintf(w, "found so far by the %s pass:\n", p.Slot)
			printDifferences(w, p.Differences, p.Found)
		}
	}
	if len(found.Differences) > 0 {
		fmt.Fprintln(w, "left by finished passes:")
	}
	printDifferences(w, found.Differences, found.Pipeline.Verification.Remaining)
	printVerification(w, found.Pipeline.Name, found.Pipeline.Verification)
}
