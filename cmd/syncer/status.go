package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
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
