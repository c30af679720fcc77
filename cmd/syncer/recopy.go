package main

import (
	"errors"

	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newRecopyCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "recopy PIPELINE [TABLE]",
		Short: "Copy again, and remove rows that the source does not have",
		Args:  cobra.RangeArgs(1, 2),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		table, what := "", "every table"
		if len(args) == 2 {
			if table, what = args[1], args[1]; table == "" {
				return exitWith(exitUsage, errors.New("the table's name is empty; leave it out to copy every table"))
			}
		}
		status, err := client.Recopy(cmd.Context(), args[0], table)
		if err != nil {
			return err
		}
		if status.State == node.Paused {
			return reportOrder(cmd, status, "will copy "+what+" again when it is resumed")
		}
		return reportOrder(cmd, status, "copying "+what+" again")
	})
}
