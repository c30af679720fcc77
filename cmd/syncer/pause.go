package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
)

func newPauseCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "pause PIPELINE",
		Short: "Hold a pipeline until it is resumed, across restarts too",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		status, err := client.Pause(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return reportOrder(cmd, status, "paused; resume it before the source purges its binlog")
	})
}
