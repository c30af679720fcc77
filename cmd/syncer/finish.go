package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newFinishCommand() *cobra.Command {
	var yes bool
	cmd := remote(&cobra.Command{
		Use:   "finish PIPELINE",
		Short: "End a migration for good: syncing stops, and there is no way back",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		plan, err := client.Finish(cmd.Context(), args[0], false)
		if err != nil {
			return err
		}
		for _, warning := range plan.Warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
		}
		if !yes && plan.Pipeline.State != node.Finished && !confirmFinish(cmd, plan.Pipeline) {
			return exitWith(exitNo, errors.New("not confirmed, so nothing was changed; --yes confirms without asking"))
		}
		done, err := client.Finish(cmd.Context(), args[0], true)
		if err != nil {
			return err
		}
		return report(cmd, done, func(w io.Writer) {
			fmt.Fprintf(w, "%s: finished; %s takes writes for good. Left to do:\n", done.Pipeline.Name, done.Pipeline.WritesTo)
			for _, task := range done.Left {
				fmt.Fprintln(w, "  -", task)
			}
		})
	})
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask for confirmation")
	return cmd
}

func confirmFinish(cmd *cobra.Command, s node.Status) bool {
	fmt.Fprintf(cmd.ErrOrStderr(), "Store %s will get no more changes, and writes can never be switched to it.\nType %s to go on: ", s.To, s.Name)
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // No answer is a no.
	return strings.TrimSpace(answer) == s.Name
}
