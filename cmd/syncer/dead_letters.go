package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newDeadLettersCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "dead-letters PIPELINE [replay|discard]",
		Short: "List the rows that the target rejected, write them again from the origin, or give them up",
		Args:  cobra.RangeArgs(1, 2),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if len(args) == 1 {
			return listLetters(cmd, client, args[0])
		}
		outcome, known := map[string]string{
			"replay":  "replaying; after `syncer wait`, the letters that remain are those rejected again",
			"discard": "dead letters discarded; the target lacks their changes",
		}[args[1]]
		if !known {
			return exitWith(exitUsage, fmt.Errorf("the action is %q; use replay or discard", args[1]))
		}
		status, err := client.ClearLetters(cmd.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		return reportOrder(cmd, status, outcome)
	})
}

func listLetters(cmd *cobra.Command, client *api.Client, name string) error {
	found, err := client.DeadLetters(cmd.Context(), name)
	if err != nil {
		return err
	}
	return answer(cmd, found, len(found.Letters) > 0, func(w io.Writer) { printLetters(w, found) })
}

func printLetters(w io.Writer, found node.DeadLetters) {
	if len(found.Letters) == 0 {
		fmt.Fprintf(w, "%s: no dead letters\n", found.Pipeline)
		return
	}
	table := newColumns(w)
	fmt.Fprintln(table, "AT\tTABLE\tROW\tREASON")
	for _, letter := range found.Letters {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", letter.At.Format(time.RFC3339), letter.Table, letter.Row, letter.Reason)
	}
	table.Flush()
	if found.Replaying {
		fmt.Fprintf(w, "\n%s: a replay begins when the pipeline next starts\n", found.Pipeline)
	}
}
