package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"syncer/cutover"
	"syncer/internal/api"
	"syncer/internal/node"
)

func newSwitchCommand() *cobra.Command {
	var request node.SwitchRequest
	cmd := remote(&cobra.Command{
		Use:   "switch PIPELINE --to STORE",
		Short: "Move writes to a store, and run the pipeline from it",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if request.To == "" {
			return exitWith(exitUsage, errors.New("name the store that is to take writes with --to"))
		}
		result, err := client.Switch(cmd.Context(), args[0], request)
		if err != nil {
			return err
		}
		return answer(cmd, result, result.Failed(), func(w io.Writer) { printSwitch(w, result, request) })
	})
	cmd.Flags().StringVar(&request.To, "to", "", "the `store` that is to take writes")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "show each gate, and change nothing")
	cmd.Flags().StringSliceVar(&request.SkipGates, "skip-gate", nil, "go on although the gate of this `name` fails: "+strings.Join(cutover.Skippable(), ", "))
	return cmd
}

func printSwitch(w io.Writer, r node.SwitchReport, request node.SwitchRequest) {
	for _, gate := range r.Gates {
		if gate.Verdict == cutover.Passed && request.DryRun {
			fmt.Fprintf(w, "%-8s%-14s%s\n", gate.Verdict, gate.Name, gate.Reason)
		}
		for _, p := range gate.Problems {
			fmt.Fprintf(w, "%-8s%-14s%s: %s\n%22sfix: %s\n", gate.Verdict, gate.Name, p.Where, p.What, "", p.Fix)
		}
	}
	s, pause := r.Pipeline, describeLag(&r.PauseSeconds)
	fmt.Fprintf(w, "%s: %s\n", s.Name, map[node.Outcome]string{
		node.Switched:  fmt.Sprintf("%s takes writes, after a pause of %s; changes now flow %s → %s", s.WritesTo, pause, s.From, s.To),
		node.Unchanged: s.WritesTo + " takes writes already",
		node.Ready:     "ready to switch to " + request.To + "; nothing was changed",
		node.Refused:   "refused; " + s.WritesTo + " goes on taking writes",
		node.Aborted:   fmt.Sprintf("aborted after a pause of %s; %s goes on taking writes", pause, s.WritesTo),
	}[r.Outcome])
	if r.Error != "" {
		fmt.Fprintln(w, r.Error)
	}
}
