package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
)

func newArmCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "arm PIPELINE",
		Short: "Put the fence's triggers on both sides, ahead of a switch",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		status, err := client.Arm(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return reportOrder(cmd, status, "armed; "+status.WritesTo+" takes writes and "+status.To+" refuses them")
	})
}

func newDisarmCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "disarm PIPELINE",
		Short: "Remove the fence's triggers from both sides",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *api.Client, args []string) error {
		status, err := client.Disarm(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return reportOrder(cmd, status, "disarmed; "+status.WritesTo+" is the truth, and nothing keeps writers from "+status.To)
	})
}
