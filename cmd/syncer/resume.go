package main

import (
	"github.com/spf13/cobra"

	"syncer/internal/api"
	"syncer/internal/node"
)

func newResumeCommand() *cobra.Command {
	return order("resume PIPELINE", "Let a paused pipeline go on, or a stopped one try again", (*api.Client).Resume,
		func(node.Status) string {
			return "resumed"
		})
}
