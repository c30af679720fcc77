package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newDisarmCommand() *cobra.Command {
	return order("disarm PIPELINE", "Remove the fence's triggers from both sides", (*api.Client).Disarm,
		func(s node.Status) string {
			return "disarmed; " + s.WritesTo + " is the truth, and nothing keeps writers from " + s.To
		})
}
