package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"syncer/internal/api"
)

func newWaitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := remote(&cobra.Command{
		Use:   "wait PIPELINE",
		Short: "Wait until the target has all that the origin has committed by now",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		if timeout < 0 {
			return exitWith(exitUsage, errors.New("--timeout cannot be negative"))
		}
		status, err := client.Wait(cmd.Context(), args[0], timeout)
		if err != nil {
			return err
		}
		return reportOrder(cmd, status, "caught up")
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up, with exit status 1, after this long (default: never)")
	return cmd
}
