package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newArmCommand() *cobra.Command {
	return order("arm PIPELINE", "Put the fence's triggers on both sides, ahead of a switch", (*api.Client).Arm,
		func(s node.Status) string {
			return "armed; " + s.WritesTo + " takes writes and " + s.To + " refuses them"
		})
}
