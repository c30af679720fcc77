package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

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
		err = report(cmd, result, func(w io.Writer) { printSwitch(w, result, request) })
		if err == nil && result.Failed() {
			return exitWith(exitNo, nil)
		}
		return err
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

// printCutover adds to a pipeline's status what there is to say of its fences.
func printCutover(w io.Writer, s node.Status) {
	c := s.Cutover
	if c.Armed || c.Switch > 0 {
		fmt.Fprintf(w, "\nWrites go to %s", s.WritesTo)
		if c.Switch > 0 {
			fmt.Fprintf(w, " since %s", c.SwitchedAt.Format(time.RFC3339))
		}
		if !c.Armed {
			fmt.Fprint(w, "; the fence is not armed")
		} else if c.Refused != nil {
			fmt.Fprintf(w, "; writes refused by the fence: %d", *c.Refused)
		}
		fmt.Fprintln(w, ".")
	}
	if c.DualWrites > 0 {
		fmt.Fprintf(w, "Dual writes on the passive side: %d rows.\n", c.DualWrites)
	}
	if stray := c.LastStray; stray != nil {
		fmt.Fprintf(w, "Stray writes on the passive side: %d rows, lately %s in %s at %s. `syncer kept` has what the repairs replaced.\n",
			c.Strays, stray.Key, stray.Place, stray.At.Format(time.RFC3339))
	}
	if c.Error != "" {
		fmt.Fprintln(w, "Cutover:", c.Error)
	}
}

// freezeAt serves failure drills. Before the step that the file names, it removes
// the file and stops the process until it is sent SIGCONT.
func freezeAt(path string) func(cutover.Step) {
	if path == "" {
		return nil
	}
	return func(step cutover.Step) {
		if named, err := os.ReadFile(path); err == nil && string(named) == string(step) && os.Remove(path) == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // A process may always signal itself.
			time.Sleep(10 * time.Millisecond)              // Another thread may be the one to take the signal.
		}
	}
}
