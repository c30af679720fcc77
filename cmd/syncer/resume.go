package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
)

func newResumeCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "resume PIPELINE",
		Short: "Let a paused pipeline go on, or a stopped one try again",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		status, err := client.Resume(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return reportOrder(cmd, status, "resumed")
	})
}
