package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
)

func newDDLCommand() *cobra.Command {
	var statement string
	cmd := remote(&cobra.Command{
		Use:   "ddl PIPELINE [apply|skip]",
		Short: "Show, apply or skip the schema change at which a pipeline has stopped",
		Args:  cobra.RangeArgs(1, 2),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if len(args) == 2 {
			status, err := client.Decide(cmd.Context(), args[0], args[1], statement)
			if err != nil {
				return err
			}
			return reportOrder(cmd, status, "will "+args[1]+" the statement and go on")
		}
		status, err := client.Pipeline(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if status.HeldStatement == "" {
			return reportOrder(cmd, status, "no statement is held")
		}
		return reportOrder(cmd, status, "holds statement "+status.HeldStatement+"\n"+status.Error)
	})
	cmd.Flags().StringVar(&statement, "statement", "", "act only if the held statement has this `ID`")
	return cmd
}
